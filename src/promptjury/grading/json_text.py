"""Finding the JSON in a reply. Nothing is repaired or guessed."""

import json
import re
from typing import Any

import msgspec

from promptjury.common import limits
from promptjury.common.values import too_deep

_FENCE_LINE = re.compile(r"[^`~]*+(`{3,}+|~{3,}+)[ \t]*+([\w+-]*+)(?: \w[^`]*+)?")
"""A fence may open at the end of a sentence, and may have a title after its language."""
_ONE_LINE_FENCE = re.compile(r"`{3}(?:json)?(.*)`{3}", re.DOTALL | re.IGNORECASE)


def read_json(text: str) -> Any:
    """The JSON that is the whole text, or else that fills its last JSON fence. Raises ValueError."""
    try:
        return _decode(text)
    except ValueError:
        if not (fenced := _fenced(text)):
            raise
    return _decode(fenced[-1])


def read_verdict(text: str) -> Any:
    """As `read_json`, for a judge: a reply that could be read in two ways is refused, as it may quote the candidate."""
    try:
        _decode(body := text)
    except ValueError:
        if len(fenced := _fenced(text)) != 1:
            raise
        _decode(body := fenced[0])
        if "{" in text.replace(body, "", 1) or "score" in text.rpartition(body)[2].casefold():
            raise ValueError("it holds more than one verdict") from None
    return json.loads(body.lstrip("\ufeff"), object_pairs_hook=_without_repeats)


def _decode(text: str) -> Any:
    try:
        value = msgspec.json.decode(text.lstrip("\ufeff"))
        if text.count("[") + text.count("{") <= limits.NESTING or not too_deep(value):
            return value
    except msgspec.MsgspecError as error:
        raise ValueError(str(error).removeprefix("JSON is malformed: ")) from None
    except RecursionError:
        pass
    raise ValueError(f"it nests more than {limits.NESTING} levels")


def _fenced(text: str) -> list[str]:
    """The bodies of closed fences that are marked as JSON, or else of those that are not marked at all."""
    bodies: dict[str, list[str]] = {}
    opener: re.Match[str] | None = None
    lines: list[str] = []
    for line in text.split("\n"):
        if opener is None:
            opener, lines = _FENCE_LINE.fullmatch(line.rstrip()), []
        elif line.rstrip().endswith(opener[1]):
            lines.append(line.rstrip().rstrip(opener[1][0]))
            bodies.setdefault(opener[2].lower(), []).append("\n".join(lines).strip())
            opener = None
        else:
            lines.append(line)
    if not bodies and (inline := _ONE_LINE_FENCE.fullmatch(text.strip())):
        return [inline[1]]
    return bodies.get("json") or bodies.get("", [])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("it gives a key twice")
    return fields
