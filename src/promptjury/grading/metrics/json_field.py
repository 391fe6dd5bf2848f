"""`json_field`."""

from typing import Any

from pydantic import Field

from promptjury.common.values import MISSING, dig, quote, same
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.metrics.json_deep_compare import describe
from promptjury.grading.registry import metric
from promptjury.model.grades import Leaf


@metric("json_field", quick=True)
class JsonField(Metric):
    """One field of the JSON output equals a value, and has the same type."""

    compares_literally = True

    field: str = Field(min_length=1, description="A dotted path, in which a number indexes a list.")
    expected: Any = Field(description="Any JSON value.")

    def grade(self, context: Context) -> Grade:
        actual = dig(context.json, self.field)
        if actual is MISSING:
            raise BadAnswer(f"the output has no field `{self.field}`: {quote(context.json)}")
        if same(actual, self.expected):
            return Grade(True, f"{self.field} is {quote(actual)}")
        return Grade(False, describe(Leaf(self.field, self.expected, actual, matched=False), length=120))
