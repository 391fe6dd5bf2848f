"""YAML and JSON to Nodes. Scalars are read as JSON reads them, so `no`, `1:30`, `007` and dates stay strings."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
import yaml

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.values import too_deep, well_formed
from promptjury.workspace.nodes import Mark, Marks, Node

_WORDS = {"": None, "~": None} | {
    spell(word): value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spell in (str.lower, str.title, str.upper)
}
_NUMBER = re.compile(r"-?(?:(0|[1-9][0-9]{0,99})|(?:0|[1-9][0-9]*|(?=\.[0-9]))(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)")
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[][{}\n]|[^][{}\s,:"]+')
_NO_KEY: Any = object()
_MERGE = object()


def parse(text: str, file: str) -> Node:
    """Read JSON if the file's name says so, and otherwise YAML."""
    builder = _Builder(file)
    (_read_json if file.lower().endswith(".json") else _read_yaml)(text, builder)
    return builder.root


def parse_json_line(line: str, source: Source) -> Any:
    """One JSON value, where the positions inside it do not matter."""
    try:
        value = msgspec.json.decode(line)
        # Two entries with one key leave fewer entries than the line has keys: only then is a closer look needed.
        if line.count("{") + line.count("[") <= limits.NESTING and line.count('":') == _count_keys(value):
            return value
    except (msgspec.MsgspecError, RecursionError):
        pass
    builder = _Builder(source.file)
    _read_json(line, builder, first_line=source.line)
    return builder.root.value


def _count_keys(value: Any) -> int:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    nested = sum(_count_keys(member) for member in members if isinstance(member, dict | list))
    return nested + len(value) if isinstance(value, dict) else nested


@dataclass(slots=True)
class _Open:
    """A list or mapping that is being read."""

    value: Any
    mark: Mark
    anchor: str | None
    size_before: int
    marks: dict[Any, Mark] = field(default_factory=dict)
    key: Any = _NO_KEY
    key_mark: Any = None
    merged: list[Any] = field(default_factory=list)


class _Builder:
    """Assembles values from a parser's events, with no recursion, and within the limits."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.root = Node(None, Source(file))
        self._marks: Marks = {}
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Any, Mark, int]] = {}
        self._size = self._aliased = 0

    def fail(self, message: str, hint: str, mark: Mark) -> Problem:
        return Problem(message, hint, Source(self.file, mark.line, mark.column))

    def open(self, value: Any, mark: Mark, anchor: str | None = None) -> None:
        if len(self._open) >= limits.NESTING:
            raise self.fail(f"the data nests more than {limits.NESTING} levels", "Flatten it.", mark)
        self._open.append(_Open(value, mark, anchor, self._size))

    def close(self) -> None:
        done = self._open.pop()
        for merged in done.merged:
            if not isinstance(merged, dict):
                raise self.fail("`<<` merges mappings alone", "Point it at a mapping's anchor.", done.mark)
            for key in (key for key in merged if key not in done.value):
                done.value[key], done.marks[key] = merged[key], self._marks[id(merged)][key]
        self._marks[id(done.value)] = done.marks
        self.add(done.value, done.mark, done.anchor, self._size - done.size_before)

    def alias(self, anchor: str, mark: Mark) -> None:
        if anchor not in self._anchors:
            raise self.fail(f"`*{anchor}` names no anchor above it", "Put text that starts with * in quotes.", mark)
        value, original, size = self._anchors[anchor]
        self._size += size
        self._aliased += size
        if self._aliased > limits.ALIASED_VALUES or too_deep(value):
            raise self.fail("aliases expand past the limit on size or nesting", "Use fewer nested aliases.", mark)
        self.add(value, mark._replace(spelling=original.spelling))

    def add(self, value: Any, mark: Mark, anchor: str | None = None, inner_size: int = 0) -> None:
        size = 1 + (len(value) >> 8 if type(value) is str else 0)  # a long text weighs as many values
        self._size += size
        if anchor:
            self._anchors[anchor] = value, mark, inner_size + size
        if not self._open:
            self.root = Node(value, Source(self.file, mark.line, mark.column), self._marks, mark)
            return
        parent = self._open[-1]
        if type(parent.value) is list:
            parent.marks[len(parent.value)] = mark
            parent.value.append(value)
        elif parent.key is _NO_KEY:
            parent.key, parent.key_mark = self._key(value, mark, parent), mark
        else:
            if parent.key is _MERGE:
                parent.merged += value if isinstance(value, list) else [value]
            else:
                parent.value[parent.key] = value
                parent.marks[parent.key] = Mark(parent.key_mark[0], parent.key_mark[1], mark[2], mark[3], mark[4])
            parent.key = _NO_KEY

    def _key(self, value: Any, mark: Mark, parent: _Open) -> Any:
        key = value if type(value) is str else mark.spelling
        if key is None:
            raise self.fail("a key must be text", 'Put a template in quotes, as in "{{name}}".', mark)
        if key in parent.value:
            hint = f"Keep this one or the one on line {parent.marks[key].line}."
            raise self.fail(f"the key `{key}` is given twice", hint, mark)
        return _MERGE if key == "<<" and not self.file.endswith(("json", "jsonl")) else key


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "-.0123456789" or not (number := _NUMBER.fullmatch(text)):
        return text
    return int(text) if number[1] else float(text) if math.isfinite(float(text)) else text


def _read_yaml(text: str, builder: _Builder) -> None:
    documents = 0
    for event in _yaml_events(text, builder.file):
        kind, line, column = type(event), event.start_mark.line + 1, event.start_mark.column + 1
        if kind is yaml.ScalarEvent and not event.style and event.tag is None:
            value = _scalar(event.value)
            builder.add(
                value, Mark(line, column, line, column, None if value is event.value else event.value), event.anchor
            )
            continue
        mark = Mark(line, column, line, column, None)
        if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            builder.close()
        elif getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise builder.fail(f"`{event.tag}` is read as a YAML tag", "Put text that starts with ! in quotes.", mark)
        elif kind is yaml.ScalarEvent:
            text_line, text_column = (line + 1, 1) if event.style in ("|", ">") else (line, column + 1)
            builder.add(event.value, Mark(line, column, text_line, text_column, None), event.anchor)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            builder.open({} if kind is yaml.MappingStartEvent else [], mark, event.anchor)
        elif kind is yaml.AliasEvent:
            builder.alias(event.anchor, mark)
        elif kind is yaml.DocumentStartEvent and (documents := documents + 1) > 1:
            if text[event.end_mark.index :].strip():
                raise builder.fail("the file holds a second YAML document", "Remove this `---`.", mark)
            return


def _yaml_events(text: str, file: str) -> Iterator[Any]:
    try:
        yield from yaml.parse(text, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed long after the place to mend.
        unclosed = any(word in (error.context or "") for word in ("quoted scalar", "flow", "simple key"))
        mark: Any = error.context_mark if unclosed else error.problem_mark
        hint = "Indent with spaces, close quotes and brackets, and quote text that holds `: ` or starts with a symbol."
        raise Problem(
            f"this is not valid YAML: {error.problem}", hint, Source(file, mark.line + 1, mark.column + 1)
        ) from None
    except yaml.reader.ReaderError as error:
        source = Source(file, text.encode()[: error.position].count(b"\n") + 1)
        raise Problem(
            "YAML cannot hold this control character", "Remove it, or escape it inside double quotes.", source
        ) from None


def _read_json(text: str, builder: _Builder, first_line: int = 1) -> None:
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        source = Source(builder.file, first_line + error.lineno - 1, error.colno)
        raise Problem(
            f"this is not valid JSON: {error.msg}",
            "JSON takes double quotes, and no comment or trailing comma.",
            source,
        ) from None
    except RecursionError:
        pass  # the builder says where it gets too deep
    line, line_start = first_line, 0
    for match in _JSON_TOKEN.finditer(text):
        token, column = match[0], match.start() - line_start + 1
        if token == "\n":
            line, line_start = line + 1, match.end()
        elif token[0] == '"':
            value = well_formed(json.loads(token)) if "\\" in token else token[1:-1]
            builder.add(value, Mark(line, column, line, column + 1, None))
        elif token in "[{":
            builder.open([] if token == "[" else {}, Mark(line, column, line, column, None))
        elif token in "]}":
            builder.close()
        else:
            mark = Mark(line, column, line, column, token)
            if (value := _scalar(token)) is token:
                raise builder.fail(f"`{token[:20]}` is not a JSON number", "Write null, or put it in quotes.", mark)
            builder.add(value, mark)
