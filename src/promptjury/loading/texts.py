"""Reads a value where production keeps it: a whole file, a key in YAML, JSON or TOML, or a Python constant."""

import json
import posixpath
import re

from promptjury.common import limits
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import MISSING, dig
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node

DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml")
CODE_SUFFIXES = (
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".jsx",
    ".ts",
    ".mts",
    ".cts",
    ".tsx",
    ".go",
    ".rb",
    ".java",
    ".cs",
    ".rs",
)

_FRONT_MATTER_SUFFIXES = (".md", ".markdown", ".mdx", ".prompt", ".prompty")
_FRONT_MATTER = re.compile(
    r"""
    ---[ \t]*\n
    (?: (?:\#.*\n|\n)*+                    # comments and empty lines
        [\w$-]++:                          # a key, which tells front matter from a horizontal rule
        (?:(?!---[ \t]*$).*\n)*+ )?
    ---[ \t]*(?:\n+|\Z)
    """,
    re.MULTILINE | re.VERBOSE,
)


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def split_front_matter(text: str) -> tuple[str, str]:
    """The front matter with its `---` lines, and the rest."""
    found = _FRONT_MATTER.match(text)
    end = found.end() if found else 0
    return text[:end], text[end:]


def read_text(project: Project, path: str, select: str | None) -> Node:
    """A file's text, less any front matter. With `select`, whatever value stands at that path in the file."""
    if select is not None:
        return _read_selected(project, path, select)
    text = project.files.text(path)
    if suffix_of(path) not in _FRONT_MATTER_SUFFIXES:
        return Node(text, Source(path))
    front_matter, body = split_front_matter(text)
    return Node(body, Source(path, front_matter.count("\n") + 1))


def read_value(project: Project, path: str, select: str | None) -> Node:
    """As `read_text`, but a whole YAML or JSON file gives its data."""
    if select is None and suffix_of(path) in (".json", ".yaml", ".yml"):
        return project.parse(path)
    return read_text(project, path, select)


def read_data(project: Project, path: str) -> Node:
    """The data of a YAML, JSON or TOML file."""
    if suffix_of(path) != ".toml":
        return project.parse(path)
    import tomllib

    text = project.files.text(path)
    try:
        data = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Problem(f"this is not valid TOML: {error}", _toml_hint(text), Source(path)) from None
    return Node(json.loads(json.dumps(data, default=str)), Source(path))  # dates become text, as they do in YAML


def select_from(node: Node, steps: list[str]) -> Node:
    """Follows a dotted path, in which a number indexes a list."""
    for step in steps:
        if dig(node.value, step) is MISSING:
            hint = suggest(step, node.value) if isinstance(node.value, dict) else ""
            raise Problem(f"`{node.source.file}` has nothing at `{step}`", hint or "Check the path under `select`.")
        node = node[int(step) if isinstance(node.value, list) else step]
    return node


def _toml_hint(text: str) -> str:
    if text.startswith("```"):
        return "Remove the ``` lines of the Markdown fence."
    if "\N{NO-BREAK SPACE}" in text:
        return "The file has no-break spaces. Outside its texts, replace them with plain ones."
    return "Correct it."


def _read_selected(project: Project, path: str, select: str) -> Node:
    suffix = suffix_of(path)
    steps = select.split(".")
    if suffix in DATA_SUFFIXES:
        return select_from(read_data(project, path), steps)
    if suffix == ".py":
        from promptjury.loading.constants import read_constant

        constant, rest = read_constant(project.files.text(path, limits.PYTHON_BYTES), path, steps)
        return select_from(constant, rest)
    hint = "To use a value from other code, write a script that prints the prompt, and name it under `prompt.command`."
    if suffix not in CODE_SUFFIXES:
        hint = f"If the whole file is the text, remove `select`. {hint}"
    raise Problem(f"`select` reads YAML, JSON, TOML and Python files, but not `{posixpath.basename(path)}`", hint)
