"""What the assertions on tool calls have in common."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from promptjury.common.problems import Problem, suggest
from promptjury.common.values import quote, same
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, Unavailable
from promptjury.model.messages import ToolCall

_CALL_AS_TEXT = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|<\|tool_call")
"""How open models start a call. It stays in the text if the call is malformed, or the server cannot parse it."""


def calls_made(context: Context) -> tuple[ToolCall, ...]:
    """Raises BadAnswer or Unavailable where an empty list would not show that no tool was called."""
    written = _CALL_AS_TEXT.search(context.output) if context.tools else None
    if written:
        raise BadAnswer(
            f"the reply has a tool call as text, after {written[0]}, which its server did not read; "
            "that proves neither a match nor an absence"
        )
    if context.steps == 0:
        raise Unavailable(
            "the stored output does not say which tools were called; "
            "let `output` give the logged messages, or the list of calls"
        )
    return context.reply.tool_calls


def includes(actual: Any, expected: Any) -> bool:
    """Whether the actual value has all of the expected one. An object may have further keys, at any depth."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        return all(key in actual and includes(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(actual, list):
        return len(actual) == len(expected) and all(map(includes, actual, expected))
    return same(expected, actual)


def describe_call(call: ToolCall) -> str:
    if call.arguments is None:
        return call.name
    return f"{call.name}({quote(call.arguments, 80)})"


def describe_unreadable(call: ToolCall) -> str:
    return (
        f"the arguments of `{call.name}` are not a JSON object, so they prove neither a match nor an absence: "
        f"{quote(call.arguments)}"
    )


def misspelt_tool(names: Iterable[str], context: Context) -> Problem | None:
    """For a check that passes where a tool is not called. With a misspelt name, it could never fail."""
    known = [tool.name for tool in context.tools]
    for name in sorted(set(names).difference(known)):
        meant = get_close_matches(name, known, n=1, cutoff=0.85)
        if meant:
            return Problem(f"the prompt has no tool `{name}`, so this check cannot fail", f"Did you mean `{meant[0]}`?")
    return None


def unknown_tools(names: Iterable[str], context: Context) -> list[Problem]:
    """A warning for each name that is not among the prompt's tools, if the prompt has any."""
    known = {tool.name for tool in context.tools}
    if not known:
        return []
    return [Problem(f"the prompt has no tool `{name}`", suggest(name, known)) for name in sorted(set(names) - known)]
