"""Timestamps and durations. cel-python supplies the calendar and the time zones."""

import re
from datetime import datetime, timedelta
from functools import partial

from celpy.celtypes import TimestampType

from promptjury.cel.budget import check_time
from promptjury.cel.library.conversions import cannot_convert
from promptjury.cel.library.overloads import define
from promptjury.cel.values import BILLION, EPOCH, Duration, Timestamp, show

_RFC_3339 = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:[0-5]\d)", re.ASCII)
_NANOS = {"ns": 1, "us": 1000, "µs": 1000, "μs": 1000, "ms": 10**6, "s": BILLION, "m": 60 * BILLION}
_NANOS["h"] = 60 * _NANOS["m"]
_TERM = re.compile(rf"(?=\.?\d)(\d{{0,30}})(?:\.(\d{{0,30}}))?({'|'.join(_NANOS)})", re.ASCII)

_CALENDAR_GETTERS = (
    "getFullYear",
    "getMonth",
    "getDate",
    "getDayOfMonth",
    "getDayOfWeek",
    "getDayOfYear",
    "getHours",
    "getMinutes",
    "getSeconds",
    "getMilliseconds",
)


def _to_nanos(units: str, fraction: str | None, nanos_per_unit: int) -> int:
    """The nanoseconds in UNITS.FRACTION units, worked out in integers so that no digit is lost."""
    decimals = (fraction or "")[:30]
    scale: int = 10 ** len(decimals)
    return int(units + decimals or "0") * nanos_per_unit // scale


def _timestamp(text: str) -> Timestamp:
    match = _RFC_3339.fullmatch(text)
    if not match:
        raise cannot_convert(text, "timestamp, which is written like 2030-01-31T09:00:00Z")
    seconds = (datetime.fromisoformat(match[1] + match[3]) - EPOCH) // timedelta(seconds=1)
    return Timestamp(seconds * BILLION + _to_nanos("", match[2], BILLION))


def _duration(text: str) -> Duration:
    position = 1 if text.startswith(("+", "-")) else 0
    if text[position:] == "0":
        return Duration(0)
    nanos = 0
    while term := _TERM.match(text, position):
        check_time()
        nanos += _to_nanos(term[1], term[2], _NANOS[term[3]])
        position = term.end()
    if position < max(len(text), 2):
        raise cannot_convert(text, "duration, which is written like 1h30m or 2.5s")
    return Duration(-nanos if text.startswith("-") else nanos)


def _calendar_field(getter: str, timestamp: Timestamp, zone: str | None = None) -> int:
    try:
        return int(getattr(TimestampType(timestamp.moment), getter)(zone))
    except (ValueError, OSError):
        raise ValueError(f"unknown time zone {show(zone)}") from None


def _whole_units(nanos: int, duration: Duration) -> int:
    """Rounds toward zero."""
    units = abs(duration.nanos) // nanos
    return -units if duration.nanos < 0 else units


def _milliseconds_part(duration: Duration) -> int:
    return _whole_units(_NANOS["ms"], duration) - 1000 * _whole_units(BILLION, duration)


define("timestamp", "string -> timestamp", _timestamp)
define("timestamp", "int -> timestamp", lambda seconds: Timestamp(seconds * BILLION))
define("timestamp", "timestamp -> timestamp", lambda value: value)
define("duration", "string -> duration", _duration)
define("duration", "duration -> duration", lambda value: value)
define("int", "timestamp -> int", lambda timestamp: timestamp.nanos // BILLION)

define("_+_", "timestamp duration -> timestamp", lambda left, right: Timestamp(left.nanos + right.nanos))
define("_+_", "duration timestamp -> timestamp", lambda left, right: Timestamp(left.nanos + right.nanos))
define("_+_", "duration duration -> duration", lambda left, right: Duration(left.nanos + right.nanos))
define("_-_", "timestamp duration -> timestamp", lambda left, right: Timestamp(left.nanos - right.nanos))
define("_-_", "timestamp timestamp -> duration", lambda left, right: Duration(left.nanos - right.nanos))
define("_-_", "duration duration -> duration", lambda left, right: Duration(left.nanos - right.nanos))
define("-_", "duration -> duration", lambda duration: Duration(-duration.nanos))

for _getter in _CALENDAR_GETTERS:
    define(f".{_getter}", "timestamp -> int", partial(_calendar_field, _getter))
    define(f".{_getter}", "timestamp string -> int", partial(_calendar_field, _getter))

define(".getHours", "duration -> int", partial(_whole_units, _NANOS["h"]))
define(".getMinutes", "duration -> int", partial(_whole_units, _NANOS["m"]))
define(".getSeconds", "duration -> int", partial(_whole_units, BILLION))
define(".getMilliseconds", "duration -> int", _milliseconds_part)
