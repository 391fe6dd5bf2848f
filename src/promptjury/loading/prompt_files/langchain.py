"""Reads LangChain's prompts: the files that `save` and `dumps` write, and lists of `(role, template)` tuples."""

from typing import Any

from promptjury.common.problems import Problem
from promptjury.common.values import quote
from promptjury.loading.prompt_files.messages import WrittenMessage, plain_role, written_text
from promptjury.loading.texts import read_text
from promptjury.model.messages import Role
from promptjury.model.suite import Syntax
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node

_SYNTAXES: dict[str, Syntax] = {"f-string": "format", "jinja2": "jinja", "mustache": "mustache"}
_ROLES: dict[str, Role] = {
    "system": "system",
    "human": "user",
    "user": "user",
    "ai": "assistant",
    "assistant": "assistant",
}
_SAVED_KINDS = ("prompt", "chat", "few_shot", "few_shot_with_templates")
_USE_CODE = "Write a function that builds the messages with LangChain, and name it under `prompt.function`."


def is_langchain(data: Any) -> bool:
    if isinstance(data, list):
        return bool(data) and all(map(_is_pair, data))
    if not isinstance(data, dict):
        return False
    return data.get("_type") in _SAVED_KINDS or "input_variables" in data or ("lc" in data and "kwargs" in data)


def read_langchain(project: Project, node: Node) -> list[WrittenMessage]:
    if isinstance(node.value, list):
        return [_pair(pair) for pair in node]
    kind = _class_name(node) or node["_type"].value or "prompt"
    if kind == "prompt":
        return [_template(project, node, None)]
    if kind == "PromptTemplate":
        return [_template(project, node["kwargs"], None)]
    if kind in ("ChatPromptTemplate", "StructuredPrompt"):
        return [_message(project, message) for message in node["kwargs"]["messages"]]
    raise _needs_langchain(f"a LangChain prompt of the kind {quote(kind, 40)}", node)


def _is_pair(item: Any) -> bool:
    """A `(role, template)` tuple, as `ChatPromptTemplate.from_messages` takes it."""
    return isinstance(item, list) and len(item) == 2 and item[0] in (*_ROLES, "placeholder")


def _pair(node: Node) -> WrittenMessage:
    if node[0].value == "placeholder":
        return _placeholder(node[1].spelling.strip("{}"), node, optional=True)
    return written_text(node[1], _ROLES[node[0].value], "format")


def _placeholder(variable: str, node: Node, *, optional: bool) -> WrittenMessage:
    fallback = " | default([])" if optional else ""
    return WrittenMessage("{{" + variable + fallback + "}}", node.source, None, "history", "jinja")


def _class_name(node: Node) -> str:
    """A serialised object has the dotted name of its class under `id`."""
    names = node["id"].value
    return str(names[-1]) if isinstance(names, list) and names else ""


def _message(project: Project, node: Node) -> WrittenMessage:
    kind = _class_name(node)
    keys = node["kwargs"]
    if kind == "MessagesPlaceholder":
        return _placeholder(keys["variable_name"].spelling, node, optional=bool(keys["optional"].value))
    speaker, _, is_template = kind.partition("Message")
    role = _ROLES.get(speaker.lower()) or plain_role(keys["role"].value)
    if role and is_template and _class_name(keys["prompt"]) == "PromptTemplate":
        return _template(project, keys["prompt"]["kwargs"], role)
    if role and isinstance(keys["content"].value, str) and not keys["tool_calls"].value:
        return written_text(keys["content"], role, "none")
    raise _needs_langchain(f"this LangChain message of the kind {quote(kind, 40)}", node)


def _template(project: Project, keys: Node, role: Role | None) -> WrittenMessage:
    syntax = _SYNTAXES.get(str(keys["template_format"].value or "f-string"))
    if syntax is None:
        raise _needs_langchain(f"the template format {quote(keys['template_format'].value, 40)}", keys)
    if keys["template_path"].value:
        path = project.files.find(keys["template_path"].spelling, keys.source.file)
        return written_text(read_text(project, path, None), role, syntax)
    if not isinstance(keys["template"].value, str):
        raise _needs_langchain("a LangChain prompt that has no `template`", keys)
    return written_text(keys["template"], role, syntax)


def _needs_langchain(what: str, node: Node) -> Problem:
    return Problem(f"only LangChain itself can render {what}", _USE_CODE, node.source)
