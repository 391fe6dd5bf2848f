"""JSON values: comparing, walking, naming and quoting them."""

import json
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, Final

import msgspec

from promptjury.common import limits

MISSING: Final[Any] = object()
"""What `dig` returns for a path that is not there, which is not the same as null."""

_CANONICAL = msgspec.json.Encoder(order="sorted")
_SURROGATE = re.compile("[\ud800-\udfff]")


def same(left: Any, right: Any) -> bool:
    """JSON equality: 1 equals 1.0, but not true or "1"."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(value, right[key]) for key, value in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def dig(value: Any, path: str) -> Any:
    """The value at a dotted path, where a number indexes a list, or MISSING."""
    for step in path.split("."):
        if isinstance(value, dict):
            value = value.get(step, MISSING)
        elif isinstance(value, list) and step.isdecimal() and len(step) < 10 and int(step) < len(value):
            value = value[int(step)]
        else:
            return MISSING
    return value


def too_deep(value: Any) -> bool:
    """Whether lists and objects nest past the limit."""
    level = [value]
    for _ in range(limits.NESTING):
        members = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        if not (level := [member for group in members for member in group if isinstance(member, dict | list)]):
            return False
    return True


def digest(value: Any, length: int = 64) -> str:
    """A SHA-256 of the content that does not depend on the order of keys."""
    return sha256(_CANONICAL.encode(value)).hexdigest()[:length]


def as_text(value: Any) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(value: Any, length: int = 120) -> str:
    """A value as short, one-line JSON, for a message."""
    shown = value[:length] if isinstance(value, str) else value
    return clip(json.dumps(shown, ensure_ascii=False, default=str), length)


def shared_start(left: str, right: str) -> int:
    """How many characters two texts begin with alike."""
    return next((n for n, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), min(len(left), len(right)))


def well_formed(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which JSON can spell but UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 case`, `2,000 cases`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some_of(names: list[str]) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(clip(name, 60) for name in names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def mean(numbers: Iterable[float | None]) -> float | None:
    """The mean of those that are known."""
    known = [number for number in numbers if number is not None]
    if not known:
        return None
    return sum(known) / len(known)
