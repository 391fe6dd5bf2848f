"""Equality, which holds between any two values, and ordering, which holds within a type and among numbers."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from celpy.celtypes import BoolType

from promptjury.cel.budget import timed
from promptjury.cel.library.overloads import define, from_cel_python
from promptjury.cel.values import NUMBERS, keys, kind_of, look_up


def compare_numbers(relation: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    if isinstance(left, int) and isinstance(right, int):
        return relation(int(left), int(right))
    try:
        return relation(float(left), float(right))  # CEL rounds the integer, where Python would be exact.
    except OverflowError:
        return relation(left, right)


def equal(left: Any, right: Any) -> bool:
    """cel-python raises an error for `1 == 1.0`, and for any two values of different types."""
    kind = kind_of(left)
    other = kind_of(right)
    if kind in NUMBERS and other in NUMBERS:
        return compare_numbers(operator.eq, left, right)
    if kind != other:
        return False
    if kind == "list":
        return len(left) == len(right) and all(map(equal, timed(left), right))
    if kind == "map":
        if len(left) != len(right):
            return False
        return all(equal(look_up(left, key), look_up(right, key)) for key in timed(keys(left)))
    return bool(left == right)


define("_==_", "any any -> bool", equal)
define("_!=_", "any any -> bool", lambda left, right: not equal(left, right))
_not = from_cel_python("!_", bool)
define("!_", "bool -> bool", lambda value: _not(BoolType(value)))

for _name, _operator in {"_<_": operator.lt, "_<=_": operator.le, "_>_": operator.gt, "_>=_": operator.ge}.items():
    _relation = from_cel_python(_name, bool)
    define(_name, "int|uint|double int|uint|double -> bool", partial(compare_numbers, _operator))
    for _kind in ("bool", "string", "bytes", "timestamp", "duration"):
        define(_name, f"{_kind} {_kind} -> bool", _relation)
