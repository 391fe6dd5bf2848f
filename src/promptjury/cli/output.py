"""Printing: reports and listings go to standard output, and trouble goes to standard error."""

import os
import sys
import traceback
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TextIO

import msgspec
import typer

from promptjury import reports
from promptjury.common.problems import Aborted, Diagnostic, Problem
from promptjury.common.secrets import hide_secrets, hide_secrets_in_error
from promptjury.model.run import Report
from promptjury.reports import console
from promptjury.reports.annotations import annotate_diagnostics
from promptjury.reports.diagnostics import describe
from promptjury.reports.terminal import log_safe, log_safe_json


def write(pieces: Iterable[str], stream: TextIO | None = None) -> None:
    """Everything that a command prints goes through here."""
    stream = stream or sys.stdout
    with suppress(BrokenPipeError):  # `| head` must not change the exit code
        stream.writelines(map(hide_secrets, pieces))
        stream.flush()


def say(text: str) -> None:
    """Print a line to standard output."""
    write([log_safe(text), "\n"])


def tell(text: str) -> None:
    """Print a line to standard error."""
    write([log_safe(text), "\n"], sys.stderr)


def write_json(value: Any) -> None:
    text = msgspec.json.format(msgspec.json.encode(value)).decode()
    write([log_safe_json(text), "\n"])


def write_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    say("\n".join(lines))


def write_report(report: Report, format: str) -> None:
    if format == "console":
        write(console.render(report, colour=_takes_colour(sys.stdout)))
    else:
        write(reports.render(report, format))


def finish(report: Report, format: str, folder: Path | None = None, exit_code: int | None = None) -> NoReturn:
    """Print the report, and exit with its verdict."""
    if folder:
        tell(f"Report: {os.path.relpath(folder / 'index.html')}")
    write_report(report, format)
    raise typer.Exit(exit_code or report.exit_code)


def write_diagnostics(diagnostics: list[Diagnostic], format: str, stream: TextIO, status: str = "invalid") -> None:
    """JSON and annotations go to standard output. Text goes to `stream`, unless that would mix it with them."""
    if format == "json":
        write_json({"status": status, "diagnostics": [_as_flat_json(diagnostic) for diagnostic in diagnostics]})
    elif format == "github":
        write(annotate_diagnostics(diagnostics))
    if format not in ("json", "github") or stream is sys.stderr:
        write([describe(diagnostics, colour=_takes_colour(stream))], stream)


def write_problem(error: Problem | OSError, format: str) -> int:
    """Say what went wrong, and return the exit code."""
    if isinstance(error, OSError):
        message = f"{error.filename or 'a file'} cannot be used: {error.strerror}"
        error = Aborted(message, "Check the path, its permissions and the free space.")
    status = "inconclusive" if isinstance(error, Aborted) else "invalid"
    write_diagnostics(error.causes, format, sys.stderr, status)
    return error.exit_code


def write_crash(error: Exception) -> None:
    if os.environ.get("PROMPTJURY_DEBUG"):
        tell(hide_secrets_in_error("".join(traceback.format_exception(error))))
        return
    tell(hide_secrets_in_error(f"promptjury crashed, so there is no verdict: {type(error).__name__}: {error}"))
    tell("Please report this, with what the same command prints when PROMPTJURY_DEBUG=1 is set.")


def _takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")


def _as_flat_json(diagnostic: Diagnostic) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(diagnostic)
    source = fields.pop("source")
    return fields | (source or {})
