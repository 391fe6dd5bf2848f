"""Turns as ShareGPT, LangChain, Gemini and pandas write them, brought into OpenAI's form."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from promptjury.providers.message_forms import is_conversation

_STARTS_A_LIST = re.compile(r"\s*\[")
_ROLE_NAMES = {
    "system": "system",
    "developer": "developer",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "gpt": "assistant",
    "model": "assistant",
}
"""OpenAI's name for each role, by the names that ShareGPT datasets, LangChain and Gemini use."""


def as_turns(value: Any) -> Any:
    """The turns that a value holds, as a list or as the text of a table's cell. Any other value stays as it is."""
    items = _list_in(value) if isinstance(value, str) else value
    if not isinstance(items, list):
        return value
    turns = [standard_turn(item) for item in items]
    return turns if not turns or is_chat(turns) else value


def is_chat(value: Any) -> bool:
    """Whether a value is a list of turns for a model. A list of people who each have a `role` is not."""
    return is_conversation(value) and any(standard_role(turn.get("role")) for turn in value)


def standard_turn(turn: Any) -> Any:
    """The turn in OpenAI's form. It is the same object if it has that form already, or has no form that we know."""
    match turn:
        case {"role": speaker, "content": _} if standard_role(speaker) not in (None, speaker):
            return turn | {"role": standard_role(speaker)}
        case {"role": speaker, "parts": parts} if standard_role(speaker) and "content" not in turn:
            text = text_of_parts(parts)
            return turn if text is None else {"role": standard_role(speaker), "content": text}
        case {"from": speaker, "value": str() as text} if standard_role(speaker):
            return {"role": standard_role(speaker), "content": text}
        case {"type": speaker, "data": {"content": _} as message} if standard_role(speaker):
            return standard_turn(message | {"type": speaker})
        case {"type": speaker, "content": content} if standard_role(speaker) and "role" not in turn:
            calls = {"tool_calls": turn["tool_calls"]} if turn.get("tool_calls") else {}
            return {"role": standard_role(speaker), "content": content, **calls}
    return turn


def text_of_parts(parts: Any) -> str | None:
    """The text of Gemini's `parts`, or None if one of them is not text."""
    texts = []
    for part in parts if isinstance(parts, list) else [parts]:
        text = part.get("text") if isinstance(part, dict) else part
        if not isinstance(text, str):
            return None
        texts.append(text)
    return "\n".join(texts)


def _list_in(cell: str) -> Any:
    """A cell holds a list as JSON, or as Python prints it, which is how pandas writes one."""
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        if cell.startswith("[{'"):
            return json.loads(json.dumps(ast.literal_eval(cell)))
        if _STARTS_A_LIST.match(cell):
            return json.loads(cell)
    return None


def standard_role(speaker: Any) -> str | None:
    return _ROLE_NAMES.get(speaker) if isinstance(speaker, str) else None
