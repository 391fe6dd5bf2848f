"""Git, read without touching the work tree or running anything in it."""

import os
import posixpath
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from promptjury.common.problems import Problem
from promptjury.project.files import Files, check_size, is_inside


def checkout_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def git(folder: Path, *args: str, env: Mapping[str, str] | None = None) -> str:
    return os.fsdecode(_git(folder, *args, env=env)).strip()


def head_commit(folder: Path) -> str | None:
    with suppress(Problem):
        return git(folder, "rev-parse", "--verify", "HEAD") if checkout_of(folder) else None
    return None


def _git(folder: Path, *args: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> bytes:
    # In the action's container the checkout belongs to another user.
    command = ["git", "-c", f"safe.directory={checkout_of(folder.resolve()) or folder}", *args]
    try:
        done = subprocess.run(command, cwd=folder, env={**os.environ, **(env or {})}, input=stdin, capture_output=True)
    except OSError as error:
        raise Problem(f"git cannot be run: {error.strerror}", "Install git.") from None
    if done.returncode:
        raise Problem(f"git failed: {os.fsdecode(done.stderr).strip()}")
    return done.stdout


class Revision(Files):
    """The files of one commit."""

    def __init__(self, top: Path, name: str) -> None:
        super().__init__(top)
        self.commit = git(top, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        self._paths = set(git(top, "ls-tree", "-r", "-z", "--name-only", self.commit).split("\0"))

    def exists(self, path: str) -> bool:
        if path in self._paths:
            return True
        through_link = any(str(parent) in self._paths for parent in Path(path).parents)
        return through_link and self._cat("--batch-check", path).split()[1:2] == [b"blob"]

    def read(self, path: str, limit: int) -> bytes:
        header, _, content = self._cat("--batch", path).partition(b"\n")
        if header.split()[1:2] != [b"blob"] or not is_inside(path):
            raise Problem(f"`{path}` cannot be read at {self.commit[:10]}")
        check_size(path, len(content) - 1, limit)
        return content[:-1]

    def names(self, folder: str) -> list[str]:
        return sorted({posixpath.relpath(path, folder or ".").partition("/")[0] for path in self.walk(folder)})

    def walk(self, folder: str) -> list[str]:
        prefix = "" if folder in ("", ".") else f"{folder}/"
        return sorted(
            path for path in self._paths if path.startswith(prefix) and "/." not in f"/{path[len(prefix) :]}" and path
        )

    @cached_property
    def renamed(self) -> dict[str, str]:
        """For each manifest that git sees as renamed between this commit and the index, its old path by its new."""
        flags = "--cached", "-M", "-z", "--name-status", "--diff-filter=R"
        fields = git(self.top, "diff-index", *flags, self.commit, "--", "*eval.*", "*promptjury.yaml").split("\0")
        return dict(zip(fields[2::3], fields[1::3], strict=False))

    def _cat(self, mode: str, path: str) -> bytes:
        return _git(self.top, "cat-file", mode, "--follow-symlinks", stdin=os.fsencode(f"{self.commit}:{path}\n"))
