"""Writing files so that a crash or a full disk leaves the old content whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from promptjury.common.problems import Aborted


def write_atomically(path: Path, chunks: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            file.writelines(chunks)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def make_ignored_folder(path: Path) -> None:
    """Make a folder that keeps itself out of git."""
    path.mkdir(parents=True, exist_ok=True)
    marker = path / ".gitignore"
    if not marker.exists():
        marker.write_bytes(b"*\n")


@contextmanager
def disk_errors_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        raise Aborted(
            f"the disk failed{place}: {error.strerror}",
            "Make room, or check its permissions. A run that had started goes on with `--resume latest`.",
        ) from None
