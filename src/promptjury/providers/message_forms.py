"""Reads conversations as OpenAI's Chat Completions and Responses APIs and Anthropic's Messages API write them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from promptjury.common.problems import suggest
from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text, quote
from promptjury.model.messages import Message, Role, ToolCall
from promptjury.providers.content_parts import Content, FormError, read_content, read_tool_call

__all__ = ["FormError", "is_conversation", "read_messages", "read_tool_call"]

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TURN_KEYS = {"role", "content", "name", "tool_calls", "tool_call_id", "function_call", "refusal", "is_error"}
_REPLY_KEYS = {
    *("id", "type", "status", "phase", "annotations", "audio", "weight", "cache_control", "parsed"),
    *("reasoning", "reasoning_content", "reasoning_details", "thinking", "provider_specific_fields"),
    *("model", "stop_reason", "stop_sequence", "stop_details", "usage"),
}
"""Keys that come along when a reply is appended to a conversation. They say nothing to the next model."""

_CALL_ITEMS = ("function_call", "custom_tool_call")
_RESULT_ITEMS = ("function_call_output", "custom_tool_call_output")


def is_conversation(value: Any) -> bool:
    """Whether a value is a list of turns, well formed or not."""
    return isinstance(value, list) and bool(value) and all(map(_is_turn, value))


def _is_turn(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if value.get("type") in (*_CALL_ITEMS, *_RESULT_ITEMS, "reasoning"):
        return True
    return "role" in value and not value.keys().isdisjoint({"content", "tool_calls", "function_call"})


def read_messages(turns: Sequence[Any], *, strict: bool = True) -> tuple[Message, ...]:
    """The turns as messages. There may be more or fewer of them, as each tool result is a message of its own.

    `strict` is for turns that will be sent to a model: it refuses unknown keys, and parts that cannot be sent.
    Without it, unknown keys are ignored, and such a part is shown by its type in square brackets.
    Raises FormError.
    """
    messages: list[Message] = []
    for index, turn in enumerate(turns):
        try:
            _add_turn(messages, turn, strict)
        except FormError as error:
            raise error.inside(index) from None
    return tuple(messages)


def _add_turn(messages: list[Message], turn: Any, strict: bool) -> None:
    if not isinstance(turn, dict):
        raise FormError(f"a turn must be a mapping, but this one is {quote(turn)}", "Give it `role` and `content`.")
    kind = turn.get("type", "message")
    if "role" in turn or kind == "message":
        messages += _read_turn(turn, strict)
    elif kind in _CALL_ITEMS:
        _add_call(messages, read_tool_call(turn))
    elif kind in _RESULT_ITEMS:
        content = _read_field(turn, "output", strict)
        messages.append(Message("tool", content.text, tool_call_id=_text(turn, "call_id"), media=content.media))
    elif kind != "reasoning" and strict:
        raise FormError(f"a turn of the type {quote(kind)} cannot be sent to a model", "Remove it.", ("type",))


def _add_call(messages: list[Message], call: ToolCall) -> None:
    """The Responses API lists each call by itself, after the text of the turn that made it."""
    if messages and messages[-1].role == "assistant":
        messages[-1] = replace(messages[-1], tool_calls=(*messages[-1].tool_calls, call))
    else:
        messages.append(Message("assistant", "", tool_calls=(call,)))


def _read_turn(turn: JsonObject, strict: bool) -> list[Message]:
    role = _read_role(turn)
    if strict:
        _refuse_unknown_keys(turn)
    if role == "tool" and _is_data(turn.get("content")):
        content = Content(as_text(turn["content"]))
    else:
        content = _read_field(turn, "content", strict)
    calls = (*content.tool_calls, *_read_tool_calls(turn))
    if calls and role != "assistant":
        raise FormError(f"a `{role}` turn cannot call tools", "Give it `role: assistant`.", ("role",))
    text = content.text or _text(turn, "refusal") or ""
    if strict and turn.get("content") is None and not (calls or text):
        raise FormError("this turn has no `content`", "Add its text.")
    message = Message(
        role,
        text,
        tool_calls=calls,
        tool_call_id=_text(turn, "tool_call_id"),
        is_error=turn.get("is_error") is True,
        opaque=_opaque_parts(turn, content) if calls else {},
        media=content.media,
        name=_text(turn, "name"),
    )
    if content.tool_results and not (text or content.media):
        return list(content.tool_results)
    return [*content.tool_results, message]


def _read_role(turn: JsonObject) -> Role:
    if "role" not in turn:
        raise FormError("this turn has no `role`", "Add `role: user`, `system`, `assistant` or `tool`.")
    role = turn["role"]
    if not isinstance(role, str) or role not in _ROLES:
        hint = suggest(as_text(role), set(_ROLES.values()))
        raise FormError(f"there is no role {quote(role)}", hint, ("role",))
    return _ROLES[role]


def _refuse_unknown_keys(turn: JsonObject) -> None:
    for key, value in turn.items():
        if key not in _TURN_KEYS and key not in _REPLY_KEYS and value is not None:
            raise FormError(f"a turn has no key `{key}`", suggest(str(key), _TURN_KEYS), (key,))


def _is_data(content: Any) -> bool:
    """Whether a tool's answer is a JSON value, and not text or content parts."""
    if isinstance(content, list):
        kinds = [part.get("type") if isinstance(part, dict) else None for part in content]
        return not kinds or not all(kind in ("text", "image", "image_url", "input_text") for kind in kinds)
    return not isinstance(content, str | None)


def _read_field(turn: JsonObject, key: str, strict: bool) -> Content:
    try:
        return read_content(turn.get(key), strict)
    except FormError as error:
        raise error.inside(key) from None


def _read_tool_calls(turn: JsonObject) -> list[ToolCall]:
    key = "tool_calls" if turn.get("tool_calls") else "function_call"
    written = turn.get(key) or []
    try:
        return [read_tool_call(call) for call in (written if isinstance(written, list) else [written])]
    except FormError as error:
        raise error.inside(key) from None


def _opaque_parts(turn: JsonObject, content: Content) -> JsonObject:
    """The reasoning that led to a tool call, which some providers need back."""
    if content.has_signed_thinking:
        return {"anthropic": turn["content"]}
    if isinstance(turn.get("reasoning_content"), str):
        return {"openai_chat": {"reasoning_content": turn["reasoning_content"]}}
    return {}


def _text(turn: JsonObject, key: str) -> str | None:
    value = turn.get(key)
    return None if value is None else as_text(value)
