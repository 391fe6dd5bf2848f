"""What compiling or evaluating an expression can raise."""

from promptjury.common.problems import Problem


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
    """The evaluation went over its limit on time or memory."""


class Deferred(Exception):
    """Raised by a binding whose value is not ready. It ends the evaluation, which the caller repeats later."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key
