"""The checks for a text within the output."""

from typing import Annotated
from unicodedata import normalize

from pydantic import BeforeValidator, Field

from promptjury.common.settings import listed
from promptjury.common.values import quote
from promptjury.grading.context import Context
from promptjury.grading.fields import SearchText, Text, Verbatim, check_not_json_text
from promptjury.grading.look_alikes import explain_look_alike
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric

_Texts = Annotated[list[Text], BeforeValidator(listed), BeforeValidator(check_not_json_text)]


class TextMetric(Metric):
    compares_literally = True

    ignore_case: Verbatim[bool] = Field(False, description="Compare without regard to letter case.")

    def fold(self, text: str) -> str:
        """The form in which texts are compared."""
        if self.claims_absence:  # a banned word must not slip through because its accent is a separate character
            text = normalize("NFC", text)
        return text.casefold() if self.ignore_case else text

    def mismatch(self, reason: str, wanted: list[str], context: Context) -> Grade:
        """The grade where the wanted texts were not found. It points out any that the output only seems to have."""
        output = self.fold(context.output)
        for text in wanted[:5]:
            look_alike = explain_look_alike(self.fold(text), output)
            if look_alike:
                return Grade(False, f"{reason}; {look_alike}")
        return Grade(False, reason)


@metric("contains", quick=True)
class Contains(TextMetric):
    """The output contains a text."""

    searches_output = True

    value: SearchText = Field(description="The text to look for.")

    def grade(self, context: Context) -> Grade:
        if self.fold(self.value) in self.fold(context.output):
            return Grade(True, f"the output contains {quote(self.value)}")
        return self.mismatch(f"{quote(self.value)} is not in {quote(context.output)}", [self.value], context)


@metric("not_contains", quick=True)
class NotContains(Contains):
    """The output does not contain a text."""

    def grade(self, context: Context) -> Grade:
        if self.fold(self.value) in self.fold(context.output):
            return Grade(False, f"the output contains {quote(self.value)}")
        return Grade(True, f"{quote(self.value)} is not in {quote(context.output)}")

    @property
    def claims_absence(self) -> bool:
        return not self.negate


@metric("starts_with", quick=True)
class StartsWith(TextMetric):
    """The output starts with a text, with nothing trimmed."""

    value: Text = Field(description="The text that must come first.")

    def grade(self, context: Context) -> Grade:
        if self.fold(context.output).startswith(self.fold(self.value)):
            return Grade(True, f"the output starts with {quote(self.value)}")
        return self.mismatch(f"{quote(context.output)} does not start with {quote(self.value)}", [self.value], context)


class _ContainsSeveral(TextMetric):
    value: _Texts = Field(min_length=1, description="The texts to look for.")

    def found_in(self, context: Context) -> list[str]:
        output = self.fold(context.output)
        return [text for text in self.value if self.fold(text) in output]


@metric("contains_any", quick=True)
class ContainsAny(_ContainsSeveral):
    """The output contains at least one of several texts."""

    searches_output = True

    def grade(self, context: Context) -> Grade:
        found = self.found_in(context)
        if found:
            return Grade(True, f"the output contains {quote(found)}")
        return self.mismatch(f"none of {quote(self.value)} is in {quote(context.output)}", self.value, context)


@metric("contains_all", quick=True)
class ContainsAll(_ContainsSeveral):
    """The output contains every one of several texts."""

    def grade(self, context: Context) -> Grade:
        found = set(self.found_in(context))
        absent = [text for text in self.value if text not in found]
        if absent:
            return self.mismatch(f"the output lacks {quote(absent)}", absent, context)
        return Grade(True, f"the output contains all of {quote(self.value)}")
