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
        self.value, self.source, self._mark = value, source, mark

    def __getitem__(self, key: str | int) -> "Node":
        """An entry, under either spelling of its key. One that is absent stands at its parent's place."""
        value = self.value
        if isinstance(value, dict) and isinstance(key, str):
            key = key if key in value or "_" not in key else to_camel(key)
            if key not in value:
                return Node(None, self.source)
        elif not (isinstance(value, list) and isinstance(key, int) and key < len(value)):
            return self if key == 0 else Node(None, self.source)  # a lone value may stand for a list of one
        mark = self._mark.entries.get(key) if self._mark and self._mark.entries else None
        source = Source(self.source.file, mark.line, mark.column) if mark else self.source
        return Node(value[key], source, mark)

    def __iter__(self) -> Iterator["Node"]:
        return (self[index] for index in range(len(self.value) if isinstance(self.value, list) else 0))

    def at(self, path: KeyPath) -> "Node":
        return self[path[0]].at(path[1:]) if path else self

    @property
    def text_source(self) -> Source:
        """Where the value's own characters start."""
        return Source(self.source.file, self._mark.text_line, self._mark.text_column) if self._mark else self.source

    @property
    def spelling(self) -> str:
        """A scalar as it was typed: `3.10`, not 3.1."""
        return self._mark.spelling if self._mark and self._mark.spelling else as_text(self.value)
