"""JSON values: comparing, walking, naming and quoting them."""

import json
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, Final

import msgspec

from promptjury.common import limits
from promptjury.common.secrets import hide_secrets

MISSING: Final[Any] = object()
"""What `dig` returns for a path that is not there, which is not the same as null."""

_SORTED_JSON = msgspec.json.Encoder(order="sorted")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_INDEX_DIGITS = 9
_NAMES_SHOWN = 5
_LONGEST_SECRET = 4096


def same(left: Any, right: Any) -> bool:
    """JSON equality: 1 equals 1.0, but it does not equal true or "1"."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(value, right[key]) for key, value in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def dig(value: Any, path: str) -> Any:
    """The value at a dotted path, or MISSING. A number in the path indexes a list."""
    for step in path.split("."):
        if isinstance(value, dict):
            value = value.get(step, MISSING)
        elif isinstance(value, list) and _is_index(step, len(value)):
            value = value[int(step)]
        else:
            return MISSING
    return value


def _is_index(step: str, length: int) -> bool:
    return step.isdecimal() and len(step) <= _MAX_INDEX_DIGITS and int(step) < length


def too_deep(value: Any) -> bool:
    """Whether lists and objects nest past the limit."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        deeper = []
        for container in level:
            members = container.values() if isinstance(container, dict) else container
            deeper += [member for member in members if isinstance(member, dict | list)]
        if not deeper:
            return False
        level = deeper
    return True


def digest(value: Any, length: int = 64) -> str:
    """A SHA-256 of the content that does not depend on the order of keys."""
    return sha256(_SORTED_JSON.encode(value)).hexdigest()[:length]


def as_text(value: Any) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def clip(text: str, length: int) -> str:
    """The text, shortened to this length if need be. Secrets go first, since half of a key could not be found later."""
    if len(text) <= length:
        return text
    return hide_secrets(text[: length + _LONGEST_SECRET])[: length - 1] + "…"


def quote(value: Any, length: int = 120) -> str:
    """A value as short JSON on one line, for a message."""
    if isinstance(value, str):
        value = value[: length + _LONGEST_SECRET]
    return clip(json.dumps(value, ensure_ascii=False, default=str), length)


def shared_start(left: str, right: str) -> int:
    """How many characters two texts begin with alike."""
    for index, (a, b) in enumerate(zip(left, right, strict=False)):
        if a != b:
            return index
    return min(len(left), len(right))


def well_formed(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which JSON can spell but UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 case`, `2,000 cases`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def some_of(names: list[str]) -> str:
    """The first few names, and how many more there are."""
    listed = ", ".join(clip(name, 60) for name in names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        return f"{listed} and {len(names) - _NAMES_SHOWN:,} more"
    return listed


def mean(numbers: Iterable[float | None]) -> float | None:
    """The mean of those that are known."""
    known = [number for number in numbers if number is not None]
    if not known:
        return None
    return sum(known) / len(known)
