"""CEL values. JSON stays as Python has it, so that nothing is converted on the way in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

from celpy.celtypes import UintType

from promptjury.cel.budget import ITEM_BYTES, allocate, metered
from promptjury.common.values import MISSING, quote

NUMBERS = ("int", "uint", "double")
BILLION = 10**9
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _fraction(nanos: int) -> str:
    return f".{nanos % BILLION:09}".rstrip("0").rstrip(".")


@dataclass(frozen=True, order=True, slots=True)
class Timestamp:
    """cel-python's times drop nanoseconds without a word, so these two count them."""

    nanos: int

    def __post_init__(self) -> None:
        if not -62_135_596_800 <= self.nanos // BILLION <= 253_402_300_799:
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
        return f"{'-' if self.nanos < 0 else ''}{abs(self.nanos) // BILLION}{_fraction(abs(self.nanos))}s"


@dataclass(frozen=True, slots=True)
class Type:
    name: str

    def __str__(self) -> str:
        return self.name


class _BoolKey(Enum):
    """A dict would take `true` and `1` for one key."""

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
    if kind := _KINDS.get(type(value)):
        return kind
    return next((kind for base, kind in _KINDS.items() if isinstance(value, base)), type(value).__name__)


def whole(number: Any) -> int | None:
    """The integer that a value of any numeric type equals."""
    kind = kind_of(number)
    return int(number) if kind in ("int", "uint") or (kind == "double" and float(number).is_integer()) else None


def stored_key(key: Any) -> Any:
    return _BoolKey(key) if isinstance(key, bool) else key


def keys(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return (key.value if isinstance(key, _BoolKey) else key for key in mapping)


def look_up(mapping: Mapping[Any, Any], key: Any) -> Any:
    """The value at a key, or MISSING. Numbers that are equal are the same key."""
    if not isinstance(key, str | bool) and (key := whole(key)) is None:
        return MISSING
    try:
        return mapping[stored_key(key)]
    except KeyError:
        return MISSING


def to_json(value: Any) -> Any:
    """Charged in full, because a list that holds one long string many times is small only until it is written."""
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
            return [to_json(item) for item in metered(value)]
        case "map":
            allocate(len(value) * ITEM_BYTES)
            named = {_json_key(key): to_json(look_up(value, key)) for key in metered(keys(value))}
            if len(named) < len(value):
                raise ValueError("two keys of the map are the same in JSON")
            return named
    return str(value)


def _json_key(key: Any) -> Any:
    return to_json(key) if isinstance(key, str) else quote(to_json(key))


def show(value: Any) -> str:
    """A value for a message. It reads no more than it can show, and nothing from a mapping that is lazy."""
    room = iter(range(120))

    def start_of(part: Any) -> Any:
        match kind_of(part):
            case "string" | "bytes":
                return to_json(part[:120])
            case "int" if part.bit_length() > 1000:
                return "…"
            case "list":
                return [start_of(item) for item, _ in zip(part, room, strict=False)]
            case "map" if isinstance(part, dict):
                return {start_of(key): start_of(look_up(part, key)) for key, _ in zip(keys(part), room, strict=False)}
            case "map":
                return "{…}"
        return to_json(part)

    return quote(start_of(value))
