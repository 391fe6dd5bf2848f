"""A test's variables as promptfoo prepares them: lists multiplied out, files read, and references filled in."""

import glob
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from promptjury.authoring.convert.promptfoo.config import FILE, Config, is_code_reference, is_file_reference
from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.syntax.nodes import Node
from promptjury.templating import BLANK, TemplateError, compile_template
from promptjury.templating.chat import RENAMED_PREFIX, RENAMED_VARIABLES
from promptjury.templating.nunjucks import stringify, to_text

_MEDIA = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".svg", ".mp3", ".wav", ".m4a", ".mp4", ".webm")
_REFERENCE_DEPTH = 5
"""promptfoo follows a variable that refers to another this many times."""


@dataclass
class Variables:
    values: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """The path of each variable whose value is exactly a file's text, trimmed."""
    newline_after: list[str] = field(default_factory=list)
    """The variables that ended in a line break. promptfoo removes it for everything but a prompt function."""


def field_name(variable: str) -> str:
    """The case's field that holds the variable."""
    return RENAMED_PREFIX + variable if variable in RENAMED_VARIABLES else variable


def combinations(config: Config, written: dict[str, Any]) -> list[dict[str, Any]]:
    """A list of strings, or a glob, makes one case for each of its items."""
    choices = []
    for value in written.values():
        if is_file_reference(value) and "\n" in value.strip():
            hint = "Put the file in a variable of its own, refer to that as {{name}}, and convert again."
            raise Problem("a variable starts with file:// but goes on for more lines, so it names no file", hint)
        if is_file_reference(value) and glob.has_magic(value):
            choices.append([f"{FILE}{config.files.top / path}" for path in config.find_all(value)])
        elif isinstance(value, list) and value and isinstance(value[0], str):
            choices.append(value)
        else:
            choices.append([value])
    if math.prod(map(len, choices)) > limits.CASES:
        raise Problem(f"the lists of this test multiply into more than {limits.CASES:,} cases", "Split the test.")
    return [dict(zip(written, values, strict=True)) for values in product(*choices)]


def resolve_variables(config: Config, written: dict[str, Any], node: Node) -> Variables:
    variables = Variables()
    for name, value in written.items():
        if is_file_reference(value):
            _read_file(config, variables, name, value, node)
        elif isinstance(value, str) and value.endswith("\n"):
            variables.values[name] = value.removesuffix("\n")
            variables.newline_after.append(name)
        else:
            variables.values[name] = value
    for name, value in variables.values.items():
        if isinstance(value, str) and "{" in value:
            variables.values[name] = _fill_in(value, variables.values)
            if variables.values[name] != value and name in variables.files:
                note_copy(config, node, variables.files.pop(name), "it refers to other variables")
    return variables


def _read_file(config: Config, variables: Variables, name: str, reference: str, node: Node) -> None:
    path = config.find(reference)
    if is_code_reference(path):
        if _makes_a_variable(config.files.text(path)):
            hint = "Write its value into the test and convert again, or build the prompt with `prompt.command`."
            raise Problem(f"the variable `{name}` comes from running `{reference}`", hint)
        config.conversion.note(node, f"`{path}` is read as text, because it has no function that makes a variable")
    if path.lower().endswith(_MEDIA):
        hint = "Add the test as a case that lists the file under `documents`."
        raise Problem(f"the variable `{name}` is a PDF, an image or a recording", hint)
    if path.endswith((".yaml", ".yml")):
        variables.values[name] = stringify(config.parse(path).value)
        note_copy(config, node, path, "promptfoo turns it into JSON")
    else:
        variables.values[name] = config.files.text(path).strip()
        variables.files[name] = path


def _makes_a_variable(code: str) -> bool:
    """promptfoo calls `get_var` in Python. In JavaScript it calls the default export, which returns an `output`."""
    is_exported = "module.exports" in code or "export default" in code
    return "get_var" in code or (is_exported and "output" in code)


def _fill_in(text: str, values: Mapping[str, Any]) -> str:
    """A variable may itself be a template over the others. One that names an unknown variable stays as it is."""
    for _ in range(_REFERENCE_DEPTH):
        text = BLANK.sub(lambda blank: to_text(values[blank[1]]) if blank[1] in values else blank[0], text)
        if len(text) > limits.CELL_CHARACTERS:
            raise Problem("this test's variables refer to each other in a circle", "Correct them, and convert again.")
    with suppress(TemplateError):
        template = compile_template(text, "nunjucks")
        if "env" in template.variables - values.keys():
            raise reads_environment()
        if template.variables <= values.keys():
            return template.render(values)
    return text


def render(text: str, values: Mapping[str, Any]) -> str:
    """Renders a string of the config, such as an assertion's value, for one test."""
    template = compile_template(text, "nunjucks")
    if "env" in template.variables - values.keys():
        raise reads_environment()
    return template.render(values)


def reads_environment() -> Problem:
    hint = "Write the value out, or give it a name under `defaultTest.vars`, and convert again."
    return Problem("this reads `env`, which a suite's prompts, cases and assertions cannot", hint)


def note_copy(config: Config, node: Node, path: str, reason: str) -> None:
    message = f"the suite holds a copy of `{path}`, because {reason}"
    config.conversion.note(node, message, "From now on, edit the suite and not that file.")
