"""The files of one commit, read from git's objects, with its submodules and its Git LFS content."""

import os
import posixpath
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from promptjury.common.problems import Problem
from promptjury.project import lfs
from promptjury.project.files import Files, check_size, is_inside
from promptjury.project.git import git, git_bytes, git_list

_SYMLINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_MOST_LINKS = 40
_LARGEST_KEPT_BYTES = 4 * 1024 * 1024


class Tree(NamedTuple):
    """The commit of the repository itself, or of one of its submodules."""

    folder: str
    """Where it stands, from the top. It is empty for the repository itself."""
    repository: Path
    """The folder in which git finds its objects."""
    commit: str


class Blob(NamedTuple):
    tree: Tree
    path: str
    """Inside its tree."""
    id: str
    is_link: bool


class Revision(Files):
    def __init__(self, top: Path, name: str) -> None:
        """Raises Problem if there is no such commit."""
        super().__init__(top)
        self.commit = git(top, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        self.trees: list[Tree] = []
        self.blobs: dict[str, Blob] = {}
        self.missing_submodules: list[str] = []
        """Those that the work tree has, but without the commit that this revision needs."""
        self._contents: dict[str, bytes] = {}
        self._add_tree(Tree("", top, self.commit))

    def exists(self, path: str) -> bool:
        return self._follow_links(path) in self.blobs

    def read(self, path: str, limit: int) -> bytes:
        blob = self.blobs.get(self._follow_links(path))
        if blob is None or not is_inside(path):
            raise self.not_found(path)
        data = self._content(blob)
        pointer = lfs.read_pointer(data)
        check_size(path, pointer.size if pointer else len(data), limit)
        return lfs.read_content(pointer, blob.tree.repository, blob.path) if pointer else data

    def not_found(self, path: str) -> Problem:
        for submodule in self.missing_submodules:
            if path.startswith(f"{submodule}/"):
                return missing_submodule(submodule)
        if Files(self.top).exists(path):
            hint = "Commit it. If it is generated, name the program that makes it in `prompt.command`."
            return Problem(f"`{path}` is not in git, so the baseline has no copy of it", hint)
        return super().not_found(path)

    def names(self, folder: str) -> list[str]:
        real_folder = self._follow_links(folder)
        return sorted(self._children.get(real_folder, ()))

    def walk(self, folder: str) -> list[str]:
        found = []
        pending = [self._follow_links(folder)]
        seen = set()
        while pending:
            current = pending.pop()
            if current in seen:
                continue
            seen.add(current)
            for name in self._children.get(current, ()):
                if name.startswith(".") or name == "node_modules":
                    continue
                path = posixpath.normpath(posixpath.join(current, name))
                target = self._follow_links(path)
                if target in self._children:
                    pending.append(target)
                else:
                    found.append(path)
        return sorted(found)

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The old path, by the new one, of each manifest that git sees as renamed since this commit."""
        options = ("--cached", "-M", "-z", "--name-status", "--diff-filter=R")
        fields = git_list(self.top, "diff-index", *options, self.commit, "--", "*eval.*", "*promptjury.yaml")
        old_paths = fields[1::3]
        new_paths = fields[2::3]
        return dict(zip(new_paths, old_paths, strict=True))

    @cached_property
    def _children(self) -> dict[str, set[str]]:
        """The names that stand directly in each folder. The top is `.`."""
        children: dict[str, set[str]] = {}
        for path in self.blobs:
            while path != ".":
                folder, name = posixpath.split(path)
                path = folder or "."
                children.setdefault(path, set()).add(name)
        return children

    def _add_tree(self, tree: Tree) -> None:
        self.trees.append(tree)
        for line in git_list(tree.repository, "ls-tree", "-r", "-z", "--full-tree", tree.commit):
            about, _, path = line.partition("\t")
            mode, _, object_id = about.split()
            path_from_top = posixpath.join(tree.folder, path)
            if mode == _SUBMODULE_MODE:
                self._add_submodule(path_from_top, object_id)
            else:
                self.blobs[path_from_top] = Blob(tree, path, object_id, mode == _SYMLINK_MODE)

    def _add_submodule(self, folder: str, commit: str) -> None:
        repository = self._repository_of(folder)
        if repository is None:
            return  # It was never checked out, so the work tree does without it too.
        if not _has_commit(repository, commit):
            _fetch_commit(repository, commit)
        if _has_commit(repository, commit):
            self._add_tree(Tree(folder, repository, commit))
        else:
            self.missing_submodules.append(folder)

    def _repository_of(self, folder: str) -> Path | None:
        if (self.top / folder / ".git").exists():
            return self.top / folder
        # Git keeps the objects of a submodule that was moved or removed under its first path.
        kept = self.top / git(self.top, "rev-parse", "--git-path", f"modules/{folder}")
        return kept if kept.is_dir() else None

    def _content(self, blob: Blob) -> bytes:
        """Small files are kept, because many suites may share one dataset, and each read starts a git process."""
        content = self._contents.get(blob.id)
        if content is None:
            content = git_bytes(blob.tree.repository, "cat-file", "blob", blob.id)
            if len(content) <= _LARGEST_KEPT_BYTES:
                self._contents[blob.id] = content
        return content

    def _follow_links(self, path: str) -> str:
        path = posixpath.normpath(path)
        for _ in range(_MOST_LINKS):
            link = self._first_link_in(path)
            if link is None:
                break
            target = os.fsdecode(self._content(self.blobs[link]))
            path = posixpath.normpath(posixpath.join(posixpath.dirname(link), target) + path[len(link) :])
        return path

    def _first_link_in(self, path: str) -> str | None:
        prefix = ""
        for step in path.split("/"):
            prefix = posixpath.join(prefix, step)
            if prefix in self.blobs and self.blobs[prefix].is_link:
                return prefix
        return None


def missing_submodule(folder: str) -> Problem:
    return Problem(
        f"the submodule `{folder}` does not have the commit that the baseline uses",
        f"Fetch its history with `git -C {folder} fetch`, or check out with `fetch-depth: 0`.",
    )


def _has_commit(repository: Path, commit: str) -> bool:
    try:
        git(repository, "cat-file", "-e", f"{commit}^{{commit}}")
    except Problem:
        return False
    return True


def _fetch_commit(repository: Path, commit: str) -> None:
    """A CI checkout has only the newest commit of each submodule."""
    with suppress(Problem):
        is_shallow = git(repository, "rev-parse", "--is-shallow-repository") == "true"
        depth = ["--depth=1"] if is_shallow else []
        git(repository, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", *depth, "origin", commit)
