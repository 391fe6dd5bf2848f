"""Equality, which holds between any two values, and ordering, which holds within a type and among numbers."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from promptjury.cel.budget import metered
from promptjury.cel.library.overloads import define
from promptjury.cel.values import NUMBERS, keys, kind_of, look_up


def compare_numbers(relation: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    if isinstance(left, int) and isinstance(right, int):
        return relation(int(left), int(right))
    try:
        return relation(float(left), float(right))  # CEL rounds the integer, where Python would be exact
    except OverflowError:
        return relation(left, right)


def equal(left: Any, right: Any) -> bool:
    kind, other = kind_of(left), kind_of(right)
    if kind in NUMBERS and other in NUMBERS:
        return compare_numbers(operator.eq, left, right)
    if kind != other:
        return False
    if kind == "list":
        return len(left) == len(right) and all(map(equal, metered(left), right))
    if kind == "map":
        pairs = ((look_up(left, key), look_up(right, key)) for key in metered(keys(left)))
        return len(left) == len(right) and all(equal(*pair) for pair in pairs)
    return bool(left == right)


define("_==_", "any any -> bool", equal)
define("_!=_", "any any -> bool", lambda left, right: not equal(left, right))
define("!_", "bool -> bool", operator.not_)

for _name, _relation in {"_<_": operator.lt, "_<=_": operator.le, "_>_": operator.gt, "_>=_": operator.ge}.items():
    define(_name, "int|uint|double int|uint|double -> bool", partial(compare_numbers, _relation))
    for _kind in ("bool", "string", "bytes", "timestamp", "duration"):
        define(_name, f"{_kind} {_kind} -> bool", _relation)
