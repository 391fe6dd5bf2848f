"""cel-python's interpreter, with rules that are lazy, bounded, and say where an error came from."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from celpy import evaluation

from promptjury.cel.budget import ITEM_BYTES, Budget, OverBudget, allocate, check_time, timed
from promptjury.cel.errors import Deferred, EvaluationError, EvaluationOverrun
from promptjury.cel.library import FUNCTIONS
from promptjury.cel.syntax.tree import Node
from promptjury.cel.values import TYPE_NAMES, keys, kind_of, look_up, show, stored_key, to_json
from promptjury.common.values import MISSING, clip

_ACTIVATION = evaluation.Activation(functions=FUNCTIONS)


class _OwnError(EvaluationError):
    """An error in the expression's own work, as opposed to one that a binding raised."""


class Evaluator(evaluation.Evaluator):
    """One evaluation, with a method for each rule of the tree.

    A CEL error travels as an EvaluationError until `&&`, `||`, `all` or `exists` absorbs it.
    """

    ast: Node

    def __init__(self, tree: Node, source: str, bindings: Mapping[str, Any]) -> None:
        super().__init__(tree, _ACTIVATION)
        self.source = source
        self.bindings = bindings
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

    def error_at(self, node: Node, reason: object) -> EvaluationError:
        return _OwnError(f"{node.text(self.source)}: {reason}", node.roots)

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
            raise self.error_at(node, "no such name") from None

    def member_dot(self, node: Any) -> Any:
        value = self._field(node)
        if value is MISSING:
            raise self.error_at(node, "no such field")
        return value

    def has(self, node: Node) -> bool:
        return self._field(node) is not MISSING

    def _field(self, node: Node) -> Any:
        owner = self.visit(node.children[0])
        kind = kind_of(owner)
        if kind != "map":
            raise self.error_at(node, f"{kind} has no fields")
        return look_up(owner, node.name)

    def function(self, node: Node) -> Any:
        return self.apply(node, [self.visit(child) for child in node.children])

    def apply(self, node: Node, arguments: list[Any]) -> Any:
        check_time()
        try:
            return self.activation.resolve_function(node.name)(*arguments)
        except ArithmeticError:
            raise self.error_at(node, "out of range") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise self.error_at(node, error) from None

    def list_lit(self, node: Node) -> list[Any]:
        allocate(len(node.children) * ITEM_BYTES)
        return [self.visit(child) for child in node.children]

    def map_lit(self, node: Node) -> dict[Any, Any]:
        parts = self.list_lit(node)
        entries = {}
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            kind = kind_of(key)
            if kind not in ("string", "bool", "int", "uint"):
                raise self.error_at(node, f"{kind} cannot be a key")
            if stored_key(key) in entries:
                raise self.error_at(node, f"the key {show(key)} is repeated")
            entries[stored_key(key)] = value
        return entries

    def truth(self, node: Node) -> bool:
        bytes_before = self.budget.bytes
        value = self.visit(node)
        if not isinstance(value, bool):
            raise self.error_at(node, f"expected bool, not {kind_of(value)}")
        self.budget.bytes = bytes_before  # Whatever was built on the way to a bool is freed.
        return value

    def expr(self, node: Any) -> Any:
        return self.visit(self.branch(node))

    def branch(self, conditional: Node) -> Node:
        condition, then, otherwise = conditional.children
        return then if self.truth(condition) else otherwise

    def logic(self, node: Node) -> bool:
        if node.name == "||":
            return self.first_with(True, node.children) is not None
        return self.first_with(False, node.children) is None

    def first_with(self, decisive: bool, operands: Iterable[Node]) -> Node | None:
        """The first operand whose value is `decisive`. An operand's error is raised only if there is none."""
        failure = None
        for operand in operands:
            try:
                if self.truth(operand) is decisive:
                    return operand
            except EvaluationError as error:
                # A binding that failed, such as a judge, might have made an `||` true, so its error comes first.
                binding_failed = not isinstance(error, _OwnError)
                if failure is None or (decisive and binding_failed and isinstance(failure, _OwnError)):
                    failure = error
        if failure:
            raise failure
        return None

    def macro(self, node: Node) -> Any:
        items = self.range_of(node)
        with self.macro_scope():
            conditions = self.conditions(node, items)
            if node.name == "all":
                return self.first_with(False, conditions) is None
            if node.name == "exists":
                return self.first_with(True, conditions) is not None
            if node.name == "exists_one":
                return sum(map(self.truth, conditions)) == 1
            allocate(len(items) * ITEM_BYTES)
            if node.name == "filter":
                return [self.variables[node.value] for condition in conditions if self.truth(condition)]
            transform = node.children[-1]
            if len(node.children) == 2:  # This `map` has no condition.
                return [self.visit(transform) for _ in conditions]
            return [self.visit(transform) for condition in conditions if self.truth(condition)]

    def range_of(self, macro: Node) -> Any:
        items = self.visit(macro.children[0])
        kind = kind_of(items)
        if kind not in ("list", "map"):
            raise self.error_at(macro.children[0], f"`{macro.name}` needs a list or map, not {kind}")
        return items

    @contextmanager
    def macro_scope(self) -> Iterator[None]:
        """A macro's variable hides an outer one of the same name only inside this block."""
        outer = self.variables
        self.variables = dict(outer)
        try:
            yield
        finally:
            self.variables = outer

    def conditions(self, macro: Node, items: Any) -> Iterator[Node]:
        """Sets the macro's variable to each item in turn, and yields the macro's condition each time."""
        for item in timed(keys(items) if isinstance(items, Mapping) else items):
            self.variables[macro.value] = item
            yield macro.children[1]
