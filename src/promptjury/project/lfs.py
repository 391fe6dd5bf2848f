"""The real content of a file that a commit keeps in Git LFS."""

import re
import shutil
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from promptjury.common.problems import Problem
from promptjury.project.git import git, git_bytes

POINTER_START = b"version https://git-lfs.github.com/spec/"
LARGEST_POINTER = 1024
_POINTER_FIELDS = re.compile(rb"\noid sha256:([0-9a-f]{64})\r?\nsize (\d+)")


class Pointer(NamedTuple):
    """The small file that stands in git for the content."""

    text: bytes
    digest: str
    size: int


def read_pointer(data: bytes) -> Pointer | None:
    if len(data) > LARGEST_POINTER or not data.startswith(POINTER_START):
        return None
    fields = _POINTER_FIELDS.search(data)
    return Pointer(data, fields[1].decode(), int(fields[2])) if fields else None


def pointer_in(file: Path) -> Pointer | None:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > LARGEST_POINTER:
        return None
    return read_pointer(file.read_bytes())


def read_content(pointer: Pointer, repository: Path, path: str) -> bytes:
    """Raises Problem."""
    local = _local_copy(pointer, repository, path)
    return local.read_bytes() if local else _download(pointer, repository, path)


def write_content(pointer: Pointer, repository: Path, path: str, destination: Path) -> None:
    """Raises Problem."""
    local = _local_copy(pointer, repository, path)
    if local:
        shutil.copyfile(local, destination)
    else:
        destination.write_bytes(_download(pointer, repository, path))


def _local_copy(pointer: Pointer, repository: Path, path: str) -> Path | None:
    """Looking here first means that git-lfs is only needed for content that this clone has never had."""
    git_folder = repository / git(repository, "rev-parse", "--git-common-dir")
    stored = git_folder / "lfs" / "objects" / pointer.digest[:2] / pointer.digest[2:4] / pointer.digest
    if stored.is_file():
        return stored
    in_work_tree = repository / path
    if in_work_tree.is_file() and in_work_tree.stat().st_size == pointer.size:
        with in_work_tree.open("rb") as file:
            if file_digest(file, "sha256").hexdigest() == pointer.digest:
                return in_work_tree
    return None


def _download(pointer: Pointer, repository: Path, path: str) -> bytes:
    try:
        smudge = ("lfs", "smudge", "--", path)
        content = git_bytes(repository, *smudge, env={"GIT_LFS_SKIP_SMUDGE": "0"}, stdin=pointer.text)
    except Problem:
        content = pointer.text
    if read_pointer(content):
        raise Problem(
            f"the baseline's `{path}` is in Git LFS, and its content cannot be downloaded",
            "Install git-lfs, and run `git lfs fetch origin REVISION` for the baseline.",
        )
    return content
