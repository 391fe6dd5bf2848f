"""Reads a JSON Schema that a suite writes in place or names by its path."""

from typing import Any

from promptjury.common.problems import Problem
from promptjury.grading.json_schema import Schema
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node
from promptjury.templating import TemplateError, compile_template

_PROSE_KEYWORDS = ("description", "title", "examples", "example", "default", "$comment", "pattern")
"""Their texts may hold braces that are not meant for us, as when a description explains a placeholder."""


def read_schema(project: Project, node: Node, variables: dict[str, Any] | None = None) -> dict[str, Any] | None:
    """With `variables`, the schema's strings are templates over them."""
    if node.value is None:
        return None
    if isinstance(node.value, dict) and list(node.value) == ["file"]:
        node = node["file"]
    if isinstance(node.value, str):
        node = project.parse(project.files.find(node.value, node.source.file))
    try:
        return _checked(node, variables)
    except Problem as problem:
        raise Problem(problem.message, problem.hint, problem.source or node.source) from None


def _checked(node: Node, variables: dict[str, Any] | None) -> dict[str, Any]:
    if not isinstance(node.value, dict):
        raise Problem("a JSON Schema must be a mapping", "Write one, such as {type: object}, or the path of one.")
    if node["json_schema"]["schema"].value is not None:
        raise Problem("this is a `response_format`, not a JSON Schema", "Give only what is under `json_schema.schema`.")
    schema = Schema(node.value if variables is None else _filled(node, variables, is_prose=False))
    if node.value and not schema.constrains:
        hint = "Give the schema itself, with no wrapper, as in {type: object, properties: {...}}."
        raise Problem("this JSON Schema allows any value", hint)
    return schema.definition


def _filled(node: Node, variables: dict[str, Any], *, is_prose: bool) -> Any:
    if isinstance(node.value, list):
        return [_filled(item, variables, is_prose=is_prose) for item in node]
    if isinstance(node.value, dict):
        filled = {}
        for key in node.value:
            # A property may itself be called `description`. Its value is then a schema.
            holds_prose = is_prose or (key in _PROSE_KEYWORDS and not _is_schema(node[key].value))
            filled[key] = _filled(node[key], variables, is_prose=holds_prose)
        return filled
    if isinstance(node.value, str):
        return _filled_text(node, variables, is_prose=is_prose)
    return node.value


def _is_schema(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint({"type", "enum", "const", "anyOf"})


def _filled_text(node: Node, variables: dict[str, Any], *, is_prose: bool) -> Any:
    try:
        template = compile_template(node.value)
        return template.value(variables)
    except TemplateError as error:
        if is_prose:
            return node.value
        hint = "Add it to `prompt.vars`: one schema serves every case, so it cannot read a case's fields."
        raise Problem(error.message, hint if error.missing else error.hint, node.source) from None
