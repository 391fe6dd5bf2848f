"""cel-python's interpreter, with rules that are lazy, bounded, and say where an error came from."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from celpy import evaluation

from promptjury.cel.budget import ITEM_BYTES, Budget, OverBudget, allocate, metered, tick
from promptjury.cel.library import FUNCTIONS
from promptjury.cel.outcomes import Deferred, EvaluationError, EvaluationOverrun
from promptjury.cel.syntax.tree import Node
from promptjury.cel.values import TYPE_NAMES, keys, kind_of, look_up, show, stored_key, to_json
from promptjury.common.values import MISSING, clip

_ACTIVATION = evaluation.Activation(functions=FUNCTIONS)


class _Fault(EvaluationError):
    """An error in the expression's own work, as opposed to one that a binding raised."""


class Evaluator(evaluation.Evaluator):
    """One evaluation. A CEL error travels as an EvaluationError, until `&&`, `||`, `all` or `exists` absorbs it."""

    ast: Node

    def __init__(self, tree: Node, source: str, bindings: Mapping[str, Any]) -> None:
        super().__init__(tree, _ACTIVATION)
        self.source, self.bindings = source, bindings
        self.variables: dict[str, Any] = {}
        self.budget = Budget()

    def result(self) -> Any:
        try:
            with self.budget:
                return to_json(self.visit(self.ast))
        except (Deferred, EvaluationError):
            raise
        except RecursionError:
            reason = "a value is nested too deeply"
        except OverBudget as error:
            raise EvaluationOverrun(f"{self.ast.text(self.source)}: {error}") from None
        except Exception as error:
            reason = clip(str(error) or type(error).__name__, 200)
        raise EvaluationError(f"{self.ast.text(self.source)}: {reason}")

    def visit(self, tree: Any) -> Any:
        return getattr(self, tree.data)(tree)

    def fault(self, node: Node, reason: object) -> EvaluationError:
        return _Fault(f"{node.text(self.source)}: {reason}", node.roots)

    def literal(self, node: Any) -> Any:
        return node.value

    def variable(self, node: Node) -> Any:
        return self.variables[node.name]

    def ident(self, node: Node) -> Any:
        try:
            return self.bindings[node.name]
        except KeyError:
            if node.name in TYPE_NAMES:
                return TYPE_NAMES[node.name]
            raise self.fault(node, "no such name") from None

    def member_dot(self, node: Any) -> Any:
        if (value := self._field(node)) is MISSING:
            raise self.fault(node, "no such field")
        return value

    def has(self, node: Node) -> bool:
        return self._field(node) is not MISSING

    def _field(self, node: Node) -> Any:
        owner = self.visit(node.children[0])
        if (kind := kind_of(owner)) != "map":
            raise self.fault(node, f"{kind} has no fields")
        return look_up(owner, node.name)

    def function(self, node: Node) -> Any:
        return self.apply(node, [self.visit(child) for child in node.children])

    def apply(self, node: Node, arguments: list[Any]) -> Any:
        tick()
        try:  # not through `function_eval`, whose `typing.cast` takes longer than most functions do
            return self.activation.resolve_function(node.name)(*arguments)
        except ArithmeticError:
            raise self.fault(node, "out of range") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise self.fault(node, error) from None

    def list_lit(self, node: Node) -> list[Any]:
        allocate(len(node.children) * ITEM_BYTES)
        return [self.visit(child) for child in node.children]

    def map_lit(self, node: Node) -> dict[Any, Any]:
        parts, entries = self.list_lit(node), {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            if (kind := kind_of(key)) not in ("string", "bool", "int", "uint"):
                raise self.fault(node, f"{kind} cannot be a key")
            if stored_key(key) in entries:
                raise self.fault(node, f"the key {show(key)} is repeated")
            entries[stored_key(key)] = value
        return entries

    def truth(self, node: Node) -> bool:
        room = self.budget.bytes
        value = self.visit(node)
        if not isinstance(value, bool):
            raise self.fault(node, f"expected bool, not {kind_of(value)}")
        self.budget.bytes = room  # a bool keeps nothing that was built on the way to it
        return value

    def expr(self, node: Any) -> Any:
        return self.visit(self.branch(node))

    def branch(self, conditional: Node) -> Node:
        condition, then, otherwise = conditional.children
        return then if self.truth(condition) else otherwise

    def logic(self, node: Node) -> bool:
        decisive = node.name == "||"
        return decisive if self.first_with(decisive, node.children) else not decisive

    def first_with(self, decisive: bool, operands: Iterable[Node]) -> Node | None:
        """The first operand with the value that settles the whole. Errors count only if there is none."""
        failure = None
        for operand in operands:
            try:
                if self.truth(operand) is decisive:
                    return operand
            except EvaluationError as error:
                # A binding that failed, such as a judge, might have made an `||` true: it takes the blame.
                if failure is None or (decisive and isinstance(failure, _Fault) and not isinstance(error, _Fault)):
                    failure = error
        if failure:
            raise failure
        return None

    def macro(self, node: Node) -> Any:
        outer, items, body = self.variables, self.range_of(node), node.children[1]
        try:
            if node.name in ("all", "exists"):
                decisive = node.name == "exists"
                return decisive if self.first_with(decisive, self.each(node, items)) else not decisive
            if node.name == "exists_one":
                return sum(map(self.truth, self.each(node, items))) == 1
            allocate(len(items) * ITEM_BYTES)
            if node.name == "filter":
                return [self.variables[node.value] for _ in self.each(node, items) if self.truth(body)]
            result = node.children[-1]
            return [self.visit(result) for _ in self.each(node, items) if result is body or self.truth(body)]
        finally:
            self.variables = outer

    def range_of(self, macro: Node) -> Any:
        items = self.visit(macro.children[0])
        if (kind := kind_of(items)) not in ("list", "map"):
            raise self.fault(macro.children[0], f"`{macro.name}` needs a list or map, not {kind}")
        return items

    def each(self, macro: Node, items: Any) -> Iterator[Node]:
        """The macro's condition, once for each item, with the variable set to it. The caller restores `variables`."""
        self.variables = variables = dict(self.variables)
        for variables[macro.value] in metered(keys(items) if isinstance(items, Mapping) else items):
            yield macro.children[1]
