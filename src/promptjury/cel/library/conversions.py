"""Conversions between types. cel-python's accept too much, such as `int(" 1_0 ")` and `double("1e999")`."""

import math
import re
from typing import Any

from celpy.celtypes import IntType, UintType

from promptjury.cel.budget import allocate
from promptjury.cel.json_text import read_json
from promptjury.cel.library.overloads import define
from promptjury.cel.values import TYPE_OF_KIND, kind_of, show
from promptjury.common.values import well_formed

_INTEGER = re.compile(r"[+-]?[0-9]+")
_DECIMAL = re.compile(r"[+-]?([0-9]++\.?[0-9]*+|\.[0-9]+)([eE][+-]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[+-]?inf(inity)?|nan", re.IGNORECASE | re.ASCII)
_BOOLS = {
    **dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False),
}


def cannot_convert(value: Any, kind: str) -> ValueError:
    return ValueError(f"cannot convert {show(value)} to {kind}")


def _integer(value: Any, kind: str) -> int:
    if isinstance(value, str) and not _INTEGER.fullmatch(value):
        raise cannot_convert(value, kind)
    if kind_of(value) == "double":
        # The double -2**63 may stand for a smaller number that was rounded to it.
        is_large_enough = value > -(2.0**63) if kind == "int" else value >= 0
        if not is_large_enough:
            raise cannot_convert(value, kind)
    try:
        return int(IntType(int(value))) if kind == "int" else UintType(int(value))
    except (ValueError, OverflowError):
        raise cannot_convert(value, kind) from None


def _double(text: str) -> float:
    if _NOT_FINITE.fullmatch(text) or (_DECIMAL.fullmatch(text) and math.isfinite(float(text))):
        return float(text)
    raise cannot_convert(text, "double")


def _bool(text: str) -> bool:
    if text not in _BOOLS:
        raise cannot_convert(text, "bool")
    return _BOOLS[text]


def _double_text(number: float) -> str:
    return repr(float(number)).removesuffix(".0").replace("inf", "Infinity").replace("nan", "NaN")


def _decoded(data: bytes) -> str:
    allocate(len(data))
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise ValueError("the bytes are not UTF-8") from None


def encoded(text: str) -> bytes:
    return well_formed(text).encode()


def _bytes(text: str) -> bytes:
    allocate(len(text))
    return encoded(text)


def _json(text: str) -> Any:
    allocate(len(text))
    try:
        return read_json(text)
    except ValueError as error:
        raise ValueError(f"{show(text)} is not JSON: {error}") from None


define("json", "string -> any", _json)
define("json", "null|bool|int|double|list|map -> any", lambda parsed: parsed)
define("dyn", "any -> any", lambda value: value)
define("type", "any -> type", lambda value: TYPE_OF_KIND[kind_of(value)])
define("int", "int|uint|double|string -> int", lambda value: _integer(value, "int"))
define("uint", "int|uint|double|string -> uint", lambda value: _integer(value, "uint"))
define("double", "int|uint|double -> double", float)
define("double", "string -> double", _double)
define("bool", "bool -> bool", bool)
define("bool", "string -> bool", _bool)
define("bytes", "bytes -> bytes", bytes)
define("bytes", "string -> bytes", _bytes)
define("string", "string|int|uint|timestamp|duration -> string", str)
define("string", "bool -> string", lambda value: str(value).lower())
define("string", "double -> string", _double_text)
define("string", "bytes -> string", _decoded)
