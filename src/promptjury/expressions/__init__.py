"""CEL, on cel-python: `syntax/` reads it, `library/` and `evaluator` run it, `typecheck/` checks it against schemas."""

from promptjury.expressions.expression import Expression, check_types, compile_expression
from promptjury.expressions.outcomes import (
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
    "Expression",
    "ExpressionError",
    "Finding",
    "Schema",
    "Typed",
    "check_types",
    "compile_expression",
]
