"""`tool_call`."""

from collections.abc import Sequence

from pydantic import Field

from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject, Names
from promptjury.common.values import count, quote
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric
from promptjury.grading.tool_calls import (
    calls_made,
    describe_call,
    describe_unreadable,
    includes,
    misspelt_tool,
    unknown_tools,
)
from promptjury.model.messages import ToolCall

_CALLS_IN_REASON = 5


@metric("tool_call", quick=True)
class CallsTool(Metric):
    """The attempt calls a tool: with certain arguments, a number of times, or after other tools."""

    compares_literally = True

    name: str = Field(min_length=1, description="The tool.")
    arguments: JsonObject = Field({}, description="Arguments that the call must have. It may have more.")
    count: int | None = Field(None, ge=0, description="Exactly how many calls match. By default, at least one must.")
    after: Names = Field([], description="Tools that must be called first, in this order.")

    @property
    def claims_absence(self) -> bool:
        return self.negate or self.count is not None

    @property
    def reads_transcript(self) -> bool:
        return True

    def lacks(self, context: Context) -> Problem | None:
        is_ban = self.negate != (self.count == 0)
        return misspelt_tool([self.name], context) if is_ban else None

    def likely_mistakes(self, context: Context) -> list[Problem]:
        return [] if self.lacks(context) else unknown_tools([self.name], context)

    def grade(self, context: Context) -> Grade:
        calls = calls_made(context)
        named = [index for index, call in enumerate(calls) if call.name == self.name]
        unreadable = [index for index in named if not calls[index].is_readable]
        matching = [index for index in named if includes(calls[index].arguments, self.arguments)]
        grade = self._grade_matches(matching, context)
        # The verdict stands only if it is the same whether or not the unreadable calls match.
        if unreadable and grade.passed != self._grade_matches(sorted(matching + unreadable), context).passed:
            raise BadAnswer(describe_unreadable(calls[unreadable[0]]))
        return grade

    def _grade_matches(self, matching: Sequence[int], context: Context) -> Grade:
        calls = context.reply.tool_calls
        made = f"the reply calls {_list_calls(calls)}"
        wanted = f"{self.name} with {quote(self.arguments)}" if self.arguments else self.name
        if self.count is None and not matching:
            return Grade(False, f"expected a call of {wanted}; {made}")
        if self.count is not None and len(matching) != self.count:
            return Grade(False, f"expected {count(self.count, 'call')} of {wanted}; {made}")
        if matching:
            history = [call for message in context.messages for call in message.tool_calls]
            if not self._follows([*history, *calls[: matching[0]]]):
                return Grade(False, f"expected {wanted} after {', then '.join(self.after)}; {made}")
        return Grade(True, made)

    def _follows(self, earlier: Sequence[ToolCall]) -> bool:
        """Whether the tools in `after` were called in their order, with any others between them."""
        awaited = list(self.after)
        for call in earlier:
            if awaited and call.name == awaited[0] and call.is_readable:
                awaited.pop(0)
        return not awaited


def _list_calls(calls: Sequence[ToolCall]) -> str:
    listed = ", ".join(describe_call(call) for call in calls[:_CALLS_IN_REASON])
    if len(calls) > _CALLS_IN_REASON:
        return f"{listed} and {len(calls) - _CALLS_IN_REASON} more"
    return listed or "no tool"
