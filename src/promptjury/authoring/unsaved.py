"""Checking a file's new content before it is written."""

import posixpath

from promptjury.project.files import Files
from promptjury.project.project import Project


def as_if_saved(project: Project, path: str, content: bytes) -> Project:
    """The project as it would be with `content` in the file at `path`."""
    return Project(project.root, _WithUnsavedFile(project.files, path, content))


class _WithUnsavedFile(Files):
    def __init__(self, work_tree: Files, path: str, content: bytes) -> None:
        super().__init__(work_tree.top)
        self._path = path
        self._content = content

    def exists(self, path: str) -> bool:
        return path == self._path or super().exists(path)

    def read(self, path: str, limit: int) -> bytes:
        if path == self._path or self.relative(self.real(path)) == self._path:
            return self._content
        return super().read(path, limit)

    def walk(self, folder: str) -> list[str]:
        found = set(super().walk(folder))
        if not posixpath.relpath(self._path, folder or ".").startswith("../"):
            found.add(self._path)
        return sorted(found)
