"""The files that a project may read. Paths are POSIX strings, relative to the top of the checkout."""

import os
import posixpath
from pathlib import Path

from promptjury.common import limits
from promptjury.common.problems import Problem, near
from promptjury.common.text import decode
from promptjury.project.lfs import POINTER_START

_LONGEST_PATH = 1024
_OUTSIDE_HINT = "Keep what a suite reads inside the repository, and out of .git."


class Files:
    """The work tree."""

    def __init__(self, top: Path) -> None:
        self.top = top

    def find(self, written: str, beside: str) -> str:
        """The file that `written` names, where `written` is a path that stands in the file `beside`."""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(beside), written.replace("\\", "/")))
        if "\0" in path or len(path) > _LONGEST_PATH:
            raise Problem("this is not a path", "Name a file, relative to this one.")
        if posixpath.isabs(path):
            path = self.relative(Path(path))
        if not is_inside(path):
            raise Problem(f"`{written}` is outside the repository's own files", _OUTSIDE_HINT)
        if not self.exists(path):
            raise self.not_found(path)
        return path

    def not_found(self, path: str) -> Problem:
        folder, name = posixpath.split(path)
        hint = near(name, self.names(folder)) or "Paths are relative to the file that names them."
        return Problem(f"there is no file `{path}`", hint)

    def relative(self, path: Path) -> str:
        """An absolute path as a path from the top. Links among its folders are followed, but not the file's own."""
        located = Path(os.path.realpath(path.parent), path.name)
        return Path(os.path.relpath(located, self.top)).as_posix()

    def text(self, path: str, limit: int = limits.MANIFEST_BYTES) -> str:
        """The file's text, with every kind of line end as a newline."""
        text = decode(self.read(path, limit), f"`{path}`")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def exists(self, path: str) -> bool:
        return os.path.isfile(self.top / path)  # noqa: PTH113 - Path.is_file raises on a name that is too long

    def read(self, path: str, limit: int) -> bytes:
        real = self.real(path)
        try:
            check_size(path, real.stat().st_size, limit)
            data = real.read_bytes()
        except OSError as error:
            raise Problem(f"`{path}` cannot be read: {error.strerror}", "Check that it is a readable file.") from None
        if data.startswith(POINTER_START):
            raise Problem(f"`{path}` is a Git LFS pointer", "Run `git lfs pull`, or check out with `lfs: true`.")
        return data

    def real(self, path: str) -> Path:
        """Where a path leads, through any links."""
        real = Path(os.path.realpath(self.top / path))
        if not is_inside(self.relative(real)):
            raise Problem(f"`{path}` leads outside the repository's own files", _OUTSIDE_HINT)
        return real

    def names(self, folder: str) -> list[str]:
        """The files and folders that stand directly in a folder."""
        try:
            return sorted(child.name for child in self.real(folder).iterdir())
        except OSError:
            return []

    def walk(self, folder: str) -> list[str]:
        """Every file below a folder, except hidden ones. Each link that stays inside is followed once."""
        found = []
        seen = set()
        for parent, folders, names in os.walk(self.top / folder, followlinks=True):
            real_parent = self.relative(Path(os.path.realpath(parent)))
            if real_parent in seen or not is_inside(real_parent):
                folders.clear()
                continue
            seen.add(real_parent)
            folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
            found += [posixpath.normpath(f"{real_parent}/{name}") for name in names if not name.startswith(".")]
        return sorted(found)


def outside_file(path: Path) -> tuple[Files, str]:
    """A reader for a file that the user names on the command line, which may be anywhere, and the file's path in it."""
    if not os.path.isfile(path):  # noqa: PTH113
        raise Problem(f"there is no file `{path}`", "Check the path.")
    real = path.resolve()
    return Files(real.parent), real.name


def is_inside(path: str) -> bool:
    steps = path.casefold().split("/")
    return steps[0] != ".." and ".git" not in steps


def check_size(path: str, size: int, limit: int) -> None:
    if size > limit:
        raise Problem(f"`{path}` is over the limit of {limits.size(limit)}", "Split it, or make it smaller.")
