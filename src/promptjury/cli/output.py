"""Printing: reports and listings to standard output, and trouble to standard error."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TextIO

import msgspec
import typer

from promptjury import reports
from promptjury.common.problems import Aborted, Diagnostic, Problem
from promptjury.model.run import Report
from promptjury.reports import console
from promptjury.reports.annotations import annotate_diagnostics
from promptjury.reports.diagnostics import describe
from promptjury.reports.terminal import log_safe, log_safe_json


def coloured(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR")


def write(pieces: Iterable[str]) -> None:
    with suppress(BrokenPipeError):  # `| head` must not change the exit code
        sys.stdout.writelines(pieces)
        sys.stdout.flush()


def say(text: str) -> None:
    write([log_safe(text), "\n"])


def tell(text: str) -> None:
    print(log_safe(text), file=sys.stderr)


def write_json(value: Any) -> None:
    write([log_safe_json(msgspec.json.format(msgspec.json.encode(value)).decode()), "\n"])


def write_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def write_report(report: Report, name: str) -> None:
    write(console.render(report, colour=coloured(sys.stdout)) if name == "console" else reports.render(report, name))


def finish(report: Report, name: str, folder: Path | None = None, code: int | None = None) -> NoReturn:
    """Print the report, and exit with its verdict."""
    if folder:
        tell(f"Report: {os.path.relpath(folder / 'index.html')}")
    write_report(report, name)
    raise typer.Exit(code or report.exit_code)


def write_diagnostics(diagnostics: list[Diagnostic], name: str, stream: TextIO, status: str = "invalid") -> None:
    """In the format asked for on standard output, and else as text on `stream`."""
    if name == "json":
        flat = [{**msgspec.to_builtins(each), **msgspec.to_builtins(each.source or {})} for each in diagnostics]
        write_json(
            {
                "status": status,
                "diagnostics": [{key: value for key, value in each.items() if key != "source"} for each in flat],
            }
        )
    elif name == "github":
        write(annotate_diagnostics(diagnostics))
    if name not in ("json", "github") or stream is sys.stderr:
        stream.write(describe(diagnostics, colour=coloured(stream)))


def explain(error: Exception, name: str) -> int | None:
    """Say what went wrong and give the exit code, if it is the user's or the machine's doing."""
    if isinstance(error, OSError):
        error = Aborted(
            f"{error.filename or 'a file'} cannot be used: {error.strerror}",
            "Check the path, its permissions and the free space.",
        )
    if not isinstance(error, Problem):
        return None
    write_diagnostics(error.causes, name, sys.stderr, "inconclusive" if isinstance(error, Aborted) else "invalid")
    return error.exit_code
