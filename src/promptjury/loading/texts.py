"""Prompt text, read where production keeps it: a whole file, a key in YAML or JSON, or a Python constant."""

import re

from promptjury.common import limits
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import MISSING, dig
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node

STRUCTURED = (".json", ".yaml", ".yml")

_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?:(?:#.*\n|\n)*+[\w-]++:(?:(?!---[ \t]*$).*\n)*+)?---[ \t]*(?:\n+|\Z)", re.MULTILINE
)


def read_text(project: Project, path: str, select: str | None) -> Node:
    """A text, or with `select` whatever stands there."""
    if select is None:
        text = project.files.text(path)
        front = _FRONT_MATTER.match(text) if path.lower().endswith((".md", ".markdown", ".mdx")) else None
        start = front.end() if front else 0
        return Node(text[start:], Source(path, text.count("\n", 0, start) + 1))
    if path.lower().endswith(".py"):
        from promptjury.loading.constants import read_constant

        return _walk(*read_constant(project.files.text(path, limits.PYTHON_BYTES), path, select.split(".")))
    if not path.lower().endswith(STRUCTURED):
        raise Problem("`select` reads YAML, JSON and Python files", "Remove it to use the whole file.")
    return _walk(project.parse(path), select.split("."))


def read_value(project: Project, path: str, select: str | None) -> Node:
    """As `read_text`, but a whole YAML or JSON file gives its data."""
    if select is None and path.lower().endswith(STRUCTURED):
        return project.parse(path)
    return read_text(project, path, select)


def _walk(node: Node, steps: list[str]) -> Node:
    for step in steps:
        if dig(node.value, step) is MISSING:
            hint = suggest(step, node.value) if isinstance(node.value, dict) else "Check the dotted path."
            raise Problem(f"`{node.source.file}` has nothing at `{step}`", hint)
        node = node[int(step) if isinstance(node.value, list) else step]
    return node
