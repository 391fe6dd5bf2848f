"""What one conversion has made so far, and where it will go."""

import posixpath
import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from promptjury.common.problems import Diagnostic, Problem, Source
from promptjury.project.files import is_inside
from promptjury.project.project import Project, find_root
from promptjury.syntax.nodes import Node

CONVERT_AGAIN = "Correct it, and convert again."
_NAME_CHARACTERS = 60


class Conversion:
    """Paths are relative to the top of the checkout, as `project.files` takes them."""

    def __init__(self, file: Path, out: Path | None) -> None:
        if not file.is_file():
            raise Problem(f"there is no file `{file}`", "Check the path.")
        self.project = Project(find_root(out or file))
        self.files = self.project.files
        self.file = self.files.relative(file.resolve())
        self.out = self.files.relative(out.resolve()) if out else self.project.path("evals")
        if not is_inside(self.file) or not is_inside(self.out):
            hint = "Choose a folder in the repository that holds the file, because the suites point at its files."
            raise Problem(f"suites in `{out}` could not read `{file}`", hint)

        self.suites: dict[str, dict[str, Any]] = {}
        """Each suite's keys, by its name."""
        self.providers: dict[str, dict[str, Any]] = {}
        """The entries to add to promptjury.yaml."""
        self.adapters: set[str] = set()
        """The files of templates/adapters that the suites run."""
        self.written: list[Path] = []
        self._diagnostics: dict[tuple[str, Source | None], Diagnostic] = {}

    @property
    def notes(self) -> list[Diagnostic]:
        """Differences that the user should know of. None of them makes a check weaker."""
        return [found for found in self._diagnostics.values() if found.severity == "note"]

    @property
    def todo(self) -> list[Diagnostic]:
        """What could not be carried over. The suites do not validate until the user has dealt with each."""
        return [found for found in self._diagnostics.values() if found.severity == "error"]

    def note(self, node: Node, message: str, hint: str = "") -> None:
        """The same message is kept only for the first place that has it."""
        self._diagnostics.setdefault((message, None), Diagnostic("note", message, hint, node.source, stops_run=False))

    def add_todo(self, node: Node, message: str, hint: str) -> None:
        self._diagnostics[message, node.source] = Diagnostic("error", message, hint, node.source)

    @contextmanager
    def problems_as_todo(self, node: Node) -> Iterator[None]:
        """A Problem inside this block is added to the `todo` list, at the node's line, and the conversion goes on."""
        try:
            yield
        except Problem as problem:
            place = Node(None, problem.source) if problem.source else node
            self.add_todo(place, problem.message, problem.hint)

    @contextmanager
    def silenced(self) -> Iterator[None]:
        """Discards the notes and the `todo` entries that are added inside this block."""
        before = dict(self._diagnostics)
        yield
        self._diagnostics = before

    def from_suite(self, path: str) -> str:
        """A path as a suite writes it."""
        return posixpath.relpath(path, self.out)

    def from_root(self, path: str) -> str:
        """A path as a command sees it, which runs in the project's root."""
        return posixpath.relpath(path, self.project.path())

    def add_provider(self, wanted_name: str, entry: dict[str, Any]) -> str:
        """Gives the entry's name. An equal entry that is there already is used again."""
        existing = {**(self.project.node["providers"].value or {}), **self.providers}
        for name, other in existing.items():
            if other == entry:
                return str(name)
        name = unused_name(wanted_name, existing)
        self.providers[name] = entry
        return name

    def add_suite(self, wanted_name: str, keys: dict[str, Any]) -> None:
        self.suites[unused_name(wanted_name, self.suites)] = {key: value for key, value in keys.items() if value}


def slug(text: str) -> str:
    """A short name made of the text's first words."""
    name = re.sub(r"[\W_]+", "-", text.lower()).strip("-")
    if len(name) <= _NAME_CHARACTERS:
        return name
    return name[: _NAME_CHARACTERS + 1].rsplit("-", 1)[0][:_NAME_CHARACTERS]


def unused_name(wanted: str, taken: Container[str]) -> str:
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    return name


def mapping_at(node: Node) -> dict[str, Any]:
    """The node's value, where nothing counts as an empty mapping."""
    if node.value is None:
        return {}
    if not isinstance(node.value, dict):
        raise Problem("this should be a mapping of keys to values", CONVERT_AGAIN, node.source)
    return node.value


def items_at(node: Node) -> list[Node]:
    """The items of a list. A lone value counts as a list of one."""
    if node.value is None:
        return []
    return list(node) if isinstance(node.value, list) else [node]
