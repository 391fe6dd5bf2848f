"""`regex`."""

import re

from pydantic import Field, field_validator

from promptjury.common.values import quote
from promptjury.grading.context import Context
from promptjury.grading.fields import Text
from promptjury.grading.metric import Grade
from promptjury.grading.metrics.contains import TextMetric
from promptjury.grading.patterns import compile_pattern, search
from promptjury.grading.registry import metric

_JAVASCRIPT_LITERAL = re.compile(r"/(?P<body>[^/]+)/(?P<flags>g|g?i|ig|g?im|gm)", re.DOTALL)


@metric("regex", quick=True)
class Regex(TextMetric):
    """A regular expression matches somewhere in the output."""

    searches_output = True

    value: Text = Field(
        description="The pattern. Anchor it with ^ and $ to match the whole output.",
        json_schema_extra={"format": "regex"},
    )

    @field_validator("value")
    @classmethod
    def _check_pattern(cls, pattern: str) -> str:
        if "\b" in pattern:
            raise ValueError(r"in double quotes, \b is a backspace. Use single quotes, or write \\b.")
        literal = _JAVASCRIPT_LITERAL.fullmatch(pattern)
        if literal:
            flags = literal["flags"].replace("g", "")
            plain = f"(?{flags}){literal['body']}" if flags else literal["body"]
            raise ValueError(
                f"the slashes and flags of a JavaScript pattern would be searched for as text. Write `{plain}`. "
                r"If the slashes are meant, write the first as `\/`."
            )
        compile_pattern(pattern, False)
        return pattern

    @property
    def claims_absence(self) -> bool:
        return self.negate or "(?!." in self.value

    def grade(self, context: Context) -> Grade:
        match = search(self.value, context.output, ignore_case=self.ignore_case)
        if match is None:
            return Grade(False, f"/{self.value}/ does not match {quote(context.output)}")
        return Grade(True, f"/{self.value}/ matches {quote(match)}")
