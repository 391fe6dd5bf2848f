"""Says why a boolean expression has its value. It takes the same route as the evaluation, so it reads nothing new."""

from typing import Any

from promptjury.cel.budget import OverBudget
from promptjury.cel.errors import EvaluationError
from promptjury.cel.evaluator import Evaluator
from promptjury.cel.syntax.tree import Node
from promptjury.cel.values import show
from promptjury.common.values import count, shared_start

_RELATIONS = {  # Each has the words for when it is false, then the words for when it is true.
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
        left, right = [self.visit(operand) for operand in node.children]
        when_false, when_true = _RELATIONS[node.name]
        relation = when_true if self.apply(node, [left, right]) else when_false
        fact = f"{show(left)} {relation} {show(right)}"
        for operand in node.children:
            if operand.is_call("size", ".size"):
                measured = operand.children[0]
                fact += f", where {measured.text(self.source)} is {show(self.visit(measured))}"
        if node.is_call("_==_"):
            fact += _hidden_difference(left, right)
        return fact

    def _quantifier(self, node: Node) -> str:
        items = self.range_of(node)
        with self.macro_scope():
            conditions = self.conditions(node, items)
            if node.name == "exists_one":
                holding = sum(map(self.truth, conditions))
                return f"holds for {count(holding, 'item')} of {show(items)}"
            is_exists = node.name == "exists"
            decider = self.first_with(is_exists, conditions)
            if decider is None:
                return f"holds for {'no' if is_exists else 'every'} item of {show(items)}"
            item = f"{node.value} = {show(self.variables[node.value])}"
            return f"{'holds' if is_exists else 'fails'} for {item} ({self._why(decider)})"


def _hidden_difference(left: Any, right: Any) -> str:
    """Two long strings may look the same once they are clipped."""
    if not (isinstance(left, str) and isinstance(right, str)) or left == right or show(left) != show(right):
        return ""
    at = shared_start(left, right)
    return f"; from position {at}, {show(left[at:])} != {show(right[at:])}"
