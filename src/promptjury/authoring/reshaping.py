"""`import --where` and `--map`: choosing rows of any shape, and making cases of them."""

from collections.abc import Sequence
from typing import Any

from promptjury.cel import EvaluationError, Program, compile_expression
from promptjury.common.problems import Problem
from promptjury.common.values import quote
from promptjury.syntax.nodes import Node

_WHOLE_ROW = ("row", "case")
"""An expression reads a row's fields by their own names, or under either of these."""


class Reshaping:
    def __init__(self, mappings: Sequence[str], where: str | None, select: str | None) -> None:
        self.select = select
        """The dotted path of the rows inside a JSON or YAML file."""
        self._where = _compiled("--where", where) if where is not None else None
        self._fields: dict[str, Program] = {}
        for mapping in mappings:
            self._add_field(mapping)

    def _add_field(self, mapping: str) -> None:
        name, equals_sign, expression = mapping.partition("=")
        name = name.strip()
        if not equals_sign or not all(name.split(".")):
            hint = "Write FIELD=CEL, as in --map question=request.text."
            raise Problem(f"`--map {mapping}` needs a field, an `=` and an expression", hint)
        for other in self._fields:
            if f"{name}.".startswith(f"{other}.") or other.startswith(f"{name}."):
                raise Problem(f"`--map` fills `{min(name, other)}` twice", "Keep one of the two.")
        self._fields[name] = _compiled(f"--map {name}", expression)

    @property
    def is_asked_for(self) -> bool:
        return bool(self._where or self._fields)

    @property
    def columns(self) -> set[str]:
        """The fields that the expressions read, by which a table's header is found."""
        names: set[str] = set()
        for program in filter(None, [self._where, *self._fields.values()]):
            for path in program.paths:
                steps = path[1:] if path[0] in _WHOLE_ROW else path
                names.update(map(str, steps[:1]))
        return names

    def keeps(self, row: Node) -> bool:
        if not self._where:
            return True
        keep = _evaluated("--where", self._where, row)
        if not isinstance(keep, bool):
            hint = "Write a condition, as in --where 'rating < 3'."
            raise Problem(f"`--where` gives {quote(keep)}, and must give true or false", hint)
        return keep

    def apply(self, row: Node) -> Node:
        """With any `--map`, the case has only the mapped fields. A dotted name fills a field inside another."""
        if not self._fields:
            return row
        case: dict[str, Any] = {}
        for name, program in self._fields.items():
            *outer_names, own_name = name.split(".")
            holder = case
            for outer in outer_names:
                holder = holder.setdefault(outer, {})
            holder[own_name] = _evaluated(f"--map {name}", program, row)
        return Node(case, row.source)


def _compiled(flag: str, expression: str) -> Program:
    try:
        return compile_expression(expression)
    except Problem as problem:
        raise Problem(f"`{flag}` is not valid CEL: {problem.message}", problem.hint) from None


def _evaluated(flag: str, program: Program, row: Node) -> Any:
    fields = row.value if isinstance(row.value, dict) else {}
    try:
        return program.evaluate(fields | dict.fromkeys(_WHOLE_ROW, row.value))
    except EvaluationError as error:
        hint = "If only some rows have a field, choose them with --where 'has(row.FIELD)'."
        raise Problem(f"`{flag}` fails on this row: {error}", hint) from None
