"""The one table of operators and functions, which the parser, the type checker and the evaluator all read."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

from celpy.evaluation import base_functions

from promptjury.cel.values import KINDS, kind_of


class Overload(NamedTuple):
    result: str
    """The type of the result: `any`, kinds joined by `|`, or `list:KIND`."""
    run: Callable[..., Any]
    """Raises ValueError where CEL has an error."""


class Function:
    """It is named as in cel-python, such as `_+_` or `size`.

    A method's name starts with a dot, and its receiver is its first argument.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.overloads: dict[tuple[str, ...], Overload] = {}
        self.arities: set[int] = set()

    def __call__(self, *arguments: Any) -> Any:
        kinds = tuple(map(kind_of, arguments))
        if kinds not in self.overloads:
            raise ValueError(self.describe_mismatch(kinds))
        return self.overloads[kinds].run(*arguments)

    def describe_mismatch(self, kinds: tuple[str, ...]) -> str:
        symbol = self.name.strip("._")
        if symbol in ("<", "<=", ">", ">=", "==", "!="):
            return f"cannot compare {kinds[0]} with {kinds[1]}"
        if symbol == "[_]":
            return f"cannot index {kinds[0]} with {kinds[1]}"
        if self.name.startswith("."):
            return f"{kinds[0]} has no method {symbol}({', '.join(kinds[1:])})"
        return f"cannot apply `{symbol}` to {' and '.join(kinds)}"


FUNCTIONS: dict[str, Function] = {}


def define(names: str, signature: str, run: Callable[..., Any]) -> None:
    """Add overloads under each name. A signature reads like `string int|uint any -> bool`."""
    *parameters, _, result = signature.split()
    choices = [KINDS if parameter == "any" else parameter.split("|") for parameter in parameters]
    for name in names.split():
        function = FUNCTIONS.setdefault(name, Function(name))
        function.overloads.update(dict.fromkeys(product(*choices), Overload(result, run)))
        function.arities.add(len(parameters))


def from_cel_python(name: str, result_type: type) -> Callable[..., Any]:
    """cel-python's own function of this name, with its result turned into a plain Python value."""
    function = base_functions[name]
    return lambda *arguments: result_type(function(*arguments))
