"""Arithmetic. cel-python's integer types check for overflow; doubles follow IEEE 754, and a mix gives a double."""

import math
import operator
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from functools import partial
from typing import Any

from celpy.celtypes import IntType, UintType
from celpy.evaluation import base_functions

from promptjury.cel.library.overloads import define
from promptjury.cel.values import NUMBERS, kind_of


def _on_integers(operation: Callable[..., Any], *operands: int) -> int:
    try:
        if isinstance(operands[0], UintType):
            return UintType(operation(*operands))
        return int(IntType(operation(*map(IntType, operands))))
    except ZeroDivisionError:
        raise ValueError("division by zero") from None
    except ValueError:
        raise ValueError("integer overflow") from None


def _on_doubles(operation: Callable[..., Any], *operands: Any) -> Any:
    return operation(*map(float, operands))


def _divide(left: float, right: float) -> float:
    """cel-python gives positive infinity for any division by zero, even for `-1.0 / 0.0`."""
    if right == 0:
        return left * math.copysign(math.inf, right)
    return left / right


def _rounded(mode: str, number: float) -> float:
    return float(Decimal(number).to_integral_value(mode))


def _extreme(choose: Callable[..., Any], *numbers: Any) -> Any:
    if not numbers or any(kind_of(number) not in NUMBERS or math.isnan(number) for number in numbers):
        raise ValueError("expected one or more numbers")
    return choose(numbers)


def _extreme_of_list(choose: Callable[..., Any], numbers: list[Any]) -> Any:
    return _extreme(choose, *numbers)


for _name in ("_+_", "_-_", "_*_", "_/_", "_%_"):
    for _kind in ("int", "uint"):
        define(_name, f"{_kind} {_kind} -> {_kind}", partial(_on_integers, base_functions[_name]))

for _name in ("_+_", "_-_", "_*_", "_/_"):
    _operation = _divide if _name == "_/_" else base_functions[_name]
    define(_name, "double int|uint|double -> double", partial(_on_doubles, _operation))
    define(_name, "int|uint double -> double", partial(_on_doubles, _operation))

for _kind, _checked in (("int", _on_integers), ("double", _on_doubles)):
    define("-_", f"{_kind} -> {_kind}", partial(_checked, base_functions["-_"]))
    define("math.abs", f"{_kind} -> {_kind}", partial(_checked, operator.abs))

for _name, _mode in {"math.ceil": ROUND_CEILING, "math.floor": ROUND_FLOOR, "math.round": ROUND_HALF_UP}.items():
    define(_name, "int|uint|double -> double", partial(_on_doubles, partial(_rounded, _mode)))

for _name, _choose in {"math.least": min, "math.greatest": max}.items():
    define(_name, "int|uint|double int|uint|double -> int|double", partial(_extreme, _choose))
    define(_name, "list -> int|double", partial(_extreme_of_list, _choose))
