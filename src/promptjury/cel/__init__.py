"""CEL, on cel-python.

`syntax/` parses an expression, `evaluator` runs it with the functions in `library/`, `analysis` says what it reads,
and `typecheck/` checks it against JSON Schemas.
"""

from promptjury.cel.compiling import check_types, compile_expression
from promptjury.cel.errors import Deferred, EvaluationError, EvaluationOverrun, ExpressionError
from promptjury.cel.program import Program
from promptjury.cel.typecheck.results import Schema, Typed, TypeIssue

__all__ = [
    "Deferred",
    "EvaluationError",
    "EvaluationOverrun",
    "ExpressionError",
    "Program",
    "Schema",
    "TypeIssue",
    "Typed",
    "check_types",
    "compile_expression",
]
