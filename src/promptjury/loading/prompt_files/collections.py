"""Refuses a file of data that holds prompts among other things, if it would be sent whole.

A prompt may itself be written as JSON or YAML, and then the whole file is meant to be sent.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from promptjury.common.problems import Problem
from promptjury.common.values import as_text
from promptjury.providers.chat_logs import as_turns, is_chat
from promptjury.syntax.nodes import Node

_PROMPT_KEY = re.compile(r"(\w+[_-])?(prompts?|templates?|messages?|instructions?)|system|user|human", re.IGNORECASE)
_SYSTEM_KEY = re.compile(r"system|sys[_-]", re.IGNORECASE)
_USER_KEY = re.compile(r"user|human|prompt|template", re.IGNORECASE)
_COLLECTION_NAMES = ("prompts", "templates")
_TO_SEND_IT_WHOLE = "To send the whole file, give it the suffix .txt."


def refuse_collection(data: Node) -> None:
    if not isinstance(data.value, list | dict) or _is_json_schema(data):
        return
    path = data.source.file
    name = posixpath.basename(path)
    prompts = dict(_prompts_in(data.value, (), is_named=name.partition(".")[0].lower() in _COLLECTION_NAMES))
    has_answers = bool(data["test_data"].value)
    if has_answers or (prompts and not _is_one_template(data.value, prompts)):
        hint = f"{_how_to_select(list(prompts))} {_TO_SEND_IT_WHOLE}"
        raise Problem(f"`{path}` holds a prompt among other keys, and the whole file would be sent", hint)


def _is_json_schema(data: Node) -> bool:
    return isinstance(data["properties"].value, dict) and data["type"].value == "object"


def _prompts_in(value: Any, path: tuple[str, ...], *, is_named: bool) -> Iterator[tuple[str, Any]]:
    """The dotted path and value of each list of turns, and of each text below a key that is named as prompts are."""
    if is_chat(as_turns(value)) or (is_named and isinstance(value, str)):
        yield ".".join(path), value
    elif isinstance(value, dict):
        named = [key for key in value if _PROMPT_KEY.fullmatch(key)]
        for key, item in value.items():
            is_a_prompt = key in named if named else is_named
            yield from _prompts_in(item, (*path, key), is_named=is_a_prompt)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _prompts_in(item, (*path, str(index)), is_named=is_named)


def _is_one_template(data: Any, prompts: dict[str, Any]) -> bool:
    """If the file's variables all stand outside what looks like its prompts, selecting one would lose them."""
    if any(_SYSTEM_KEY.search(path) or "{{" in as_text(prompt) for path, prompt in prompts.items()):
        return False
    return "{{" in as_text(data)


def _how_to_select(paths: list[str]) -> str:
    system = next((path for path in paths if _SYSTEM_KEY.search(path)), None)
    user = next((path for path in paths if _USER_KEY.search(path) and not _SYSTEM_KEY.search(path)), None)
    if system and user:  # selecting just one of them would drop half of the prompt
        return (
            f"List it twice under `prompt.messages`: once with `role: system` and `select: {system}`, "
            f"and once with `role: user` and `select: {user}`."
        )
    if paths:
        return f"Add `select: {paths[0]}`, or the path of another text."
    return "Add `select` with the dotted path of the prompt's text."
