"""`expression` and `score`: checks that are written in CEL."""

from functools import partial

from pydantic import Field

from promptjury.cel import compile_expression
from promptjury.grading.bindings import expression_bindings
from promptjury.grading.context import Context
from promptjury.grading.errors import GradingError
from promptjury.grading.expressions import evaluate, wrong_type
from promptjury.grading.fields import Condition, NumericCel
from promptjury.grading.metric import Grade, Metric, ScoredMetric
from promptjury.grading.registry import metric
from promptjury.grading.threads import run_unblocking

_TRANSCRIPT = {("response", "messages"), ("response", "tool_calls")}
"""The parts of `response` that come from every step and turn."""


@metric("expression", quick=True)
class ExpressionHolds(Metric):
    """A CEL expression over the output, the case and the judges is true."""

    expression: Condition = Field(description="Such as output.answer == case.expected.")

    async def grade(self, context: Context) -> Grade:
        value = await evaluate(self.expression, context)
        if not isinstance(value, bool):
            raise wrong_type(self.expression, value, "true or false")
        if value:
            return Grade(True, f"{self.expression} is true")
        explain = partial(compile_expression(self.expression).explain, expression_bindings(context))
        return Grade(False, await run_unblocking(explain, quick=context.is_short))

    @property
    def claims_absence(self) -> bool:
        program = compile_expression(self.expression)
        reads_what_was_said = self.reads_transcript or any(path[:2] == ("response", "text") for path in program.paths)
        names = ["output", "response"] if reads_what_was_said else ["output"]
        return any(program.denies(name, negated=self.negate) for name in names)

    @property
    def reads_transcript(self) -> bool:
        return any(path[:2] in _TRANSCRIPT for path in compile_expression(self.expression).paths)


@metric("score", quick=True)
class Score(ScoredMetric):
    """A CEL expression gives a score that meets the threshold."""

    expression: NumericCel = Field(description="Gives a number up to 100. Anything below 0 counts as 0.")

    async def grade(self, context: Context) -> Grade:
        value = await evaluate(self.expression, context)
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise wrong_type(self.expression, value, "a number")
        if not round(value, 9) <= 100:  # written so that NaN is refused too
            raise GradingError(f"{self.expression} gives {value:g}, but a score is at most 100")
        return self.grade_by_score(max(float(value), 0.0), "the score")
