"""Answers questions about an expression from its tree, without evaluating it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from promptjury.cel.syntax.tree import Node

Path = tuple[str, ...]

_SEARCHES = (".contains", ".startsWith", ".endsWith", ".matches", "matches")
_BRANCHING_RULES = ("logic", "expr", "macro")
"""These always evaluate their first child, and may pass over the others."""


def all_paths(node: "Node") -> Iterator[Path]:
    if node.path:
        yield node.path
        return
    for child in node.children:
        yield from all_paths(child)


def certain_paths(node: "Node") -> Iterator[Path]:
    if node.path:
        yield node.path
        return
    children = node.children[:1] if node.data in _BRANCHING_RULES else node.children
    for child in children:
        yield from certain_paths(child)


def required_paths(tree: "Node") -> Iterator[Path]:
    tested = set(_tested_paths(tree))
    for path in _needed_paths(tree, must_be_true=True):
        is_guarded = any(path[: len(guard)] == guard for guard in tested)
        if not is_guarded:
            yield path


def _needed_paths(node: "Node", must_be_true: bool) -> Iterator[Path]:
    """The paths without which the node has no value or, with `must_be_true`, is not true."""
    if node.path:
        yield node.path
    elif node.data == "logic":
        # Any other `&&` or `||` can have a value though one of its operands is an error.
        if must_be_true and node.name == "&&":
            for child in node.children:
                yield from _needed_paths(child, must_be_true=True)
    else:
        children = node.children[:1] if node.data in _BRANCHING_RULES else node.children
        for child in children:
            yield from _needed_paths(child, must_be_true=False)


def _tested_paths(node: "Node") -> Iterator[Path]:
    """The paths whose presence is tested, with `has(case.x)` or `"x" in case`."""
    path: Path = ()
    if node.data == "has":
        path = node.path
    elif node.is_call("_in_"):
        key, owner = node.children
        if key.data == "literal" and isinstance(key.value, str) and owner.path:
            path = (*owner.path, key.value)
    if path:
        yield path
    if path[:1] == ("case",):
        yield path[1:]  # `x` is another way to write `case.x`.
    for child in node.children:
        yield from _tested_paths(child)


def searched_paths(node: "Node") -> Iterator[Path]:
    if node.is_call(*_SEARCHES):
        wanted = node.children[1]
        while wanted.data == "function" and wanted.name.startswith(".") and len(wanted.children) == 1:
            wanted = wanted.children[0]  # Looks through calls such as `.lowerAscii()`.
        if wanted.path:
            yield wanted.path
    for child in node.children:
        yield from searched_paths(child)


def is_read_under_negation(node: "Node", binding: str, negated: bool) -> bool:
    if node.data == "ident":
        return negated and node.name == binding
    if _negates(node):
        negated = not negated
    return any(is_read_under_negation(child, binding, negated) for child in node.children)


def _negates(node: "Node") -> bool:
    """True for `!x`, for `x == false`, and for a test that `indexOf` finds nothing."""
    if not node.is_call("_==_", "_<_"):
        return node.is_call("!_")
    left, right = node.children
    if right.value is False:
        return True
    not_found = 0 if node.is_call("_<_") else -1
    return left.is_call(".indexOf", ".lastIndexOf") and right.value == not_found
