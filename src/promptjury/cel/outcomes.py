"""What compiling, checking and evaluating an expression can report."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from promptjury.common.problems import Problem

Schema = Mapping[str, Any]
"""A JSON Schema. `{}` allows anything."""


class ExpressionError(Problem):
    """The text is not an expression that we can run. `offset` counts characters from 0."""

    def __init__(self, message: str, hint: str = "", offset: int = 0) -> None:
        super().__init__(message, hint)
        self.offset = offset


class EvaluationError(Exception):
    """The expression has no value. `roots` are the bindings that its smallest failing part depends on."""

    def __init__(self, message: str, roots: frozenset[str] = frozenset()) -> None:
        super().__init__(message)
        self.roots = roots


class EvaluationOverrun(EvaluationError):
    """It ran out of time or room."""


class Deferred(Exception):
    """Raised by a binding whose value is not ready. It ends the evaluation, which the caller repeats later."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key


class Finding(Struct, frozen=True):
    """A doubt about the types in an expression."""

    message: str
    hint: str
    offset: int
    certain: bool
    """The expression cannot work as it was meant to."""
    path: tuple[str, ...] = ()
    """The name or field that does not exist, if that is the doubt."""


class Typed(Struct, frozen=True):
    types: frozenset[str]
    """The JSON Schema types that the result may have; empty when nothing is known."""
    findings: list[Finding]
