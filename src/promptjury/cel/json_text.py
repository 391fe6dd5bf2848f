"""Finds the JSON in a model's reply, for `json()` and for assertions alike. Nothing is repaired or guessed."""

import re
from collections import defaultdict
from typing import Any

import msgspec

from promptjury.common import limits
from promptjury.common.values import too_deep

_FENCE_LINE = re.compile(r"[^`~]*+(?P<fence>`{3,}+|~{3,}+)[ \t]*+(?P<language>[\w+-]*+)(?: \w[^`]*+)?")
"""A fence may open at the end of a sentence, and may have a title after its language."""
_ONE_LINE_FENCE = re.compile(r"`{3}(?:json)?(.*)`{3}", re.DOTALL | re.IGNORECASE)


def read_json(text: str) -> Any:
    """The JSON that is the whole text, or else the JSON in its last Markdown fence. Raises ValueError."""
    try:
        return decode_json(text)
    except ValueError:
        blocks = fenced_blocks(text)
        if not blocks:
            raise
    return decode_json(blocks[-1])


def decode_json(text: str) -> Any:
    """The JSON that is the whole text. Raises ValueError."""
    nested_too_deeply = ValueError(f"it nests more than {limits.NESTING} levels")
    try:
        value = msgspec.json.decode(text.lstrip("\ufeff"))
    except msgspec.MsgspecError as error:
        raise ValueError(str(error).removeprefix("JSON is malformed: ")) from None
    except RecursionError:
        raise nested_too_deeply from None
    brackets = text.count("[") + text.count("{")
    if brackets > limits.NESTING and too_deep(value):
        raise nested_too_deeply
    return value


def fenced_blocks(text: str) -> list[str]:
    """The text of each closed fence that is marked as JSON, or else of each that has no language."""
    blocks: dict[str, list[str]] = defaultdict(list)
    opening: re.Match[str] | None = None
    lines: list[str] = []
    for line in text.split("\n"):
        if opening is None:
            opening = _FENCE_LINE.fullmatch(line.rstrip())
            lines = []
        elif line.rstrip().endswith(opening["fence"]):
            lines.append(line.rstrip().rstrip(opening["fence"][0]))
            blocks[opening["language"].lower()].append("\n".join(lines).strip())
            opening = None
        else:
            lines.append(line)
    if not blocks:
        one_line = _ONE_LINE_FENCE.fullmatch(text.strip())
        return [one_line[1]] if one_line else []
    return blocks["json"] or blocks[""]
