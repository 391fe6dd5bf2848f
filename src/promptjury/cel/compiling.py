"""The entry points. cel-python is slow to import, so it is imported when the first expression is compiled."""

from collections.abc import Mapping
from functools import lru_cache

from promptjury.cel.program import Program
from promptjury.cel.typecheck.results import Schema, Typed


@lru_cache(maxsize=4096)
def compile_expression(source: str) -> Program:
    """Raises ExpressionError for bad syntax, an unknown function, a bad pattern or too large an expression."""
    from promptjury.cel.syntax.names import resolve_names
    from promptjury.cel.syntax.parser import parse

    tree = parse(source)
    resolve_names(tree)
    return Program(source, tree)


def check_types(expression: Program, scope: Mapping[str, Schema]) -> Typed:
    """Check an expression against the schema of each name that is in scope."""
    from promptjury.cel.typecheck.checker import Checker

    return Checker(expression, scope).check()
