"""Tool calls and their results in a conversation, as the APIs require them."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from promptjury.common.settings import JsonObject
from promptjury.model.messages import Message, ToolCall


def with_call_ids(messages: tuple[Message, ...]) -> Iterator[Message]:
    """Give each call an id, and each result the id and name of its call. A case may leave them out; an API may not."""
    unanswered: list[ToolCall] = []
    for position, message in enumerate(messages):
        if message.tool_calls:
            calls = [_with_id(call, position, index) for index, call in enumerate(message.tool_calls)]
            unanswered = list(calls)
            yield replace(message, tool_calls=tuple(calls))
        elif message.role == "tool" and unanswered:
            call = _answered_call(message, unanswered)
            unanswered.remove(call)
            yield replace(message, tool_call_id=call.id, name=call.name)
        else:
            yield message


def _with_id(call: ToolCall, position: int, index: int) -> ToolCall:
    # Mistral insists on nine letters and digits.
    return call if call.id else replace(call, id=f"c{position:05}{index:03}")


def _answered_call(result: Message, unanswered: list[ToolCall]) -> ToolCall:
    same_id = [call for call in unanswered if call.id == result.tool_call_id]
    same_name = [call for call in unanswered if call.name == result.name]
    return (same_id or same_name or unanswered)[0]


def arguments_object(call: ToolCall) -> JsonObject:
    """Most servers refuse a conversation whose calls have anything but an object as their arguments."""
    return call.arguments if call.is_readable else {"invalid_arguments": call.arguments}


def join_turns(turns: list[JsonObject], parts_field: str) -> list[JsonObject]:
    """Make neighbouring turns of one role into one, so that the results of parallel calls arrive together."""
    joined = []
    # A refusal may have no words, and the APIs take no empty turn.
    turns = [turn for turn in turns if turn[parts_field] or turn["role"] == "user"]
    for role, neighbours in groupby(turns, key=lambda turn: turn["role"]):
        parts = [part for turn in neighbours for part in turn[parts_field]]
        joined.append({"role": role, parts_field: parts})
    return joined


class ToolChoice(NamedTuple):
    mode: Literal["auto", "none", "required"]
    tool: str | None = None


def read_tool_choice(value: Any) -> ToolChoice | None:
    """The parameter `tool_choice`, if it is written as Chat Completions takes it."""
    match value:
        case "auto" | "none" | "required":
            return ToolChoice(value)
        case {"type": "function", "function": {"name": name}}:
            return ToolChoice("required", name)
    return None
