"""Which parts of a case an expression, a template or a prompt reads."""

from collections.abc import Iterable
from typing import Any

from promptjury.grading.definitions import paths_read
from promptjury.model.suite import Prompt
from promptjury.targets.rendering import strings_in, templates_of
from promptjury.templating import Template, compile_template

CasePath = tuple[str, ...]
"""The keys that lead to a value of the case. The empty path is the whole case."""


def read_by_expressions(expressions: Iterable[str]) -> set[CasePath]:
    return {_within_case(path) for path in paths_read(expressions)}


def read_by_strings(value: Any) -> set[CasePath]:
    """Each string in the JSON value is a template."""
    return _read_by_templates(map(compile_template, strings_in(value)))


def read_by_prompt(prompt: Prompt) -> set[CasePath]:
    paths: set[CasePath] = set()
    for part in prompt.parts:
        if part.inputs is None:
            paths |= _read_by_templates(templates_of(part))
        else:
            paths |= read_by_expressions(expression.text for expression in part.inputs.values())
    return paths


def field_names(paths: Iterable[CasePath]) -> frozenset[str]:
    return frozenset(path[0] for path in paths if path)


def _read_by_templates(templates: Iterable[Template]) -> set[CasePath]:
    return {_within_case(use.path) for template in templates for use in template.uses}


def _within_case(path: tuple[str | int, ...]) -> CasePath:
    keys = tuple(map(str, path))
    return keys[1:] if keys[0] == "case" else keys
