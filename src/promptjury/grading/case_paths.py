"""Which parts of a case an expression, a template or a prompt reads."""

import re
from collections.abc import Collection, Iterable

from promptjury.grading.definitions import paths_read
from promptjury.model.suite import Prompt
from promptjury.targets.rendering import variables_of

CasePath = tuple[str, ...]
"""The keys that lead to a value of the case. The empty path is the whole case."""

_TAG = re.compile(r"\{[^{}]*\}")
_USE_OF_CASE = re.compile(r"""\bcase\b(?:\s*\.\s*(?P<dotted>\w+)|\s*\[\s*\\?["'](?P<indexed>.+?)\\?["']\s*\])?""")


def read_by_expressions(expressions: Iterable[str]) -> set[CasePath]:
    return {path[1:] if path[0] == "case" else path for path in paths_read(expressions)}


def read_by_template(variables: Collection[str], text: str) -> set[CasePath]:
    """A template names only its variables, so what it reads inside `case` is taken from its text."""
    paths: set[CasePath] = {(name,) for name in variables if name != "case"}
    if "case" in variables:
        for use in _USE_OF_CASE.finditer("\n".join(_TAG.findall(text))):
            field = use["dotted"] or use["indexed"]
            paths.add((field,) if field else ())
    return paths


def read_by_prompt(prompt: Prompt) -> set[CasePath]:
    paths: set[CasePath] = set()
    for part in prompt.parts:
        if part.inputs is None:
            paths |= read_by_template(variables_of(part), part.text)
        else:
            paths |= read_by_expressions(expression.text for expression in part.inputs.values())
    return paths


def field_names(paths: Iterable[CasePath]) -> frozenset[str]:
    return frozenset(path[0] for path in paths if path)
