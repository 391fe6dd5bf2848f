"""`trajectory`: the attempt's tool calls, compared with the expected ones."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal, Self

from msgspec.structs import replace
from pydantic import BeforeValidator, Field, model_validator

from promptjury.cel.json_text import decode_json
from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject, Names, Settings, listed
from promptjury.common.values import count, quote, same
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError
from promptjury.grading.fields import check_not_json_text
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.metrics.json_deep_compare import compare, describe
from promptjury.grading.pairing import pair_in_any_order, pair_in_order
from promptjury.grading.registry import metric
from promptjury.grading.threads import run_unblocking
from promptjury.grading.tool_calls import (
    calls_made,
    describe_call,
    describe_unreadable,
    includes,
    misspelt_tool,
    unknown_tools,
)
from promptjury.model.grades import CallPair, PairStatus
from promptjury.model.messages import ToolCall

MOST_COMPARISONS = 250_000
"""The most that the numbers of expected and actual calls may multiply to."""
_QUICK_COMPARISONS = 1000
_ROWS_IN_REASON = 3
_OTHER_NAMES_FOR_ARGUMENTS = ("args", "kwargs", "input", "parameters")

_ALLOWED: dict[str, set[PairStatus]] = {
    "exact": {"matched"},
    "in_order": {"matched", "extra"},
    "unordered": {"matched"},
    "superset": {"matched", "extra"},
    "subset": {"matched", "missing"},
}
"""The rows that each kind of match accepts."""


class ExpectedCall(Settings):
    """A tool's name, or a call in any provider's form."""

    name: str = Field(min_length=1, description="The tool.")
    arguments: JsonObject | None = Field(None, description="The call's arguments. Without this key, any will do.")

    @model_validator(mode="before")
    @classmethod
    def _from_any_form(cls, written: Any) -> Any:
        if isinstance(written, str):
            return {"name": written}
        if not isinstance(written, dict):
            return written
        if isinstance(written.get("function"), dict):
            written = written["function"]
        call = {key: value for key, value in written.items() if key not in ("id", "call_id", "type", "result")}
        for key in _OTHER_NAMES_FOR_ARGUMENTS:
            if key in call and "arguments" not in call:
                call["arguments"] = call.pop(key)
        if isinstance(call.get("arguments"), str):
            call["arguments"] = _parse_arguments(call["arguments"])
        return call


def _parse_arguments(text: str) -> Any:
    try:
        return decode_json(text or "{}")
    except ValueError:
        raise ValueError(f"the expected arguments {quote(text)} are not JSON. Write them as a mapping.") from None


_ExpectedCalls = Annotated[
    list[ExpectedCall],
    BeforeValidator(listed, json_schema_input_type=list[str | JsonObject]),
    BeforeValidator(check_not_json_text),
]


@metric("trajectory", quick=True)
class Trajectory(Metric):
    """The attempt makes the expected tool calls."""

    expected: _ExpectedCalls = Field(description="The calls, each a tool's name or {name, arguments}.")
    match: Literal["exact", "in_order", "unordered", "superset", "subset"] = Field(
        "exact", description="How the actual calls must relate to the expected ones."
    )
    arguments: Literal["exact", "partial", "ignore"] = Field("exact", description="How arguments are compared.")
    only: Names = Field([], description="Compare the calls of these tools alone.")
    ignore: Names = Field([], description="Leave the calls of these tools out.")

    @model_validator(mode="after")
    def _check_some_tool_counts(self) -> Self:
        if self.only and set(self.only) <= set(self.ignore):
            raise ValueError("`ignore` leaves out every tool in `only`, so this check cannot fail. Remove `ignore`.")
        return self

    @property
    def claims_absence(self) -> bool:
        return self.negate or "extra" not in _ALLOWED[self.match]

    @property
    def reads_transcript(self) -> bool:
        return True

    def lacks(self, context: Context) -> Problem | None:
        return misspelt_tool(self.only, context)

    def likely_mistakes(self, context: Context) -> list[Problem]:
        if self.lacks(context):
            return []
        return unknown_tools([*self.only, *self.ignore, *(call.name for call in self.expected)], context)

    async def grade(self, context: Context) -> Grade:
        expected = [ToolCall(call.name, call.arguments) for call in self.expected if self._counts(call.name)]
        actual = [replace(call, result=None) for call in calls_made(context) if self._counts(call.name)]
        size = len(expected) * len(actual)
        if size > MOST_COMPARISONS:
            raise GradingError(f"{len(actual):,} calls are too many to pair with {len(expected):,} expected ones")
        return await run_unblocking(partial(self._grade_calls, expected, actual), quick=size < _QUICK_COMPARISONS)

    def _counts(self, name: str) -> bool:
        return name not in self.ignore and (not self.only or name in self.only)

    def _grade_calls(self, expected: Sequence[ToolCall], actual: Sequence[ToolCall]) -> Grade:
        rows = self._line_up(expected, actual, unreadable_fits=False)
        wrong = [row for row in rows if not row.allowed]
        if not wrong:
            return Grade(True, f"the calls match ({self.match}): {count(len(actual), 'call')} made", calls=rows)
        unreadable = [call for call in actual if not call.is_readable]
        if self.negate and unreadable:
            might_match = all(row.allowed for row in self._line_up(expected, actual, unreadable_fits=True))
            if might_match:
                raise BadAnswer(describe_unreadable(unreadable[0]))
        findings = [_describe_row(row) for row in wrong[:_ROWS_IN_REASON]]
        if len(wrong) > _ROWS_IN_REASON:
            findings.append(f"and {count(len(wrong) - _ROWS_IN_REASON, 'more difference')}")
        return Grade(False, f"the calls do not match ({self.match}): {'; '.join(findings)}", calls=rows)

    def _fits(self, expected: ToolCall, actual: ToolCall, unreadable_fits: bool) -> bool:
        if expected.name != actual.name:
            return False
        if not actual.is_readable:
            return unreadable_fits
        if expected.arguments is None or self.arguments == "ignore":
            return True
        if self.arguments == "partial":
            return includes(actual.arguments, expected.arguments)
        return same(actual.arguments, expected.arguments)

    def _line_up(
        self, expected: Sequence[ToolCall], actual: Sequence[ToolCall], *, unreadable_fits: bool
    ) -> tuple[CallPair, ...]:
        fits = []
        same_tool = []
        for wanted in expected:
            fits.append({index for index, call in enumerate(actual) if self._fits(wanted, call, unreadable_fits)})
            same_tool.append({index for index, call in enumerate(actual) if call.name == wanted.name})

        is_ordered = self.match in ("exact", "in_order")
        matched = pair_in_order(fits, len(actual)) if is_ordered else pair_in_any_order(fits)
        # The calls that are left over are paired too, only to show what went wrong.
        out_of_order = _pair_the_rest(fits, matched)
        different = _pair_the_rest(same_tool, matched | out_of_order)

        partners: dict[int, tuple[PairStatus, int]] = {}
        stages: list[tuple[PairStatus, dict[int, int]]] = [
            ("matched", matched),
            ("out_of_order", out_of_order),
            ("different", different),
        ]
        for status, pairs in stages:
            partners |= {right: (status, left) for left, right in pairs.items()}
        return self._rows(expected, actual, partners)

    def _rows(
        self, expected: Sequence[ToolCall], actual: Sequence[ToolCall], partners: dict[int, tuple[PairStatus, int]]
    ) -> tuple[CallPair, ...]:
        """The actual calls in their order. A missing call comes before the first call that was expected after it."""
        paired = {left for _, left in partners.values()}
        missing = [left for left in range(len(expected)) if left not in paired]
        rows = []
        for right, call in enumerate(actual):
            if right not in partners:
                rows.append(self._row("extra", None, call))
                continue
            status, left = partners[right]
            while missing and missing[0] < left and status != "out_of_order":
                rows.append(self._row("missing", expected[missing.pop(0)], None))
            rows.append(self._row(status, expected[left], call))
        rows += [self._row("missing", expected[left], None) for left in missing]
        return tuple(rows)

    def _row(self, status: PairStatus, expected: ToolCall | None, actual: ToolCall | None) -> CallPair:
        return CallPair(status, expected, actual, allowed=status in _ALLOWED[self.match])


def _pair_the_rest(fits: Sequence[set[int]], taken: dict[int, int]) -> dict[int, int]:
    taken_right = set(taken.values())
    return pair_in_any_order([set() if left in taken else rights - taken_right for left, rights in enumerate(fits)])


def _describe_row(row: CallPair) -> str:
    match row:
        case CallPair(expected=ToolCall() as expected, actual=None):
            return f"{describe_call(expected)} was not called"
        case CallPair(expected=None, actual=ToolCall() as actual):
            return f"{describe_call(actual)} was not expected"
    assert row.expected and row.actual
    if row.status == "out_of_order":
        return f"{describe_call(row.actual)} was called out of order"
    if not row.actual.is_readable:
        return describe_unreadable(row.actual)
    wrong = [leaf for leaf in compare(row.expected.arguments, row.actual.arguments) if not leaf.matched]
    if wrong and wrong[0].path:
        return f"{row.actual.name} was called with another {describe(wrong[0])}"
    return f"expected {describe_call(row.expected)}, got {describe_call(row.actual)}"
