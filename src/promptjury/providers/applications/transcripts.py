"""An application's own account of what it did: its messages, and its tool calls with their results."""

from collections.abc import Sequence
from typing import Any

from promptjury.model.messages import Message
from promptjury.providers.message_forms import is_conversation

_LANGCHAIN_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}


def as_conversation(value: Any) -> list[Any] | None:
    """The value as turns that `read_messages` takes, or None if it is not a list of turns."""
    if not isinstance(value, list):
        return None
    turns = [_with_role(turn) for turn in value]
    return turns if is_conversation(turns) else None


def _with_role(turn: Any) -> Any:
    """LangChain's messages have a `type` where others have a `role`."""
    if not isinstance(turn, dict) or "role" in turn or str(turn.get("type")) not in _LANGCHAIN_ROLES:
        return turn
    return turn | {"role": _LANGCHAIN_ROLES[turn["type"]]}


def added_messages(transcript: Sequence[Message], sent: Sequence[Message]) -> tuple[Message, ...]:
    """What the application added to the conversation. It may return only that, or the whole conversation.

    The turns that it was sent are counted and not compared, because it may have rewritten them.
    """
    if not sent:
        return tuple(transcript)
    user_positions = [position for position, message in enumerate(transcript) if message.role == "user"]
    sent_user_positions = [position for position, message in enumerate(sent) if message.role == "user"]
    if not user_positions or _starts_with_reply(transcript, sent):
        return tuple(message for message in transcript if message.role != "system")
    if not sent_user_positions:
        return tuple(transcript[user_positions[0] :])

    last_question = sent[sent_user_positions[-1]].content
    repeats = [position for position in user_positions if transcript[position].content == last_question]
    start = repeats[-1] if repeats else user_positions[: len(sent_user_positions)][-1]
    start += 1
    for message in sent[sent_user_positions[-1] + 1 :]:  # The case's history may end with a tool's answer.
        if start < len(transcript) and _is_same_turn(transcript[start], message):
            start += 1
    return tuple(transcript[start:])


def _starts_with_reply(transcript: Sequence[Message], sent: Sequence[Message]) -> bool:
    return transcript[0].role == "assistant" and not _is_same_turn(transcript[0], sent[0])


def _is_same_turn(left: Message, right: Message) -> bool:
    left_calls = [call.name for call in left.tool_calls]
    right_calls = [call.name for call in right.tool_calls]
    return (left.role, left.content, left_calls) == (right.role, right.content, right_calls)
