"""The command line. Each command imports what it needs when it runs, so that `--help` starts at once."""

import gc
import io
import os
import signal
import sys

# Each adds its commands, in the order that `--help` lists them.
from promptjury.cli import running, github, setup, inspecting, versions  # noqa: F401  # isort: skip
from promptjury.cli.app import app


def main() -> None:
    gc.set_threshold(5000, 10, 100)  # most of what lives long is modules and cases, which form no garbage
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        app(prog_name="promptjury")
    finally:
        try:
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        gc.freeze()  # spares the interpreter a last collection over everything
