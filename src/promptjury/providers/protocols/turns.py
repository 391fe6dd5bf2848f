"""Tool calls in a conversation. Cases may leave out the ids that tie each result to its call; APIs may not."""

from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from promptjury.common.settings import JsonObject
from promptjury.model.messages import Message, ToolCall


def linked(messages: tuple[Message, ...]) -> Iterator[tuple[Message, str]]:
    """Each turn with its ids filled in, and for a result the name of its tool."""
    waiting: dict[str | None, str] = {}
    for position, message in enumerate(messages):
        if message.tool_calls:
            # Nine letters and digits, as Mistral insists.
            calls = [replace(c, id=c.id or f"c{position:05}{n:03}") for n, c in enumerate(message.tool_calls)]
            waiting = {call.id: call.name for call in calls}
            yield replace(message, tool_calls=tuple(calls)), ""
        elif message.role == "tool":
            call_id = message.tool_call_id or next(iter(waiting), None)
            yield replace(message, tool_call_id=call_id), waiting.pop(call_id, "")
        else:
            yield message, ""


def arguments_object(call: ToolCall) -> JsonObject:
    """The arguments, for an API that takes only an object."""
    return call.arguments if isinstance(call.arguments, dict) else {"value": call.arguments}


def joined(turns: list[JsonObject], parts: str) -> list[JsonObject]:
    """Neighbouring turns of one role as one, so that the results of parallel calls arrive together."""
    return [
        {"role": role, parts: [part for turn in group for part in turn[parts]]}
        for role, group in groupby(turns, key=lambda turn: turn["role"])
    ]
