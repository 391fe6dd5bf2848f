"""`kind: expression`."""

from typing import Any

from pydantic import Field

from promptjury.cel import Deferred, EvaluationError, compile_expression
from promptjury.common.values import quote
from promptjury.grading.bindings import ANSWER, NotReported, attempt_bindings
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric


@metric("expression")
class ExpressionHolds(Metric):
    """A CEL expression over the output, the case and the judges is true."""

    expression: str = Field(description="Such as output.answer == case.expected.")

    async def grade(self, context: Context) -> Grade:
        value = await evaluate(self.expression, context)
        expression = compile_expression(self.expression)
        if not isinstance(value, bool):
            fault = BadAnswer if expression.names & ANSWER and "judge" not in expression.names else GradingError
            raise fault(f"{self.expression} gives {quote(value)}, which is not true or false")
        return Grade(value, f"{self.expression} is true" if value else expression.explain(attempt_bindings(context)))

    @property
    def claims_absence(self) -> bool:
        return compile_expression(self.expression).denies("output", negated=self.negate)


async def evaluate(source: str, context: Context) -> Any:
    """The expression's value, calling each judge when evaluation first reaches it."""
    expression, bindings = compile_expression(source), attempt_bindings(context)
    while True:
        try:
            return expression.evaluate(bindings)
        except Deferred as deferred:
            alias = deferred.key
        except NotReported as error:
            raise Unavailable(str(error)) from None
        except EvaluationError as error:
            candidates_fault = error.roots & ANSWER and "judge" not in error.roots
            raise (BadAnswer if candidates_fault else GradingError)(str(error)) from None
        try:
            context.verdicts[alias] = await context.judges.consult(alias, context)
        except BadAnswer as error:  # the judge's inputs read a field that the output lacks
            context.verdicts[alias] = EvaluationError(str(error), frozenset({"output"}))
        except (GradingError, Unavailable) as error:
            context.verdicts[alias] = EvaluationError(f"judge `{alias}`: {error}")
