"""CEL, on cel-python: `syntax/` reads it, `library/` and `evaluator` run it, `typecheck/` checks it against schemas."""

from promptjury.cel.expression import Program, check_types, compile_expression
from promptjury.cel.outcomes import (
    Deferred,
    EvaluationError,
    EvaluationOverrun,
    ExpressionError,
    Finding,
    Schema,
    Typed,
)

__all__ = [
    "Deferred",
    "EvaluationError",
    "EvaluationOverrun",
    "ExpressionError",
    "Finding",
    "Program",
    "Schema",
    "Typed",
    "check_types",
    "compile_expression",
]
