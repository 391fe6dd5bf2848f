"""What the runner expects of a container step: its files, its log and its workspace."""

import os
import secrets
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path


def append(variable: str, text: str) -> None:
    """Add to one of the files that the runner reads after the step."""
    if file := os.environ.get(variable):
        with Path(file).open("ab") as stream:
            stream.write(text.encode())


def set_outputs(outputs: Mapping[str, object]) -> None:
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


@contextmanager
def commands_paused() -> Iterator[None]:
    """Our own text is safe in a log, but a project's plugins may print what a model wrote."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        with redirect_stderr(sys.stdout):  # the runner reads the two streams in no fixed order
            yield
    finally:
        print(f"\n::{token}::", flush=True)


@contextmanager
def files_handed_back(workspace: Path) -> Iterator[None]:
    """The container runs as root. Give what it wrote to the workspace's owner, or the next checkout cannot clean up."""
    started = time.time() - 1  # the clock that stamps files is coarser than this one
    try:
        yield
    finally:
        owner = workspace.stat()
        if owner.st_uid != 0 and os.geteuid() == 0:
            for folder, folders, files in os.walk(workspace):
                for path in (Path(folder, name) for name in folders + files):
                    with suppress(OSError):
                        if (found := path.lstat()).st_uid == 0 and found.st_ctime >= started:
                            os.lchown(path, owner.st_uid, owner.st_gid)
