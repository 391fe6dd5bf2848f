"""`exact_match`."""

from pydantic import Field

from promptjury.common.values import quote, shared_start
from promptjury.grading.context import Context
from promptjury.grading.metric import Grade
from promptjury.grading.metrics.contains import TextMetric
from promptjury.grading.registry import metric


@metric("exact_match")
class ExactMatch(TextMetric):
    """The whole output equals a text, with nothing trimmed."""

    value: str = Field(description="The expected output.")

    def grade(self, context: Context) -> Grade:
        output, expected = self.fold(context.output), self.fold(self.value)
        if output == expected:
            return Grade(True, f"the output is {quote(self.value)}")
        # Long texts are quoted from near their first difference, or both would look the same.
        start = max(shared_start(output, expected) - 60, 0)
        where = f"from character {start + 1}: " if start else ""
        return Grade(False, f"{where}expected {quote(self.value[start:])}, got {quote(context.output[start:])}")
