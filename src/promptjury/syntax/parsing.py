"""YAML and JSON to Nodes. Scalars are read as JSON reads them, so `no`, `1:30`, `007` and dates stay strings."""

import json
import math
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import msgspec
import yaml

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.values import well_formed
from promptjury.syntax.builder import Builder
from promptjury.syntax.nodes import Mark, Node

_WORDS = {"": None, "~": None} | {
    spell(word): value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spell in (str.lower, str.title, str.upper)
}
_NUMBER = re.compile(r"-?(?:(0|[1-9][0-9]{0,99})|(?:0|[1-9][0-9]*|(?=\.[0-9]))(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)")
_JSON_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[][{}\n]|[^][{}\s,:"]+')
_KEY_END = re.compile(r'"(?<!\\")\s*+:')
_PASTED = {
    "^```": "Remove the ``` lines of the Markdown fence.",
    "(^ *|[:,-])\xa0": "Replace the no-break spaces here with plain ones.",
}

Steps = Iterator[None]
"""A reader feeds its builder, and pauses after each list or mapping."""


def parse(text: str, file: str) -> Node:
    """Read JSON if the file's name says so, and otherwise YAML."""
    deque(_read(text, builder := Builder(file)), maxlen=0)
    return builder.root


def _list_of_cases(node: Node) -> Node:
    if isinstance(node.value, dict) and list(node.value) == ["cases"]:
        node = node["cases"]
    if not isinstance(node.value, list | None):
        raise Problem("a dataset is a list of cases", "Put the cases in a list.", node.source)
    return node


def parse_cases(text: str, file: str, find_list: Callable[[Node], Node] = _list_of_cases) -> Iterator[Node]:
    """The items of the list that is the whole file, or all that it has under `cases`."""
    steps = _read(text, builder := Builder(file))
    del text  # the reader keeps it as UTF-8, in as little as a quarter of the room
    for _ in steps:
        yield from builder.take_items()
    yield from find_list(builder.root)


def parse_json_line(line: str, source: Source) -> Any:
    """One JSON value, where the positions inside it do not matter."""
    if len(line) <= limits.WRITTEN_VALUES and line.count("{") + line.count("[") <= limits.NESTING:
        with suppress(msgspec.MsgspecError):
            value = msgspec.json.decode(line)
            # Two entries with one key leave fewer entries than the line has keys: only then is a closer look needed.
            if len(_KEY_END.findall(line)) == _count_keys(value):
                return value
    check_json(line, source)
    deque(_read_json(line.encode(), builder := Builder(source.file), source.line), maxlen=0)
    return builder.root.value


def check_json(text: str, start: Source) -> None:
    """Raise a Problem at the first mistake of syntax."""
    with suppress(RecursionError):  # the builder says where it gets too deep
        with suppress(msgspec.MsgspecError):
            msgspec.json.decode(text, type=msgspec.Raw)  # builds nothing, but cannot give a line
            return
        try:
            json.loads(text, parse_int=len, object_pairs_hook=len)
        except json.JSONDecodeError as error:
            source = Source(start.file, start.line + error.lineno - 1, error.colno)
            hint = "JSON takes double quotes, and no comment or trailing comma."
            raise Problem(f"this is not valid JSON: {error.msg}", _hint(text, error.lineno, hint), source) from None


def _hint(text: str, line: int, usual: str) -> str:
    """Names what pasting has left on the line or the one above, which a parser's own message does not."""
    written = "\n".join(text.split("\n", line)[:line][-2:])
    return next((hint for pattern, hint in _PASTED.items() if re.search(pattern, written, re.MULTILINE)), usual)


def _count_keys(value: Any) -> int:
    members = value.values() if type(value) is dict else value if type(value) is list else ()
    nested = sum([_count_keys(member) for member in members if type(member) in (dict, list)])
    return nested + len(value) if type(value) is dict else nested


def _read(text: str, builder: Builder) -> Steps:
    if not builder.file.lower().endswith(".json"):
        return _read_yaml(text.encode(), builder)
    check_json(text, Source(builder.file))
    return _read_json(text.encode(), builder)


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "-.0123456789" or not (number := _NUMBER.fullmatch(text)):
        return text
    return int(text) if number[1] else float(text) if math.isfinite(float(text)) else text


def _read_yaml(data: bytes, builder: Builder) -> Steps:
    documents = flow_depth = 0
    for before, event in pairwise(_yaml_events(data, builder.file)):  # the first is the stream's start
        kind, line, column = type(event), event.start_mark.line + 1, event.start_mark.column + 1
        mark = Mark(line, column, line, column)
        if kind is yaml.DocumentStartEvent:
            documents += 1
        elif documents > 1:
            if isinstance(event, yaml.NodeEvent) and getattr(event, "value", None) != "":  # a closing `---` is fine
                raise builder.fail("the file holds a second YAML document", "Remove the `---` above this.", mark)
        elif kind is yaml.ScalarEvent and not event.style and event.tag is None:
            if flow_depth and not event.value and _is_bare_key(before, event):
                raise builder.fail("a key here has no value", "Put text that holds a comma or braces in quotes.", mark)
            if (value := _scalar(event.value)) is not event.value or value == "<<":
                mark.spelling = event.value
            builder.add(value, mark, event.anchor)
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            flow_depth -= flow_depth > 0
            builder.close()
            yield
        elif getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise builder.fail(f"`{event.tag}` is read as a YAML tag", "Put text that starts with ! in quotes.", mark)
        elif kind is yaml.ScalarEvent:
            mark.text_line, mark.text_column = (line + 1, 1) if event.style in ("|", ">") else (line, column + 1)
            builder.add(event.value, mark, event.anchor)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            flow_depth += bool(event.flow_style)
            builder.open({} if kind is yaml.MappingStartEvent else [], mark, event.anchor)
        elif kind is yaml.AliasEvent:
            builder.alias(event.anchor, mark)


def _is_bare_key(key: Any, value: Any) -> bool:
    """`{q: Hello, who are you}` has the key `who are you`, with no colon."""
    return key.end_mark.index == value.start_mark.index or " " in getattr(key, "value", "")


def _yaml_events(data: bytes, file: str) -> Iterator[Any]:
    try:
        yield from iter(yaml.CSafeLoader(data).get_event, None)
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed long after the place to mend.
        unclosed = any(word in (error.context or "") for word in ("quoted scalar", "flow", "simple key"))
        mark: Any = error.context_mark if unclosed else error.problem_mark
        hint = "Indent without tabs, close quotes and brackets, and quote text that holds `: ` or starts with a symbol."
        source = Source(file, min(mark.line, data.rstrip().count(b"\n")) + 1, mark.column + 1)
        hint = _hint(data.decode(), source.line, hint)
        raise Problem(f"this is not valid YAML: {error.problem}", hint, source) from None
    except yaml.reader.ReaderError as error:
        source = Source(file, data.count(b"\n", 0, error.position) + 1)
        hint = "Remove it, or escape it inside double quotes."
        raise Problem("YAML cannot hold this control character", hint, source) from None


def _read_json(data: bytes, builder: Builder, line: int = 1) -> Steps:
    """For JSON whose syntax has been checked."""
    line_start = 0
    for match in _JSON_TOKEN.finditer(data):
        token, column = match[0].decode(), match.start() - line_start + 1
        if token == "\n":
            line, line_start = line + 1, match.end()
        elif token[0] == '"':
            line_start += len(match[0]) - len(token)  # columns count characters, not bytes
            value = well_formed(json.loads(token)) if "\\" in token else token[1:-1]
            builder.add(value, Mark(line, column, line, column + 1))
        elif token in "[{":
            builder.open([] if token == "[" else {}, Mark(line, column, line, column))
        elif token in "]}":
            builder.close()
            yield
        else:
            mark = Mark(line, column, line, column, token)
            if (value := _scalar(token)) is token:
                raise builder.fail(f"`{token[:20]}` is not a JSON number", "Write null, or put it in quotes.", mark)
            builder.add(value, mark)
