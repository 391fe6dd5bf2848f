"""Values that remember where they were written."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from pydantic.alias_generators import to_camel

from promptjury.common.mistakes import KeyPath
from promptjury.common.problems import Source
from promptjury.common.values import as_text


class Mark(Struct, gc=False):
    """Where an entry starts and where its value's text starts. The values themselves stay plain JSON."""

    line: int
    column: int
    text_line: int
    text_column: int
    spelling: str | None = None
    """How a number, boolean or null was typed."""
    entries: "dict[Any, Mark] | None" = None
    """Of a list or mapping, the mark of each entry."""


class Node:
    __slots__ = ("_mark", "source", "value")

    def __init__(self, value: Any, source: Source, mark: Mark | None = None) -> None:
        self.value = value
        self.source = source
        self._mark = mark

    def __getitem__(self, key: str | int) -> "Node":
        """An entry, whose key may be in snake_case or camelCase. One that is absent is null, at its parent's place."""
        if isinstance(self.value, dict) and isinstance(key, str):
            if key not in self.value and "_" in key:
                key = to_camel(key)
            if key in self.value:
                return self._entry(key)
        elif isinstance(self.value, list) and isinstance(key, int) and key < len(self.value):
            return self._entry(key)
        elif key == 0:
            return self  # a lone value may stand for a list of one
        return Node(None, self.source)

    def __iter__(self) -> Iterator["Node"]:
        """The items of a list. Any other value has none."""
        length = len(self.value) if isinstance(self.value, list) else 0
        return map(self._entry, range(length))

    def at(self, path: KeyPath) -> "Node":
        node = self
        for key in path:
            node = node[key]
        return node

    @property
    def text_source(self) -> Source:
        """Where the value's own characters start."""
        if self._mark is None:
            return self.source
        return Source(self.source.file, self._mark.text_line, self._mark.text_column)

    @property
    def spelling(self) -> str:
        """A scalar as it was typed: `3.10`, not 3.1."""
        if self._mark and self._mark.spelling:
            return self._mark.spelling
        return as_text(self.value)

    def _entry(self, key: str | int) -> "Node":
        mark = self._mark.entries.get(key) if self._mark and self._mark.entries else None
        source = Source(self.source.file, mark.line, mark.column) if mark else self.source
        return Node(self.value[key], source, mark)
