"""Tells a prompt file's format from its name and content, so that a structured prompt is never sent as source text."""

import posixpath
import re
from typing import Any

from promptjury.common.problems import Problem
from promptjury.loading.prompt_files.langchain import is_langchain, read_langchain
from promptjury.loading.prompt_files.messages import WrittenMessage, written_template, written_text, written_turn
from promptjury.loading.prompt_files.prompty import read_prompty, written_dialogue
from promptjury.loading.texts import CODE_SUFFIXES, DATA_SUFFIXES, read_data, read_text, suffix_of
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse_json_line

_PROMPT_KEY = re.compile(r"(\w+[_-])?(prompts?|templates?|messages?)|system|user|instructions?|test_?data", re.I)
_ROLE_KEY = re.compile(r"""\brole["']?\s*:\s*["']?(system|developer|user|assistant)\b""")
_DOTPROMPT_HELPER = re.compile(r"\{\{~?\s*(role ['\"]|media url=|#if |#each |#unless )")
_FIRST_LINE_IS_A_ROLE = re.compile(r"\s*(# *)?(system|user):[ \t]*\n")


def read_prompt_file(project: Project, path: str, select: str | None, *, verbatim: bool) -> list[WrittenMessage]:
    """The file's turns, or its one text. `verbatim` says that the user means a file of code or data to be the text."""
    if select is not None:
        return _selected(project, read_text(project, path, select))
    suffix = suffix_of(path)
    if suffix == ".prompty":
        return [read_prompty(project.files.text(path), path)]
    if suffix in CODE_SUFFIXES and not verbatim:
        raise _is_source_code(path)
    text = read_text(project, path, None)
    if suffix == ".jinja2" and _FIRST_LINE_IS_A_ROLE.match(text.value):  # as Prompt flow writes a chat
        return [written_dialogue(text.value, text.source)]
    if suffix == ".prompt" and _DOTPROMPT_HELPER.search(text.value):
        hint = "Write a script that renders it with Dotprompt and prints the turns, and name it under `prompt.command`."
        raise Problem(f"`{path}` uses Dotprompt's helpers, which only Dotprompt can render", hint)
    data = _data_in(project, text)
    if data is None:
        return written_template(text)
    if (messages := _messages_in(project, data)) is not None:
        return messages
    if not verbatim and (keys := _prompt_keys(data.value)):
        hint = f"Add `select: {keys[0]}`, or the path of the text. To send the whole file, give it the suffix .txt."
        raise Problem(f"`{path}` holds a prompt among other keys, and the whole file would be sent", hint)
    return [written_text(text)]


def _selected(project: Project, node: Node) -> list[WrittenMessage]:
    if not isinstance(node.value, list | dict | None):
        return written_template(node)
    messages = _messages_in(project, node)
    if messages is None:
        hint = "Select a text, or a list of turns that each have a `role` and a `content`."
        raise Problem("`select` leads to neither a text nor a list of turns", hint, node.source)
    return messages


def _data_in(project: Project, text: Node) -> Node | None:
    """The file's content as data, or None if it is only text."""
    path = text.source.file
    suffix = suffix_of(path)
    try:
        if suffix in DATA_SUFFIXES:
            return read_data(project, path)
        if suffix == ".jsonl":
            lines = [line for line in text.value.split("\n") if line.strip()]
            return Node([parse_json_line(line, text.source) for line in lines], text.source)
    except Problem as problem:
        if suffix in (*DATA_SUFFIXES, ".jsonl") and _ROLE_KEY.search(text.value):
            hint = f"{problem.hint} Write each template inside the quotes of a turn's `content`."
            raise Problem(problem.message, hint, problem.source) from None
    return None


def _messages_in(project: Project, node: Node) -> list[WrittenMessage] | None:
    """The messages of data in a form that we know."""
    if _is_turn_list(node.value):
        return [written_turn(turn) for turn in node]
    if is_langchain(node.value):
        return read_langchain(project, node)
    if _is_turn_list(node["messages"].value):  # GitHub's .prompt.yml, or the body of a request
        system = [written_text(node["system"], "system")] if node["system"].value else []
        return system + [written_turn(turn) for turn in node["messages"]]
    return None


def _is_turn_list(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) and "role" in item for item in value)


def _prompt_keys(data: Any, above: str = "") -> list[str]:
    """The dotted paths of the keys that are named as prompts are."""
    paths = []
    for key, value in data.items() if isinstance(data, dict) else ():
        inside = _prompt_keys(value, f"{above}{key}.")
        if _PROMPT_KEY.fullmatch(key) and not inside:
            paths.append(f"{above}{key}")
        paths += inside
    return paths


def _is_source_code(path: str) -> Problem:
    if suffix_of(path) == ".py":
        hint = "Add `select: NAME` for a constant in it, or name a function under `prompt.function`."
    else:
        hint = "Write a script that prints the prompt, and name it under `prompt.command`."
    message = f"`{posixpath.basename(path)}` is source code, which would be sent as the prompt"
    return Problem(message, f"{hint} If you do mean to send it, add `syntax: none`.")
