"""`tool_call`."""

from typing import Any

from pydantic import Field

from promptjury.common.settings import JsonObject, Names
from promptjury.common.values import count, quote, same
from promptjury.grading.context import Context
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric


@metric("tool_call")
class CallsTool(Metric):
    """The reply calls a tool, with certain arguments, a number of times, or after other tools."""

    name: str = Field(min_length=1, description="The tool.")
    arguments: JsonObject = Field({}, description="Arguments that the call must have; it may have more.")
    count: int | None = Field(None, ge=0, description="Exactly how many calls match; by default, at least one.")
    after: Names = Field([], description="Tools that must be called first, in this order.")

    def grade(self, context: Context) -> Grade:
        calls = context.reply.tool_calls
        made = ", ".join(f"{call.name}({quote(call.arguments, 80)})" for call in calls[:5]) or "no tool"
        matching = [n for n, call in enumerate(calls) if call.name == self.name and self._fits(call.arguments)]
        wanted = self.name + (f" with {quote(self.arguments)}" if self.arguments else "")
        if (not matching) if self.count is None else len(matching) != self.count:
            times = "a call" if self.count is None else count(self.count, "call")
            return Grade(False, f"expected {times} of {wanted}; the reply calls {made}")
        earlier = iter(call.name for call in calls[: matching[0]]) if matching else iter(self.after)
        if not all(name in earlier for name in self.after):
            return Grade(False, f"expected {wanted} after {', then '.join(self.after)}; the reply calls {made}")
        return Grade(True, f"the reply calls {made}")

    def _fits(self, arguments: Any) -> bool:
        return not self.arguments or _subset(self.arguments, arguments)

    @property
    def claims_absence(self) -> bool:
        return self.negate or self.count is not None


def _subset(expected: Any, actual: Any) -> bool:
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(key in actual and _subset(value, actual[key]) for key, value in expected.items())
    return same(expected, actual)
