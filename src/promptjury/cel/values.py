"""CEL values. JSON data is used as Python holds it, so a large case costs nothing to bind."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum
from itertools import count
from typing import Any

from celpy.celtypes import UintType

from promptjury.cel.budget import ITEM_BYTES, allocate, timed
from promptjury.common.values import MISSING, quote

NUMBERS = ("int", "uint", "double")
BILLION = 10**9
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


_FIRST_SECOND = -62_135_596_800  # 0001-01-01T00:00:00Z
_LAST_SECOND = 253_402_300_799  # 9999-12-31T23:59:59Z
_SHOWN = 120
"""The most characters of a string, and the most items in all, that a message shows."""


def _fraction(nanos: int) -> str:
    """The part of a second as `.25`, or nothing if it is zero."""
    return f".{nanos % BILLION:09}".rstrip("0").rstrip(".")


@dataclass(frozen=True, order=True, slots=True)
class Timestamp:
    """cel-python's times drop nanoseconds without a word, so Timestamp and Duration count them."""

    nanos: int

    def __post_init__(self) -> None:
        if not _FIRST_SECOND <= self.nanos // BILLION <= _LAST_SECOND:
            raise ValueError("timestamp out of range")

    @property
    def moment(self) -> datetime:
        return EPOCH + timedelta(microseconds=self.nanos // 1000)

    def __str__(self) -> str:
        return f"{self.moment.isoformat()[:19]}{_fraction(self.nanos)}Z"


@dataclass(frozen=True, order=True, slots=True)
class Duration:
    nanos: int

    def __post_init__(self) -> None:
        if not -(2**63) <= self.nanos < 2**63:
            raise ValueError("duration out of range")

    def __str__(self) -> str:
        sign = "-" if self.nanos < 0 else ""
        nanos = abs(self.nanos)
        return f"{sign}{nanos // BILLION}{_fraction(nanos)}s"


@dataclass(frozen=True, slots=True)
class Type:
    name: str

    def __str__(self) -> str:
        return self.name


class _BoolKey(Enum):
    """Stands for a bool that is a map's key, because a dict treats `True` and `1` as the same key."""

    FALSE = False
    TRUE = True


_KINDS: dict[type, str] = {
    type(None): "null",
    bool: "bool",
    UintType: "uint",
    int: "int",
    float: "double",
    Decimal: "double",
    str: "string",
    bytes: "bytes",
    list: "list",
    tuple: "list",
    dict: "map",
    Mapping: "map",
    Timestamp: "timestamp",
    Duration: "duration",
    Type: "type",
}
KINDS = tuple(dict.fromkeys(_KINDS.values()))
_LONG_NAMES = {"null": "null_type", "timestamp": "google.protobuf.Timestamp", "duration": "google.protobuf.Duration"}
TYPE_OF_KIND = {kind: Type(_LONG_NAMES.get(kind, kind)) for kind in KINDS}
TYPE_NAMES = {each.name: each for each in TYPE_OF_KIND.values()}


def kind_of(value: Any) -> str:
    """The short name of the value's CEL type."""
    if type(value) in _KINDS:
        return _KINDS[type(value)]
    for base, kind in _KINDS.items():
        if isinstance(value, base):
            return kind
    return type(value).__name__


def as_integer(number: Any) -> int | None:
    """The integer that a value of any numeric type equals, or None."""
    kind = kind_of(number)
    if kind in ("int", "uint") or (kind == "double" and float(number).is_integer()):
        return int(number)
    return None


def stored_key(key: Any) -> Any:
    return _BoolKey(key) if isinstance(key, bool) else key


def keys(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return (key.value if isinstance(key, _BoolKey) else key for key in mapping)


def look_up(mapping: Mapping[Any, Any], key: Any) -> Any:
    """The value at a key, or MISSING. Numbers that are equal are the same key."""
    if not isinstance(key, str | bool):
        key = as_integer(key)
        if key is None:
            return MISSING
    try:
        return mapping[stored_key(key)]
    except KeyError:
        return MISSING


def to_json(value: Any) -> Any:
    """A JSON copy. All of it counts against the budget: a list may hold one long string many times over."""
    match kind_of(value):
        case "null" | "bool":
            return value
        case "string":
            allocate(len(value))
            return value
        case "int" | "uint":
            return int(value)
        case "double":
            return float(value)
        case "bytes":
            return to_json(value.decode(errors="backslashreplace"))
        case "list":
            allocate(len(value) * ITEM_BYTES)
            return [to_json(item) for item in timed(value)]
        case "map":
            allocate(len(value) * ITEM_BYTES)
            named = {_json_key(key): to_json(look_up(value, key)) for key in timed(keys(value))}
            if len(named) < len(value):
                raise ValueError("two keys of the map are the same in JSON")
            return named
    return str(value)


def _json_key(key: Any) -> Any:
    return to_json(key) if isinstance(key, str) else quote(to_json(key))


def show(value: Any) -> str:
    """A value for a message. It reads no more than it can show, and reads nothing from a lazy mapping."""
    return quote(_start_of(value, count()))


def _start_of(value: Any, items_shown: Iterator[int]) -> Any:
    match kind_of(value):
        case "string" | "bytes":
            return to_json(value[:_SHOWN])
        case "int" if value.bit_length() > 1000:
            return "…"
        case "list":
            return [_start_of(item, items_shown) for item in _while_room(value, items_shown)]
        case "map" if isinstance(value, dict):
            start = {}
            for key in _while_room(keys(value), items_shown):
                start[_start_of(key, items_shown)] = _start_of(look_up(value, key), items_shown)
            return start
        case "map":
            return "{…}"
    return to_json(value)


def _while_room(items: Iterable[Any], items_shown: Iterator[int]) -> Iterator[Any]:
    for item in items:
        if next(items_shown) >= _SHOWN:
            return
        yield item
