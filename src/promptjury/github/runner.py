"""What GitHub's runner expects of a step: its files, its log and its workspace."""

import os
import secrets
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path

_ROOT_USER = 0


def workspace() -> Path:
    return Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()


def set_outputs(outputs: Mapping[str, object]) -> None:
    """Each is written between delimiters, so that a line break in a value cannot start another output."""
    delimiter = secrets.token_hex(16)
    entries = [f"{name}<<{delimiter}\n{value}\n{delimiter}\n" for name, value in outputs.items()]
    _append("GITHUB_OUTPUT", "".join(entries))


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def _append(variable: str, text: str) -> None:
    """Adds to one of the files that the runner reads after the step."""
    file = os.environ.get(variable)
    if file:
        with Path(file).open("ab") as stream:
            stream.write(text.encode())


@contextmanager
def commands_paused() -> Iterator[None]:
    """Makes the runner ignore workflow commands, because a project's plugins may print what a model wrote."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        with redirect_stderr(sys.stdout):  # the runner reads the two streams in no fixed order
            yield
    finally:
        print(f"\n::{token}::", flush=True)


@contextmanager
def files_handed_back(folder: Path) -> Iterator[None]:
    """Gives what the container wrote as root to the folder's owner. Otherwise the next checkout cannot delete it."""
    started = time.time() - 1  # the clock that stamps files is coarser than this one
    try:
        yield
    finally:
        owner = folder.stat()
        if owner.st_uid != _ROOT_USER and os.geteuid() == _ROOT_USER:
            for path in _everything_in(folder):
                with suppress(OSError):
                    status = path.lstat()
                    if status.st_uid == _ROOT_USER and status.st_ctime >= started:
                        os.lchown(path, owner.st_uid, owner.st_gid)


def _everything_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            yield Path(parent, name)
