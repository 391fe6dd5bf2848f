"""Builds a Node from a reader's events, with no recursion, and within the limits."""

from sys import intern
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.values import clip, too_deep
from promptjury.syntax.nodes import Mark, Node

MERGE_KEY = "<<"

_NO_KEY = object()
_MERGE = object()
_CHARACTERS_IN_A_VALUE = 64
"""Toward the limit on aliases, a long text counts as one value for each so many characters."""


def too_long(source: Source) -> Problem:
    return Problem(f"a value is over {limits.size(limits.CELL_CHARACTERS)}", "Attach it as a document.", source)


class _Container(Struct, gc=False):
    """A list or a mapping that is being read."""

    value: Any
    entries: dict[Any, Mark]
    mark: Mark
    anchor: str | None
    size_before: int
    key: Any = _NO_KEY
    """Of a mapping, the key whose value comes next."""
    key_mark: Any = None
    merges: tuple[tuple[Any, Mark], ...] = ()


class _Anchor(NamedTuple):
    value: Any
    mark: Mark
    size: int


class Builder:
    def __init__(self, file: str) -> None:
        self.file = file
        self.root = Node(None, Source(file))
        self._containers: list[_Container] = []
        self._anchors: dict[str, _Anchor] = {}
        self._size = 0
        """The number of values so far, with aliases expanded."""
        self._aliased_size = 0
        self._values_held = 0

    def problem(self, message: str, hint: str, mark: Mark) -> Problem:
        return Problem(message, hint, self._source(mark))

    def open(self, value: Any, mark: Mark, anchor: str | None = None) -> None:
        """Begin an empty list or mapping."""
        if len(self._containers) >= limits.NESTING:
            raise self.problem(f"the data nests more than {limits.NESTING} levels", "Flatten it.", mark)
        mark.entries = {}
        self._containers.append(_Container(value, mark.entries, mark, anchor, self._size))

    def close(self) -> None:
        container = self._containers.pop()
        for merged, mark in container.merges:
            if not isinstance(merged, dict) or mark.entries is None:
                raise self.problem("`<<` can merge only mappings", "Point it at a mapping's anchor.", mark)
            for key, value in merged.items():
                if key not in container.value:
                    container.value[key] = value
                    container.entries[key] = mark.entries[key]
        self.add(container.value, container.mark, container.anchor, self._size - container.size_before)

    def alias(self, name: str, mark: Mark) -> None:
        if name not in self._anchors:
            raise self.problem(f"`*{name}` names no anchor above it", "Put text that starts with * in quotes.", mark)
        anchor = self._anchors[name]
        self._aliased_size += anchor.size
        if self._aliased_size > limits.ALIASED_VALUES or too_deep(anchor.value):
            raise self.problem("aliases expand past the limit on size or nesting", "Use fewer nested aliases.", mark)
        self._size += anchor.size
        self.add(anchor.value, replace(mark, spelling=anchor.mark.spelling, entries=anchor.mark.entries))

    def add(self, value: Any, mark: Mark, anchor: str | None = None, inner_size: int = 0) -> None:
        """Add a finished value: the root, an item of a list, or a key or a value of a mapping."""
        size = 1
        if type(value) is str:
            if len(value) > limits.CELL_CHARACTERS:
                raise too_long(self._source(mark))
            size += len(value) // _CHARACTERS_IN_A_VALUE
        self._size += size
        if anchor:
            self._anchors[anchor] = _Anchor(value, mark, inner_size + size)
        if not self._containers:
            self.root = Node(value, self._source(mark), mark)
            return
        parent = self._containers[-1]
        if type(parent.value) is list:
            parent.entries[len(parent.value)] = mark
            parent.value.append(value)
        elif parent.key is _NO_KEY:
            parent.key = self._key(value, mark, parent)
            parent.key_mark = mark
            return
        else:
            self._complete_entry(parent, value, mark)
        self._values_held += 1
        if self._values_held > limits.WRITTEN_VALUES:
            hint = "Move the cases to a dataset file, and large data to a document."
            raise self.problem(f"there are over {limits.WRITTEN_VALUES:,} values here", hint, mark)

    def take_items(self) -> list[Node]:
        """Hand over the finished items of a top-level list, so that a long one is never held whole."""
        if len(self._containers) != 1:
            return []
        top = self._containers[0]
        if type(top.value) is not list:
            return []
        items = [Node(top.value[index], self._source(mark), mark) for index, mark in top.entries.items()]
        top.value.clear()
        top.entries.clear()
        self._values_held = 0
        return items

    def _complete_entry(self, mapping: _Container, value: Any, mark: Mark) -> None:
        if mapping.key is not _MERGE:
            # An entry starts at its key.
            mark.line = mapping.key_mark.line
            mark.column = mapping.key_mark.column
            mapping.value[mapping.key] = value
            mapping.entries[mapping.key] = mark
        elif type(value) is list:
            item_marks = (mark.entries or {}).values()
            mapping.merges += tuple(zip(value, item_marks, strict=True))
        else:
            mapping.merges += ((value, mark),)
        mapping.key = _NO_KEY

    def _key(self, value: Any, mark: Mark, mapping: _Container) -> Any:
        if mark.spelling == MERGE_KEY:
            return _MERGE
        key = value if type(value) is str else mark.spelling
        if key is None:
            raise self.problem("a key must be text", 'Put a template in quotes, as in "{{name}}".', mark)
        if key in mapping.value:
            hint = f"Keep this one or the one on line {mapping.entries[key].line}."
            raise self.problem(f"the key `{clip(key, 60)}` is given twice", hint, mark)
        return intern(key)  # every case repeats the same few keys

    def _source(self, mark: Mark) -> Source:
        return Source(self.file, mark.line, mark.column)
