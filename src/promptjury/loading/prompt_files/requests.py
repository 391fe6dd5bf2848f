"""Reads the messages of a file that is shaped like the body of a request, as GitHub's .prompt.yml is."""

from typing import Any

from promptjury.common.problems import Problem
from promptjury.loading.prompt_files.messages import WrittenMessage, written_text, written_turn
from promptjury.providers.chat_logs import standard_turn, text_of_parts
from promptjury.syntax.nodes import Node

_TURNS_KEYS = ("messages", "contents", "input", "prompt")
"""Where Chat Completions, Gemini, the Responses API and Langfuse keep the turns."""
_SYSTEM_KEYS = ("system", "system_prompt", "system_message", "system_instruction", "instructions")


def is_turn_list(value: Any) -> bool:
    """One turn is enough, so that a mistake in another is reported and the file is not taken for text."""
    return isinstance(value, list) and any(_is_turn(standard_turn(item)) for item in value)


def read_request(node: Node) -> list[WrittenMessage] | None:
    """None if the data has no such shape."""
    for key in _TURNS_KEYS:
        if is_turn_list(node[key].value):
            system = [_system_text(node[name]) for name in _SYSTEM_KEYS if node[name].value]
            return system + [written_turn(turn) for turn in node[key]]
    return None


def _is_turn(item: Any) -> bool:
    """Other data has a `role` too, such as a description of an agent, but no content beside it."""
    if not isinstance(item, dict) or "role" not in item:
        return False
    return item.keys() <= {"role", "text", "message"} or not item.keys().isdisjoint({"content", "parts", "tool_calls"})


def _system_text(node: Node) -> WrittenMessage:
    """Anthropic and Bedrock also write it as a list of parts, and Gemini as a mapping with `parts`."""
    if not isinstance(node.value, list | dict):
        return written_text(node, "system")
    text = text_of_parts(node["parts"].value or node.value)
    if text is None:
        raise Problem("the system prompt has a part that is not text", "Write it as one text.", node.source)
    return written_text(Node(text, node.source), "system")
