"""Says why a boolean expression has its value. It walks the way that evaluation went, so it reads nothing new."""

from os.path import commonprefix
from typing import Any

from promptjury.cel.budget import OverBudget
from promptjury.cel.evaluator import Evaluator
from promptjury.cel.outcomes import EvaluationError
from promptjury.cel.syntax.tree import Node
from promptjury.cel.values import show
from promptjury.common.values import count

_RELATIONS = {  # what to say when it is false, and when it is true
    "_==_": ("!=", "=="),
    "_!=_": ("==", "!="),
    "_<_": (">=", "<"),
    "_<=_": (">", "<="),
    "_>_": ("<=", ">"),
    "_>=_": ("<", ">="),
    "_in_": ("is not in", "is in"),
    ".contains": ("does not contain", "contains"),
    ".startsWith": ("does not start with", "starts with"),
    ".endsWith": ("does not end with", "ends with"),
    ".matches": ("does not match", "matches"),
    "matches": ("does not match", "matches"),
}


class Explainer(Evaluator):
    def explanation(self) -> str:
        try:
            with self.budget:
                return self._why(self.ast)
        except EvaluationError as error:
            return str(error)
        except (OverBudget, RecursionError):
            return f"{self.ast.text(self.source)}: too much work to explain"

    def _why(self, node: Node) -> str:
        if node.data == "expr":
            branch = self.branch(node)
            return self._why(branch if branch.roots else node.children[0])
        if node.data == "logic":
            decider = self.first_with(node.name == "||", node.children)
            return "; ".join(map(self._why, [decider] if decider else node.children))
        return f"{node.text(self.source)}: {self._fact(node)}"

    def _fact(self, node: Node) -> str:
        if node.is_call("!_"):
            operand = node.children[0]
            if operand.data in ("logic", "expr"):
                return self._why(operand)
            if operand.data in ("has", "macro") or operand.is_call(*_RELATIONS):
                return self._fact(operand)
            return f"{operand.text(self.source)} is {show(self.visit(operand))}"
        if node.is_call(*_RELATIONS):
            return self._relation(node)
        if node.data == "macro" and node.name not in ("map", "filter"):
            return self._quantifier(node)
        if node.data == "has":
            return f"{show(node.name)} is {'present' if self.has(node) else 'missing'}"
        return show(self.visit(node))

    def _relation(self, node: Node) -> str:
        left, right = values = [self.visit(operand) for operand in node.children]
        fact = f"{show(left)} {_RELATIONS[node.name][self.apply(node, values)]} {show(right)}"
        for operand in node.children:
            if operand.is_call("size", ".size"):
                measured = operand.children[0]
                fact += f", where {measured.text(self.source)} is {show(self.visit(measured))}"
        return fact + _hidden_difference(left, right) if node.is_call("_==_") else fact

    def _quantifier(self, node: Node) -> str:
        outer, items = self.variables, self.range_of(node)
        try:
            if node.name == "exists_one":
                return f"holds for {count(sum(map(self.truth, self.each(node, items))), 'item')} of {show(items)}"
            exists = node.name == "exists"
            if body := self.first_with(exists, self.each(node, items)):
                item = f"{node.value} = {show(self.variables[node.value])}"
                return f"{'holds' if exists else 'fails'} for {item} ({self._why(body)})"
            return f"holds for {'no' if exists else 'every'} item of {show(items)}"
        finally:
            self.variables = outer


def _hidden_difference(left: Any, right: Any) -> str:
    """Two long strings may look the same once they are clipped."""
    if not (isinstance(left, str) and isinstance(right, str)) or left == right or show(left) != show(right):
        return ""
    at = len(commonprefix([left, right]))  # noqa: RUF071
    return f"; from position {at}, {show(left[at:])} != {show(right[at:])}"
