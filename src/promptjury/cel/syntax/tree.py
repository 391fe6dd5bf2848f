"""The syntax tree: cel-python's, without the levels that only pass a child through."""

import re
from typing import Any

from lark import Token, Tree

from promptjury.cel.errors import ExpressionError
from promptjury.common.values import clip

MAX_NODES = 256
MAX_LEVELS = 32

_LINE_BREAK = re.compile(r"[\r\n]\s*")


class Node(Tree[Any]):
    """`data` names the evaluator's rule:

    literal       `value`                          function    `name` in the library (operands)
    ident         `name` of a binding              logic       `name` is && or || (operands)
    variable      `name` bound by a macro          expr        (condition, then, else)
    member_dot    field `name` (owner)             macro       `name`, with variable `value` (range, bodies)
    has           field `name` (owner)             list_lit, map_lit   (items), (key, value, ...)
    """

    children: list["Node"]  # type: ignore[assignment]
    parentheses = 0
    roots: frozenset[str] = frozenset()
    """The bindings that the value depends on."""
    path: tuple[str, ...] = ()
    """Set if the node is a chain of constant fields and indexes from a binding."""

    def __init__(
        self,
        rule: str,
        first: "Node | Token",
        last: "Node | Token",
        children: list[Any],
        name: str = "",
        value: Any = None,
    ) -> None:
        super().__init__(rule, children)
        self.name = name
        self.value = value
        self.start: int = first.start_pos or 0
        self.end: int = last.end_pos or 0
        # Unlike `start` and `end`, these include any parentheses. A Token has the same two names.
        self.start_pos: int = self.start
        self.end_pos: int = self.end
        self.offset: int = self.start
        """Where a message points: at the operator, field or function."""
        self.nodes: int = len(children) - 1 if rule == "logic" else 1
        self.levels = 0
        for child in children:
            self.nodes += child.nodes
            self.levels = max(self.levels, child.levels + 1)
            self.parentheses = max(self.parentheses, child.parentheses)
        self._check_limits()

    def at(self, token: Token) -> "Node":
        self.offset = token.start_pos or 0
        return self

    def parenthesized(self, opening: Token, closing: Token) -> "Node":
        self.start_pos = opening.start_pos or 0
        self.end_pos = closing.end_pos or 0
        self.parentheses += 1
        self._check_limits()
        return self

    def text(self, source: str) -> str:
        """The node as it was written, on one line."""
        return _LINE_BREAK.sub(" ", clip(source[self.start : self.end], 200))

    def is_call(self, *names: str) -> bool:
        return self.data == "function" and self.name in names

    def _check_limits(self) -> None:
        if self.nodes > MAX_NODES:
            hint = "Split it into several assertions, or move long lists into the case."
            raise ExpressionError(f"The expression has more than {MAX_NODES} nodes", hint, self.start)
        if max(self.levels, self.parentheses) > MAX_LEVELS:
            hint = "Split it into several assertions."
            raise ExpressionError(f"The expression has more than {MAX_LEVELS} levels of nesting", hint, self.start)
