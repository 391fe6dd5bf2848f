"""`exact_match`."""

from typing import Any

from pydantic import Field, field_validator

from promptjury.common.values import quote, shared_start
from promptjury.grading.context import Context
from promptjury.grading.metric import Grade
from promptjury.grading.metrics.contains import TextMetric
from promptjury.grading.registry import metric

_LEAD_IN_CHARACTERS = 60


@metric("exact_match", quick=True)
class ExactMatch(TextMetric):
    """The whole output equals a text, with nothing trimmed."""

    value: str = Field(description="The expected output.")

    @field_validator("value", mode="before")
    @classmethod
    def _check_is_text(cls, value: Any) -> Any:
        if isinstance(value, list | dict):
            raise ValueError(
                "`exact_match` compares with one text. To compare JSON, use `json_deep_compare` with `expected`. "
                "To accept any of several texts, use an `expression` such as `output in case.answers`."
            )
        return value

    def grade(self, context: Context) -> Grade:
        output = self.fold(context.output)
        expected = self.fold(self.value)
        if output == expected:
            return Grade(True, f"the output is {quote(self.value)}")
        # Long texts are quoted from near their first difference, or both would look the same.
        start = max(shared_start(output, expected) - _LEAD_IN_CHARACTERS, 0)
        reason = f"expected {quote(self.value[start:])}, got {quote(context.output[start:])}"
        if start:
            reason = f"from character {start + 1}: {reason}"
        return self.mismatch(reason, [self.value], context)
