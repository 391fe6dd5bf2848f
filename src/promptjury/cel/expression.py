"""A compiled expression. cel-python is slow to import, so everything that needs it is imported on first use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from promptjury.cel.outcomes import Schema, Typed

if TYPE_CHECKING:
    from promptjury.cel.syntax.tree import Node


@dataclass(frozen=True, slots=True)
class Program:
    source: str
    names: frozenset[str] = field(compare=False)
    """The bindings that it may read."""
    paths: frozenset[tuple[str, ...]] = field(compare=False)
    """The longest chains of constant fields and indexes from each, such as ("judge", "quality", "score")."""
    tree: "Node" = field(compare=False, repr=False)

    def evaluate(self, bindings: Mapping[str, Any]) -> Any:
        """The value as JSON, or an EvaluationError.

        Bindings, and mappings inside them, are read by `[key]` and only when evaluation reaches that key.
        Such a read may raise Deferred, which passes through, or EvaluationError, which acts as a CEL error.
        """
        from promptjury.cel.evaluator import Evaluator

        return Evaluator(self.tree, self.source, bindings).result()

    def explain(self, bindings: Mapping[str, Any]) -> str:
        """Why a boolean expression has its value, with the operands. It reads only what `evaluate` reads."""
        from promptjury.cel.explainer import Explainer

        return Explainer(self.tree, self.source, bindings).explanation()

    def denies(self, binding: str, *, negated: bool = False) -> bool:
        """Whether it holds by something not being so of the binding, as in `!output.contains(x)`."""
        pending = [(self.tree, negated)]
        while pending:
            node, negative = pending.pop()
            if negative and node.data == "ident" and node.name == binding:
                return True
            pending += [(child, negative != _inverts(node)) for child in node.children]
        return False


def _inverts(node: "Node") -> bool:
    """`!x`, `x == false`, and an `indexOf` that is to find nothing."""
    if not node.is_call("_==_", "_<_"):
        return node.is_call("!_")
    left, right = node.children
    not_found = right.value == (0 if node.is_call("_<_") else -1)
    return right.value is False or (left.is_call(".indexOf", ".lastIndexOf") and not_found)


@lru_cache(maxsize=4096)
def compile_expression(source: str) -> Program:
    """Raises ExpressionError for bad syntax, an unknown function, a bad pattern or too large an expression."""
    from promptjury.cel.syntax.names import resolve
    from promptjury.cel.syntax.parser import parse

    tree = parse(source)
    paths = resolve(tree)
    return Program(source, tree.roots, paths, tree)


def check_types(expression: Program, scope: Mapping[str, Schema]) -> Typed:
    """Check an expression against the schema of each name that is in scope."""
    from promptjury.cel.typecheck.checker import Checker

    return Checker(expression, scope).check()
