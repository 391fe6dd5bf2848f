"""The substring checks, on the raw text."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from promptjury.common.settings import listed
from promptjury.common.values import quote
from promptjury.grading.context import Context
from promptjury.grading.metric import Grade, Metric, Needle, check_not_json_text
from promptjury.grading.registry import metric

_Needles = Annotated[list[Needle], BeforeValidator(listed), BeforeValidator(check_not_json_text)]


class TextMetric(Metric):
    ignore_case: bool = Field(False, description="Compare without regard to letter case.")

    def fold(self, text: str) -> str:
        return text.casefold() if self.ignore_case else text


@metric("contains")
class Contains(TextMetric):
    """The output contains a text."""

    value: Needle = Field(description="The text to look for.")

    def grade(self, context: Context) -> Grade:
        if self.fold(self.value) in self.fold(context.output):
            return Grade(True, f"the output contains {quote(self.value)}")
        return Grade(False, f"{quote(self.value)} is not in {quote(context.output)}")


@metric("not_contains")
class NotContains(Contains):
    """The output does not contain a text."""

    def grade(self, context: Context) -> Grade:
        found = super().grade(context)
        return Grade(not found.passed, found.reason)

    @property
    def claims_absence(self) -> bool:
        return not self.negate


class _ContainsSeveral(TextMetric):
    value: _Needles = Field(min_length=1, description="The texts to look for.")

    def found(self, context: Context) -> list[str]:
        output = self.fold(context.output)
        return [text for text in self.value if self.fold(text) in output]


@metric("contains_any")
class ContainsAny(_ContainsSeveral):
    """The output contains at least one of several texts."""

    def grade(self, context: Context) -> Grade:
        if found := self.found(context):
            return Grade(True, f"the output contains {quote(found)}")
        return Grade(False, f"none of {quote(self.value)} is in {quote(context.output)}")


@metric("contains_all")
class ContainsAll(_ContainsSeveral):
    """The output contains every one of several texts."""

    def grade(self, context: Context) -> Grade:
        found = set(self.found(context))
        if absent := [text for text in self.value if text not in found]:
            return Grade(False, f"the output lacks {quote(absent)}")
        return Grade(True, f"the output contains all of {quote(self.value)}")
