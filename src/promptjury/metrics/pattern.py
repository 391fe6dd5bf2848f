"""`regex`, bounded in size, depth and time."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from pydantic import Field, field_validator

from promptjury.common import limits
from promptjury.common.values import quote
from promptjury.metrics.contains import TextMetric
from promptjury.metrics.context import Context
from promptjury.metrics.faults import GradingError
from promptjury.metrics.metric import Grade, Needle
from promptjury.metrics.registry import metric

if TYPE_CHECKING:
    import regex

PATTERN_BYTES = 4096
REPEATS = 100_000
SECONDS = 0.25

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)


@metric("regex")
class Regex(TextMetric):
    """A regular expression matches somewhere in the output."""

    value: Needle = Field(description="The pattern; anchor it with ^ and $ to match the whole output.")

    @field_validator("value")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        _compile(pattern, False)
        return pattern

    def grade(self, context: Context) -> Grade:
        if len(context.output.encode()) > limits.MIB:
            raise GradingError("the output is over 1 MiB, the most that a regex searches")
        try:
            match = _compile(self.value, self.ignore_case).search(context.output, timeout=SECONDS)
        except (TimeoutError, MemoryError):
            raise GradingError(f"the pattern ran past {SECONDS * 1000:g} ms; avoid nested repeats") from None
        if match:
            return Grade(True, f"/{self.value}/ matches {quote(match[0])}")
        return Grade(False, f"/{self.value}/ does not match {quote(context.output)}")


@lru_cache(maxsize=4096)
def _compile(pattern: str, ignore_case: bool) -> "regex.Pattern[str]":
    import regex

    if len(pattern.encode()) > PATTERN_BYTES:
        raise ValueError("the pattern is over 4 KiB. Shorten it, or use `contains_any`.")
    _check_shape(pattern)
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0, cache_pattern=False)
    except Exception as error:  # the module lets several kinds escape on odd patterns
        raise ValueError(f"the pattern is not valid: {error}. Escape special characters with a backslash.") from None


def _check_shape(pattern: str) -> None:
    """Compiling unrolls counted repeats, so nested ones would exhaust memory before any time limit applied."""
    sizes, last = [0], 0
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            sizes.append(0)
        elif token[1]:
            sizes[-1] += last * max(int(token[1]) - 1, 0)
        elif not token[0].isspace():
            last = sizes.pop() if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
        if len(sizes) - 1 > limits.NESTING:
            raise ValueError(f"the pattern nests more than {limits.NESTING} groups. Flatten it.")
        if sizes[-1] > REPEATS:
            raise ValueError(f"the pattern's counted repeats multiply to over {REPEATS:,}. Lower the counts.")
