"""Tells a watchdog process what to clean up if promptjury is killed. `scripts/watchdog.py` is that process."""

import atexit
import json
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

SCRIPTS = Path(__file__).with_name("scripts")

Kind = Literal["group", "folder"]


def watch(kind: Kind, name: int | str) -> None:
    """Have a process group killed, or a folder removed, unless `release` is called before promptjury ends."""
    _send([True, kind, name])


def release(kind: Kind, name: int | str) -> None:
    _send([False, kind, name])


def _send(message: list[object]) -> None:
    pipe = _watchdog().stdin
    assert pipe
    with suppress(BrokenPipeError):
        pipe.write(json.dumps(message).encode() + b"\n")


@cache
def _watchdog() -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", str(SCRIPTS / "watchdog.py")],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # A signal to promptjury's process group must not reach it.
    )
    atexit.register(process.communicate)
    return process
