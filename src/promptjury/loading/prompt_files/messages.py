"""The messages of a prompt as they are written, before their templates are compiled."""

import json
from typing import Any, NamedTuple

from promptjury.common.problems import Problem, Source
from promptjury.model.messages import Role
from promptjury.model.suite import Syntax, TemplateForm
from promptjury.providers.chat_logs import as_turns, standard_turn
from promptjury.syntax.nodes import Node

_PLAIN_ROLES: dict[Any, Role] = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}


class WrittenMessage(NamedTuple):
    text: str
    source: Source
    role: Role | None = None
    form: TemplateForm = "text"
    syntax: Syntax | None = None
    """The syntax that the file's format prescribes, if any."""


def plain_role(role: Any) -> Role | None:
    """Our name for a role whose turns can be nothing but text."""
    return _PLAIN_ROLES.get(role) if isinstance(role, str) else None


def written_text(node: Node, role: Role | None = None, syntax: Syntax | None = None) -> WrittenMessage:
    if isinstance(node.value, list | dict | None):
        raise Problem("the prompt's text is missing here", "Write the text.", node.source)
    return WrittenMessage(node.spelling, node.text_source, role, "text", syntax)


def written_turn(turn: Node) -> WrittenMessage:
    """One turn, in any form that we know. A lone `"{{field}}"` stands for the turns that the field holds."""
    if isinstance(turn.value, str):
        return written_history(turn)
    if not isinstance(turn.value, dict):
        raise Problem("a turn must be a mapping", "Write it like {role: user, content: TEXT}.", turn.source)
    standard = standard_turn(turn.value)
    if standard is not turn.value:
        turn = Node(standard, turn.source)
    role = plain_role(turn["role"].value)
    is_text = not isinstance(turn["content"].value, list | dict | None)
    if role and is_text and turn.value.keys() == {"role", "content"}:
        return written_text(turn["content"], role)
    return WrittenMessage(json.dumps(turn.value, ensure_ascii=False), turn.source, role, "turn")


def written_template(node: Node) -> list[WrittenMessage]:
    """One text, unless it is a list of turns as JSON, which is how promptfoo takes a conversation."""
    turns = as_turns(node.value)
    if turns and isinstance(turns, list):
        return [written_turn(turn) for turn in Node(turns, node.text_source)]
    return [written_text(node)]


def written_history(node: Node) -> WrittenMessage:
    text = node.spelling.strip()
    if not (text.startswith("{{") and text.endswith("}}")):
        hint = 'Write it like {role: user, content: TEXT}, or as "{{field}}" to send the turns that a field holds.'
        raise Problem("this turn has no role", hint, node.source)
    return WrittenMessage(text, node.text_source, None, "history", "jinja")
