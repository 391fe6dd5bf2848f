"""Feeds JSON to a Builder, with the position of every value."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.values import MISSING, well_formed
from promptjury.syntax.builder import Builder
from promptjury.syntax.hints import pasting_hint
from promptjury.syntax.nodes import Mark
from promptjury.syntax.scalars import read_scalar

_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[][{}\n]|[^][{}\s,:"]+')
"""A string, a bracket, a line break or a bare word. Commas and colons add nothing once the syntax is checked."""
_KEY_END = re.compile(r'"(?<!\\")\s*+:')


def check_json(text: str, start: Source) -> None:
    """Raise a Problem at the first mistake of syntax."""
    with suppress(msgspec.MsgspecError, RecursionError):
        msgspec.json.decode(text, type=msgspec.Raw)  # this is fast and builds nothing, but cannot name a line
        return
    try:
        json.loads(text, parse_int=len, object_pairs_hook=len)  # `len` spares building the values
    except RecursionError:
        return  # the builder says where the nesting gets too deep
    except json.JSONDecodeError as error:
        source = Source(start.file, start.line + error.lineno - 1, error.colno)
        hint = pasting_hint(text, error.lineno) or "JSON takes double quotes, and no comment or trailing comma."
        raise Problem(f"this is not valid JSON: {error.msg}", hint, source) from None


def read_json(data: bytes, builder: Builder, line: int = 1) -> Iterator[None]:
    """Read JSON whose syntax has been checked, and pause after each list or mapping."""
    line_start = 0
    for match in _TOKEN.finditer(data):
        token = match[0].decode()
        column = match.start() - line_start + 1
        if token == "\n":
            line += 1
            line_start = match.end()
        elif token[0] == '"':
            line_start += len(match[0]) - len(token)  # columns count characters, not bytes
            value = well_formed(json.loads(token)) if "\\" in token else token[1:-1]
            builder.add(value, Mark(line, column, line, column + 1))
        elif token in ("[", "{"):
            builder.open([] if token == "[" else {}, Mark(line, column, line, column))
        elif token in ("]", "}"):
            builder.close()
            yield
        else:
            _add_bare_word(token, Mark(line, column, line, column, spelling=token), builder)


def _add_bare_word(word: str, mark: Mark, builder: Builder) -> None:
    value = read_scalar(word)
    if isinstance(value, str):
        raise builder.problem(f"`{word[:20]}` is not a JSON number", "Write null, or put it in quotes.", mark)
    builder.add(value, mark)


def decode_simple_line(line: str) -> Any:
    """The value of a line that is surely valid and within the limits, or else MISSING. This is the fast way."""
    if len(line) > limits.WRITTEN_VALUES or line.count("{") + line.count("[") > limits.NESTING:
        return MISSING
    try:
        value = msgspec.json.decode(line)
    except msgspec.MsgspecError:
        return MISSING
    may_repeat_a_key = len(_KEY_END.findall(line)) != _count_keys(value)
    return MISSING if may_repeat_a_key else value


def _count_keys(value: Any) -> int:
    members: Iterable[Any]
    if type(value) is dict:
        count = len(value)
        members = value.values()
    elif type(value) is list:
        count = 0
        members = value
    else:
        return 0
    for member in members:
        if type(member) in (dict, list):
            count += _count_keys(member)
    return count
