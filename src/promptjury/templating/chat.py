"""Builds a prompt as promptfoo does: it renders the text first, and then reads the result as turns if it can.

`promptjury convert` names `build` as a suite's `prompt.function` when only rendering shows what the turns are.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from promptjury.templating.compiling import compile_template
from promptjury.templating.nunjucks import stringify

RENAMED_PREFIX = "var_"
RENAMED_VARIABLES = ("id", "messages", "documents", "assertions", "metadata")
"""A case's fields with these names have a meaning, so a promptfoo variable with one is stored with the prefix."""


def build(case: dict[str, Any]) -> str | list[Any]:
    """The template is the variable `chat_template`, or is in the file that `chat_template_file` names."""
    if "chat_template_file" in case:
        template = Path(case["chat_template_file"]).read_text(encoding="utf-8-sig")
    else:
        template = case["chat_template"]
    variables = {name: value for name, value in case.items() if name not in RENAMED_VARIABLES}
    for name in RENAMED_VARIABLES:
        if RENAMED_PREFIX + name in case:
            variables[name] = case[RENAMED_PREFIX + name]
    text = render_prompt(template, variables)
    return read_turns(text) or text


def render_prompt(template: str, variables: Mapping[str, Any]) -> str:
    """In a template that is JSON, each string is rendered on its own, so that the result is JSON too."""
    try:
        tree = json.loads(template)
    except ValueError:
        return compile_template(template, "nunjucks").render(variables)
    return stringify(_render_strings(tree, variables), indent=2)


def _render_strings(tree: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(tree, str):
        return compile_template(tree, "nunjucks").render(variables)
    if isinstance(tree, list):
        return [_render_strings(item, variables) for item in tree]
    if isinstance(tree, dict):
        return {key: _render_strings(item, variables) for key, item in tree.items()}
    return tree


def read_turns(text: str) -> list[Any]:
    """The turns that the text lists in JSON or YAML. It is empty if the text is anything else."""
    turns = None
    with suppress(ValueError, yaml.YAMLError):
        turns = yaml.safe_load(text) if text.strip().startswith("- role:") else json.loads(text)
    if isinstance(turns, list) and all(isinstance(turn, dict) and "role" in turn for turn in turns):
        return turns
    return []
