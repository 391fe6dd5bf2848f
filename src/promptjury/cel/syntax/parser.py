"""Parses with cel-python's grammar, corrected in a few places, and builds the tree."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from lark import Lark, Token, Transformer, Tree, v_args
from lark.exceptions import UnexpectedInput

from promptjury.cel.errors import ExpressionError
from promptjury.cel.library import FUNCTIONS
from promptjury.cel.syntax.hints import syntax_error
from promptjury.cel.syntax.literals import read_literal
from promptjury.cel.syntax.tree import Node

# As shipped, it reads `a index` as `a in dex`, backtracks without end over an open string, misreads r"\",
# and lacks `quoted` fields and trailing commas.
_CORRECTIONS = r"""
%override literal: UINT_LIT | FLOAT_LIT | INT_LIT | STRING_LIT
%override relation_in: relation /in\b/
%override exprlist: expr ("," expr)* ","?
%override mapinits: expr ":" expr ("," expr ":" expr)* ","?
%extend member_dot: member "." /`[^`\n]+`/
%override UINT_LIT.2: /(0[xX][0-9a-fA-F]+|[0-9]+)[uU]/
%override FLOAT_LIT.2: /-?([0-9]*+\.[0-9]+([eE][+-]?[0-9]+)?|[0-9]++[eE][+-]?[0-9]+)/
%override INT_LIT.1: /-?(0[xX][0-9a-fA-F]+|[0-9]+)/
%override STRING_LIT.2: /([bB]?[rR]|[rR][bB])("{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|"[^"\r\n]*"|'[^'\r\n]*')/
    | /[bB]?("{3}(\\.|[^\\])*?"{3}|'{3}(\\.|[^\\])*?'{3}|"(\\.|[^\\"\r\n])*+"|'(\\.|[^\\'\r\n])*+')/
"""
_PASS_THROUGH = "expr|conditionalor|conditionaland|relation|addition|multiplication|unary|member|primary"
_KEYWORDS = {"true": True, "false": False, "null": None}


def parse(source: str) -> Node:
    try:
        tree: Any = _parser().parse(source)
    except UnexpectedInput as error:
        raise syntax_error(source, error) from None
    assert isinstance(tree, Node)
    return tree


@cache
def _parser() -> Lark:
    grammar = files("celpy").joinpath("cel.lark").read_text(encoding="utf-8")
    grammar = re.sub(r"(?m)^//.*\n", "", grammar)
    grammar = re.sub(rf"(?m)^(?=({_PASS_THROUGH}) *:)", "?", grammar)  # lark inlines these around a single child
    options = {"keep_all_tokens": True, "maybe_placeholders": False}
    return Lark(grammar + _CORRECTIONS, parser="lalr", start="expr", transformer=_Builder(), **options)


def _nodes(parts: tuple[Any, ...]) -> list[Node]:
    """The nodes among a rule's parts, with those of its `exprlist` or `mapinits`."""
    nodes = []
    for part in parts:
        if isinstance(part, Node):
            nodes.append(part)
        elif isinstance(part, Tree):
            nodes += _nodes(tuple(part.children))
    return nodes


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    """Runs as the parser reduces each rule, so the limits stop a huge expression early and nothing recurses."""

    def expr(self, *parts: Any) -> Node:
        return Node("expr", parts[0], parts[-1], _nodes(parts)).at(parts[1])

    def conditionalor(self, left: Node, operator: Token, right: Node) -> Node:
        in_parentheses = left.start != left.start_pos
        continues_chain = left.data == "logic" and left.name == operator and not in_parentheses
        earlier = left.children if continues_chain else [left]
        return Node("logic", left, right, [*earlier, right], str(operator))

    conditionaland = conditionalor

    def relation(self, head: Any, right: Node) -> Node:
        left, operator = head.children
        return Node("function", left, right, [left, right], f"_{operator}_").at(operator)

    addition = multiplication = relation

    def unary(self, head: Any, operand: Node) -> Node:
        (operator,) = head.children
        return Node("function", operator, operand, [operand], f"{operator}_")

    def member_dot(self, owner: Node, _: Token, field: Token) -> Node:
        return Node("member_dot", owner, field, [owner], field.strip("`")).at(field)

    def member_index(self, owner: Node, opening: Token, index: Node, closing: Token) -> Node:
        if index.data == "literal" and isinstance(index.value, str):
            return Node("member_dot", owner, closing, [owner], index.value).at(opening)
        return Node("function", owner, closing, [owner, index], "_[_]").at(opening)

    def member_dot_arg(self, owner: Node, _: Token, name: Token, *rest: Any) -> Node:
        qualified = f"{owner.name}.{name}"
        if owner.data == "ident" and qualified in FUNCTIONS:
            return Node("function", owner, rest[-1], _nodes(rest), qualified).at(name)
        return Node("function", owner, rest[-1], [owner, *_nodes(rest)], f".{name}").at(name)

    def member_object(self, _: Node, opening: Token, *rest: Any) -> Node:
        hint = 'There are no message types. Write a map as {"key": value}.'
        raise ExpressionError("Syntax error at `{`", hint, opening.start_pos or 0)

    def ident_arg(self, name: Token, *rest: Any) -> Node:
        return Node("function", name, rest[-1], _nodes(rest), str(name))

    def dot_ident_arg(self, _: Token, *rest: Any) -> Node:
        return self.ident_arg(*rest)

    def ident(self, name: Token) -> Node:
        if name in _KEYWORDS:
            return Node("literal", name, name, [], value=_KEYWORDS[name])
        return Node("ident", name, name, [], str(name))

    def dot_ident(self, dot: Token, name: Token) -> Node:
        return Node("ident", dot, name, [], f".{name}")

    def paren_expr(self, opening: Token, inner: Node, closing: Token) -> Node:
        return inner.parenthesized(opening, closing)

    def list_lit(self, *parts: Any) -> Node:
        return Node("list_lit", parts[0], parts[-1], _nodes(parts))

    def map_lit(self, *parts: Any) -> Node:
        return Node("map_lit", parts[0], parts[-1], _nodes(parts))

    def literal(self, token: Token) -> Node:
        return Node("literal", token, token, [], value=read_literal(token))
