"""A parser's events to Nodes, with no recursion, and within the limits."""

from sys import intern
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.values import clip, too_deep
from promptjury.syntax.nodes import Mark, Node

_NO_KEY = object()
_MERGE = object()


def too_long(source: Source) -> Problem:
    return Problem(f"a value is over {limits.size(limits.CELL_CHARACTERS)}", "Attach it as a document.", source)


class _Open(Struct, gc=False):
    """A list or mapping that is being read."""

    value: Any
    entries: dict[Any, Mark]
    mark: Mark
    anchor: str | None
    size_before: int
    key: Any = _NO_KEY
    key_mark: Any = None
    merged: tuple[tuple[Any, Mark], ...] = ()


class Builder:
    def __init__(self, file: str) -> None:
        self.file = file
        self.root = Node(None, Source(file))
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Any, Mark, int]] = {}
        self._size = self._aliased = self._held = 0

    def fail(self, message: str, hint: str, mark: Mark) -> Problem:
        return Problem(message, hint, self._source(mark))

    def open(self, value: Any, mark: Mark, anchor: str | None = None) -> None:
        if len(self._open) >= limits.NESTING:
            raise self.fail(f"the data nests more than {limits.NESTING} levels", "Flatten it.", mark)
        mark.entries = {}
        self._open.append(_Open(value, mark.entries, mark, anchor, self._size))

    def close(self) -> None:
        done = self._open.pop()
        for merged, mark in done.merged:
            if not isinstance(merged, dict) or mark.entries is None:
                raise self.fail("`<<` merges mappings alone", "Point it at a mapping's anchor.", mark)
            for key in (key for key in merged if key not in done.value):
                done.value[key], done.entries[key] = merged[key], mark.entries[key]
        self.add(done.value, done.mark, done.anchor, self._size - done.size_before)

    def alias(self, anchor: str, mark: Mark) -> None:
        if anchor not in self._anchors:
            raise self.fail(f"`*{anchor}` names no anchor above it", "Put text that starts with * in quotes.", mark)
        value, original, size = self._anchors[anchor]
        self._aliased += size
        if self._aliased > limits.ALIASED_VALUES or too_deep(value):
            raise self.fail("aliases expand past the limit on size or nesting", "Use fewer nested aliases.", mark)
        self._size += size
        self.add(value, replace(mark, spelling=original.spelling, entries=original.entries))

    def add(self, value: Any, mark: Mark, anchor: str | None = None, inner_size: int = 0) -> None:
        size = 1
        if type(value) is str:
            if len(value) > limits.CELL_CHARACTERS:
                raise too_long(self._source(mark))
            size += len(value) >> 6  # a long text weighs as many values
        self._size += size
        if anchor:
            self._anchors[anchor] = value, mark, inner_size + size
        if not self._open:
            self.root = Node(value, self._source(mark), mark)
            return
        parent = self._open[-1]
        if type(parent.value) is list:
            parent.entries[len(parent.value)] = mark
            parent.value.append(value)
        elif parent.key is _NO_KEY:
            parent.key, parent.key_mark = self._key(value, mark, parent), mark
            return
        elif parent.key is _MERGE:
            marks = (mark.entries or {}).values()
            parent.merged += tuple(zip(value, marks, strict=True)) if type(value) is list else ((value, mark),)
        else:
            mark.line, mark.column = parent.key_mark.line, parent.key_mark.column
            parent.value[parent.key], parent.entries[parent.key] = value, mark
        parent.key = _NO_KEY
        self._held += 1
        if self._held > limits.WRITTEN_VALUES:
            hint = "Move the cases to a dataset file, and large data to a document."
            raise self.fail(f"there are over {limits.WRITTEN_VALUES:,} values here", hint, mark)

    def take_items(self) -> list[Node]:
        """Hand over the finished items of a top-level list, so that a long one is never held whole."""
        if len(self._open) != 1 or type((top := self._open[0]).value) is not list:
            return []
        items = [Node(top.value[index], self._source(mark), mark) for index, mark in top.entries.items()]
        top.value.clear()
        top.entries.clear()
        self._held = 0
        return items

    def _source(self, mark: Mark) -> Source:
        return Source(self.file, mark.line, mark.column)

    def _key(self, value: Any, mark: Mark, parent: _Open) -> Any:
        if mark.spelling == "<<":
            return _MERGE
        key = value if type(value) is str else mark.spelling
        if key is None:
            raise self.fail("a key must be text", 'Put a template in quotes, as in "{{name}}".', mark)
        if key in parent.value:
            hint = f"Keep this one or the one on line {parent.entries[key].line}."
            raise self.fail(f"the key `{clip(key, 60)}` is given twice", hint, mark)
        return intern(key)  # every case repeats the same few
