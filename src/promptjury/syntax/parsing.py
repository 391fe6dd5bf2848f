"""Reads YAML and JSON text into Nodes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from promptjury.common.problems import Source
from promptjury.common.values import MISSING
from promptjury.syntax.builder import Builder
from promptjury.syntax.json_reader import check_json, decode_simple_line, read_json
from promptjury.syntax.nodes import Node
from promptjury.syntax.yaml_reader import read_yaml

__all__ = ["check_json", "parse", "parse_cases", "parse_json_line"]


def parse(text: str, file: str) -> Node:
    """Read JSON if the file's name says so, and otherwise YAML."""
    builder = Builder(file)
    for _ in _read(text, builder):
        pass
    return builder.root


def parse_cases(text: str, file: str, find_list: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """The items of a file's list. If the whole file is that list, each item is given as soon as it is read."""
    builder = Builder(file)
    reader = _read(text, builder)
    del text  # the reader keeps it as UTF-8, in as little as a quarter of the room
    for _ in reader:
        yield from builder.take_items()
    yield from find_list(builder.root)


def parse_json_line(line: str, source: Source) -> Any:
    """One JSON value, where the positions inside it do not matter."""
    value = decode_simple_line(line)
    if value is not MISSING:
        return value
    check_json(line, source)
    builder = Builder(source.file)
    for _ in read_json(line.encode(), builder, source.line):
        pass
    return builder.root.value


def _read(text: str, builder: Builder) -> Iterator[None]:
    """A reader, which feeds the builder and pauses after each list or mapping."""
    if builder.file.lower().endswith(".json"):
        check_json(text, Source(builder.file))
        return read_json(text.encode(), builder)
    return read_yaml(text.encode(), builder)
