"""Works out the shapes of each part of an expression. An issue is certain only if no possible shape would work."""

import re
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from itertools import product

from promptjury.cel.errors import EvaluationError
from promptjury.cel.library import FUNCTIONS
from promptjury.cel.program import Program
from promptjury.cel.syntax.tree import Node
from promptjury.cel.typecheck import shapes as known
from promptjury.cel.typecheck.mismatches import (
    Operand,
    contents,
    describe,
    hint_for_mismatch,
    hint_to_convert,
    never_equal,
)
from promptjury.cel.typecheck.results import Schema, Typed, TypeIssue
from promptjury.cel.typecheck.shapes import JSON_TYPES, UNKNOWN, Constraint, Shape, Shapes, items_of, kinds, only, union
from promptjury.cel.values import KINDS, TYPE_NAMES, kind_of
from promptjury.common.problems import suggest

_BOOL = (Shape("bool"),)
_PLACEHOLDER = re.compile(r"\{\{ *([A-Za-z_][\w.]*) *\}\}")


class Checker:
    """Has a method for each rule of the tree, which returns the shapes of the node's value."""

    def __init__(self, expression: Program, scope: Mapping[str, Schema]) -> None:
        self._expression = expression
        self._scope = scope
        self._variables: dict[str, Shapes] = {}
        self._issues: list[TypeIssue] = []
        self._tested_fields: set[tuple[str, str]] = set()
        self._tested_types: set[str] = set()

    def check(self) -> Typed:
        self._note_tests(self._expression.tree)
        result = kinds(self._shapes(self._expression.tree))
        if self._issues and not self._expression.names:
            with suppress(EvaluationError):  # A constant expression that evaluates is right, whatever its types.
                self._expression.evaluate({})
                self._issues.clear()
        types = frozenset(map(_json_type, result))
        may_be_anything = len(types) == len(JSON_TYPES)
        return Typed(frozenset() if may_be_anything else types, self._issues)

    def _note_tests(self, node: Node) -> None:
        """An expression that asks whether a field exists, or what type it has, is ready for either answer."""
        if node.data == "has":
            self._tested_fields.add((self._text(node.children[0]), node.name))
        elif node.is_call("_in_") and node.children[0].data == "literal":
            self._tested_fields.add((self._text(node.children[1]), node.children[0].value))
        elif node.is_call("type"):
            self._tested_types.add(self._text(node.children[0]))
        for child in node.children:
            self._note_tests(child)

    def _text(self, node: Node) -> str:
        return node.text(self._expression.source)

    def _shapes(self, node: Node) -> Shapes:
        shapes: Shapes = getattr(self, f"_{node.data}")(node)
        if self._tested_types and self._text(node) in self._tested_types:
            return UNKNOWN
        return shapes

    def _report(self, node: Node, message: str, hint: str, certain: bool = True, path: tuple[str, ...] = ()) -> None:
        self._issues.append(TypeIssue(message, hint, node.offset, certain, path))

    def _literal(self, node: Node) -> Shapes:
        placeholder = _PLACEHOLDER.fullmatch(node.value) if isinstance(node.value, str) else None
        if placeholder:
            hint = f"For its value, write `{placeholder[1]}` without quotes or braces."
            self._report(
                node, f"{self._text(node)} is plain text: an expression is not a template", hint, certain=False
            )
        return (Shape(kind_of(node.value)),)

    def _variable(self, node: Node) -> Shapes:
        return self._variables[node.name]

    def _ident(self, node: Node) -> Shapes:
        if node.name in self._scope:
            return known.shapes_of(Constraint(self._scope[node.name]))
        if node.name in TYPE_NAMES:
            return (Shape("type"),)
        hint = suggest(node.name, [*self._scope, *self._variables])
        self._report(node, f"`{node.name}` is not in scope", hint, path=node.path)
        return UNKNOWN

    def _has(self, node: Node) -> Shapes:
        self._member_dot(node)
        return _BOOL

    def _member_dot(self, node: Node) -> Shapes:
        owner = self._shapes(node.children[0])
        objects = only("map", owner)
        if owner and not objects:
            self._no_fields(node, owner)
        fields = [known.field(each, node.name) for each in objects]
        found = [shapes for shapes in fields if shapes is not None]
        if objects and not found:
            self._unknown_field(node, objects)
        return union(found)

    def _no_fields(self, node: Node, owner: Shapes) -> None:
        text = self._text(node.children[0])
        if node.name in ("length", "size", "len"):
            hint = f"Write `{text}.size()`."
        elif only("list", owner):
            hint = f"Pick an item, as in `{text}[0]`, or test them all with `{text}.all(x, ...)`."
        elif node.children[0].path == ("output",) or node.path[:-2] == ("judge",):
            hint = "Declare an output schema for the prompt, so that its reply is read as JSON."
        else:
            hint = "Drop the field, or make the value an object in its schema."
        self._report(node, f"`{text}` has type {describe(owner)}, so it has no field `{node.name}`", hint)

    def _unknown_field(self, node: Node, objects: Shapes) -> None:
        owner = self._text(node.children[0])
        names = [name for each in objects for name in known.declared(each)]
        is_typo = bool(get_close_matches(node.name.casefold(), [name.casefold() for name in names], cutoff=0.75))
        if is_typo or (owner, node.name) not in self._tested_fields:
            hint = suggest(node.name, names) or "It has no fields."
            certain = is_typo or all(map(known.is_closed, objects))
            self._report(node, f"`{owner}` has no field `{node.name}`", hint, certain, node.path)

    def _list_lit(self, node: Node) -> Shapes:
        return (Shape("list", items=union(map(self._shapes, node.children))),)

    def _map_lit(self, node: Node) -> Shapes:
        self._list_lit(node)
        return (Shape("map"),)

    def _condition(self, node: Node) -> None:
        shapes = self._shapes(node)
        if shapes and not only("bool", shapes):
            text = self._text(node)
            is_text = kinds(shapes) == ["string"]
            hint = f'Write `bool({text})` or `{text} != ""`.' if is_text else "Compare it with a value."
            self._report(node, f"`{text}` has type {describe(shapes)}, where a bool is needed", hint)

    def _logic(self, node: Node) -> Shapes:
        for operand in node.children:
            self._condition(operand)
        return _BOOL

    def _expr(self, node: Node) -> Shapes:
        self._condition(node.children[0])
        return union(map(self._shapes, node.children[1:]))

    def _macro(self, node: Node) -> Shapes:
        source, *bodies = node.children
        shapes = self._shapes(source)
        outer = self._variables
        if shapes and not only("list", shapes) + only("map", shapes):
            message = f"`{node.name}` needs a list or map, but `{self._text(source)}` has type {describe(shapes)}"
            self._report(node, message, "Make it a list in its schema, or `split` a string.")
        items = items_of(shapes)
        self._variables = {**outer, node.value: items}
        if node.name != "map" or len(bodies) == 2:
            self._condition(bodies[0])
        if node.name == "map":
            items = self._shapes(bodies[-1])
        self._variables = outer
        return (Shape("list", items=items),) if node.name in ("map", "filter") else _BOOL

    def _function(self, node: Node) -> Shapes:
        operands = [Operand(child, self._text(child), self._shapes(child)) for child in node.children]
        if node.is_call("_==_", "_!=_"):
            self._equality(node, *operands)
            return _BOOL
        function = FUNCTIONS[node.name]
        signatures = product(*(kinds(operand.shapes) or KINDS for operand in operands))
        results = {function.overloads[each].result for each in signatures if each in function.overloads}
        if not results:
            mismatch = function.describe_mismatch(tuple(describe(operand.shapes) for operand in operands))
            hint = hint_for_mismatch(node, operands) or "Convert an operand, or correct its schema."
            self._report(node, f"`{self._text(node)}`: {mismatch}", hint)
        elif node.is_call("_in_"):
            self._equality(node, operands[0], contents(operands[1]))
        elif node.is_call("_/_") and "int" in results:
            self._division(node, operands)
        elif node.is_call("_[_]") and operands[0].kinds == {"list"}:
            return items_of(operands[0].shapes)
        return union(map(_result, sorted(results)))

    def _equality(self, node: Node, left: Operand, right: Operand) -> None:
        if left.kinds == right.kinds == {"list"} and not right.is_contents:
            left = contents(left)
            right = contents(right)
        if never_equal(left, right):
            hint = hint_to_convert(left, right) or "Compare values of one type, or correct the schema."
            self._report(node, f"Types differ, so {_named(left)} and {_named(right)} are never equal", hint)

    def _division(self, node: Node, operands: list[Operand]) -> None:
        """Warns of a division of data, unless `int(...)` shows that it is meant to truncate."""
        if any(each.node.roots and not each.node.is_call("int") for each in operands):
            left, right = operands
            hint = f"Write `double({left.text})` for a ratio, or put `int(...)` around both sides to truncate."
            certain = all(each.node.roots and each.is_number for each in (left, right))
            self._report(node, f"`{self._text(node)}` truncates when both sides are integers", hint, certain)


def _json_type(kind: str) -> str:
    """Bytes, times and types become strings in JSON."""
    return "integer" if kind == "uint" else JSON_TYPES.get(kind, "string")


def _named(operand: Operand) -> str:
    name = f"`{operand.text}` ({describe(operand.shapes)})"
    return f"the items of {name}" if operand.is_contents else name


def _result(declared: str) -> Shapes:
    if declared.startswith("list:"):
        return (Shape("list", items=_result(declared.removeprefix("list:"))),)
    return UNKNOWN if declared == "any" else tuple(map(Shape, declared.split("|")))
