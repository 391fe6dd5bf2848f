"""The wording and remedies for operands whose types do not go together."""

from typing import NamedTuple

from promptjury.cel.syntax.tree import Node
from promptjury.cel.typecheck.shapes import Shapes, items_of, kinds
from promptjury.cel.values import NUMBERS


class Operand(NamedTuple):
    node: Node
    text: str
    shapes: Shapes
    is_contents: bool = False
    """Whether `shapes` describes the node's items, and not the node itself."""

    @property
    def kinds(self) -> set[str]:
        """Leaves out null, because nobody compares two fields to learn whether both are null."""
        return set(kinds(self.shapes)) - {"null"}

    @property
    def is_number(self) -> bool:
        return bool(self.kinds) and self.kinds <= set(NUMBERS)


def describe(shapes: Shapes) -> str:
    names = kinds(shapes)
    if "int" in names and "double" in names:
        names = ["number", *(name for name in names if name not in NUMBERS)]
    return " or ".join(names) or "any"


def contents(operand: Operand) -> Operand:
    return operand._replace(shapes=items_of(operand.shapes), is_contents=True)


def never_equal(left: Operand, right: Operand) -> bool:
    if not left.kinds or not right.kinds:
        return False
    both_may_be_numbers = not left.kinds.isdisjoint(NUMBERS) and not right.kinds.isdisjoint(NUMBERS)
    return left.kinds.isdisjoint(right.kinds) and not both_may_be_numbers


def hint_to_convert(left: Operand, right: Operand) -> str:
    """How to bring a string and another operand to one type, or nothing if no conversion would."""
    text, other = (left, right) if left.kinds == {"string"} else (right, left)
    if text.kinds != {"string"}:
        return ""
    if other.kinds in ({"timestamp"}, {"duration"}):
        return f"Convert the string: `{min(other.kinds)}({text.text})`."
    if not other.is_number and other.kinds != {"bool"}:
        return ""
    if not text.node.roots:
        return f"Drop the quotes in {text.text}, or convert the other side with `string(...)`."
    if text.is_contents:
        written = [f"`{text.text}.map(x, {kind}(x))`" for kind in sorted(other.kinds)]
    else:
        written = [f"`{kind}({text.text})`" for kind in sorted(other.kinds)]
    return f"Convert the string: {' or '.join(written)}."


def hint_for_mismatch(call: Node, operands: list[Operand]) -> str:
    """A hint for a call that no overload takes, or nothing."""
    first = operands[0]
    last = operands[-1]
    if call.name == ".contains" and first.kinds & {"list", "map"}:
        return f"Write `{last.text} in {first.text}`."
    if call.name == "_in_":
        return f"Write `{last.text}.contains({first.text})`." if "string" in last.kinds else ""
    if call.name.startswith("_") and call.name != "_[_]":
        if hint := hint_to_convert(first, last):
            return f"{hint} To join text, use `string(...)`." if call.name == "_+_" else hint
        if first.kinds == last.kinds == {"string"}:
            return f"Convert both strings: `double({first.text})` and `double({last.text})`."
    if call.name in (".contains", ".startsWith", ".endsWith", ".matches"):
        for operand in operands:
            if operand.is_number or operand.kinds == {"bool"}:
                return f"Convert it: `string({operand.text})`."
    return ""
