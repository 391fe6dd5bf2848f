"""`json_field`."""

from typing import Any

from pydantic import Field

from promptjury.common.values import MISSING, dig, quote, same
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric


@metric("json_field")
class JsonField(Metric):
    """One field of the JSON output equals a value, type included."""

    field: str = Field(min_length=1, description="A dotted path; a number indexes a list.")
    expected: Any = Field(description="Any JSON value.")

    def grade(self, context: Context) -> Grade:
        if (actual := dig(context.json, self.field)) is MISSING:
            raise BadAnswer(f"the output has no field `{self.field}`: {quote(context.json)}")
        if same(actual, self.expected):
            return Grade(True, f"{self.field} is {quote(actual)}")
        return Grade(False, f"{self.field}: expected {quote(self.expected)}, got {quote(actual)}")
