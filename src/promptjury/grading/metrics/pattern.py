"""`regex`."""

from pydantic import Field, field_validator

from promptjury.common.values import quote
from promptjury.grading.context import Context
from promptjury.grading.metric import Grade, Needle
from promptjury.grading.metrics.contains import TextMetric
from promptjury.grading.metrics.search import compile_pattern, search
from promptjury.grading.registry import metric


@metric("regex")
class Regex(TextMetric):
    """A regular expression matches somewhere in the output."""

    value: Needle = Field(description="The pattern; anchor it with ^ and $ to match the whole output.")

    @field_validator("value")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        if "\b" in pattern:
            raise ValueError(r"in double quotes, \b is a backspace. Use single quotes, or write \\b.")
        compile_pattern(pattern, False)
        return pattern

    @property
    def claims_absence(self) -> bool:
        return self.negate or "(?!." in self.value

    def grade(self, context: Context) -> Grade:
        if (match := search(self.value, context.output, ignore_case=self.ignore_case)) is not None:
            return Grade(True, f"/{self.value}/ matches {quote(match)}")
        return Grade(False, f"/{self.value}/ does not match {quote(context.output)}")
