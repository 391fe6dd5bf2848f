"""Reading a stored output, in the forms that logs and datasets give it."""

from decimal import Decimal
from typing import Any, cast

from msgspec.structs import replace

from promptjury.common.problems import Problem
from promptjury.common.values import as_text, quote
from promptjury.model.messages import FinishReason, Message, Reply
from promptjury.model.transcript import Transcript, Turn, calls_with_results, split_into_turns
from promptjury.providers.applications.envelopes import as_own_envelope, ending_of, reported_error
from promptjury.providers.applications.transcripts import as_conversation
from promptjury.providers.chat_logs import as_turns
from promptjury.providers.message_forms import read_messages, read_tool_call
from promptjury.providers.replies import parse_json
from promptjury.providers.thinking import without_thinking

_ARGUMENT_KEYS = frozenset({"arguments", "args", "input"})
_OTHER_TURN_KEYS = ({"role", "parts"}, {"from", "value"})
"""The keys of a turn as Gemini and ShareGPT write it. Such turns are read only if all of them are text."""


def read_log(value: Any, history: tuple[Message, ...]) -> Transcript:
    """`history` is the case's own `messages`. Raises Problem."""
    text = "" if value is None else as_text(value)
    if isinstance(value, str) and value.lstrip().startswith("["):  # a table's cell holds a list as text
        value = parse_json(value)
    turns = _logged_turns(value)
    if turns:
        ending = cast(FinishReason, ending_of(value) or "stop")
        return _logged_conversation(history, read_messages(turns, strict=False), ending)
    if _is_list_of_calls(value):
        reply = Reply(text, tool_calls=tuple(map(read_tool_call, value)), cost_usd=Decimal(0))
        return Transcript(history, (Turn(reply),))
    if isinstance(value, list) and all(map(_is_turn_in_other_form, value)):
        raise Problem("the stored conversation is in a form that cannot be read; give each turn `role` and `content`")
    return Transcript(history, (Turn(_answer(text), steps=0),))


def _logged_turns(value: Any) -> list[Any] | None:
    """The messages of a conversation, of a record that has `messages`, or of a reply as a model's API gave it."""
    if isinstance(value, list):
        return as_conversation(as_turns(value))
    envelope = as_own_envelope(value)
    if envelope is None:
        return None
    error = reported_error(value, is_envelope=True)
    if error is not None:
        raise Problem(f"the stored output reports an error: {quote(error)}")
    return as_conversation(envelope.get("messages"))


def _is_turn_in_other_form(value: Any) -> bool:
    """Graded as JSON text, such a conversation would have the user's words pass for the answer."""
    return isinstance(value, dict) and any(keys <= value.keys() for keys in _OTHER_TURN_KEYS)


def _is_list_of_calls(value: Any) -> bool:
    """An empty list counts, as it is what a run that called no tool leaves in such a column."""
    return isinstance(value, list) and all(map(_is_call, value))


def _is_call(value: Any) -> bool:
    call = value.get("function", value) if isinstance(value, dict) else None
    return isinstance(call, dict) and "name" in call and not _ARGUMENT_KEYS.isdisjoint(call)


def _answer(text: str) -> Reply:
    return without_thinking(Reply(text, cost_usd=Decimal(0)), request_mentions=lambda tag: False)


def _logged_conversation(history: tuple[Message, ...], log: tuple[Message, ...], ending: FinishReason) -> Transcript:
    """It ends at the assistant's last message, or at the tool results after that. A user's farewell is left out."""
    if _outline(log[: len(history)]) == _outline(history):
        history = ()  # the log repeats the case's own messages
    log = tuple(map(_without_thinking, log))
    answers = [index for index, message in enumerate(log) if message.role == "assistant"]
    if not answers:
        raise Problem("the stored conversation has no message from the assistant")
    was_asked = any(message.role == "user" for message in history + log[: answers[0]])
    opens_with_greeting = len(answers) > 1 and not was_asked and not log[answers[0]].tool_calls
    if opens_with_greeting and log[answers[0] + 1].role == "user":
        del answers[0]
    trailing_results = tuple(message for message in log[answers[-1] :] if message.role == "tool")
    added = log[answers[0] : answers[-1] + 1] + trailing_results
    calls = calls_with_results(added)
    reply = Reply(log[answers[-1]].content, tool_calls=calls, finish_reason=ending, cost_usd=Decimal(0))
    turns = split_into_turns(added, reply) or (Turn(reply, added, len(answers)),)
    return Transcript(history + log[: answers[0]], turns)


def _outline(messages: tuple[Message, ...]) -> list[tuple[str, str]]:
    return [(message.role, message.content) for message in messages]


def _without_thinking(message: Message) -> Message:
    return replace(message, content=_answer(message.content).text) if message.role == "assistant" else message
