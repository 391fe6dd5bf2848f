"""The command line. Each command imports what it needs when it runs, so that `--help` starts at once."""

import gc
import io
import os
import signal
import sys

# Each module adds its commands, in the order that `--help` lists them.
from promptjury.cli import running, github, accept, setup, convert, rendering, inspecting, versions  # noqa: F401  # isort: skip
from promptjury.cli.app import app

_CRASH_EXIT_CODE = 3
"""Inconclusive. Python's own code for a crash is 1, which would read as a failed gate."""


def main() -> None:
    gc.set_threshold(50_000, 10, 100)  # most of what lives long is modules and cases, which form no garbage
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    _make_streams_take_any_text()
    try:
        app(prog_name="promptjury")
    except Exception as error:
        from promptjury.cli.output import write_crash

        write_crash(error)
        sys.exit(_CRASH_EXIT_CODE)
    finally:
        _flush_output()
        gc.freeze()  # spares the interpreter a last collection over everything


def _make_streams_take_any_text() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def _flush_output() -> None:
    """`| head` closes the pipe early, which must not change the exit code."""
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
