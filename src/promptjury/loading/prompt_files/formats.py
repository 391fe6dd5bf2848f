"""Tells a prompt file's format from its name and content, so that a structured prompt is never sent as source text."""

import posixpath
import re

from promptjury.common.problems import Problem
from promptjury.loading.prompt_files.collections import refuse_collection
from promptjury.loading.prompt_files.langchain import is_langchain, read_langchain
from promptjury.loading.prompt_files.messages import WrittenMessage, written_template, written_text, written_turn
from promptjury.loading.prompt_files.prompty import read_prompty, written_dialogue
from promptjury.loading.prompt_files.requests import is_turn_list, read_request
from promptjury.loading.texts import CODE_SUFFIXES, DATA_SUFFIXES, read_data, read_text, suffix_of
from promptjury.project.project import Project
from promptjury.providers.chat_logs import as_turns, is_chat
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse, parse_json_line

_STRUCTURE = re.compile(
    r"""
    \b role ["']? \s* : \s* ["']? (system|developer|user|assistant) \b [^{}]{0,200}? \b (content|parts) ["']? \s* :
    | \b (content|parts) ["']? \s* : .{0,200}? \b role ["']? \s* : \s* ["']? (system|developer|user|assistant) \b
    | \b (input_variables|testData|kwargs) ["']? \s* :
    """,
    re.VERBOSE,
)
"""Shows that a file which cannot be parsed was meant as a structured prompt, and not as text."""
_STARTS_WITH_A_TURN = re.compile(r"""\s*(-|\[\s*\{)\s*["']?role["']?\s*:\s*["']?(system|developer|user|assistant)\b""")
_STARTS_WITH_A_MESSAGE_TAG = re.compile(r"\s*<message +role=")
_DOTPROMPT_HELPER = re.compile(r"\{\{~?\s*(role ['\"]|media url=|#if |#each |#unless )")
_FIRST_LINE_IS_A_ROLE = re.compile(r"\s*(# *)?(system|user):[ \t]*\n")
_TEMPLATE_TAG = re.compile(r"\{[{%]")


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
        raise _needs_its_library("Dotprompt", text)
    data = _data_in(project, text, verbatim=verbatim)
    if data is None:
        return _one_text(text)
    messages = _messages_in(project, data)
    if messages is not None:
        return messages
    if not verbatim:
        refuse_collection(data)
    return [written_text(text)]


def _selected(project: Project, node: Node) -> list[WrittenMessage]:
    if not isinstance(node.value, list | dict | None):
        return _one_text(node)
    messages = _messages_in(project, node)
    if messages is None:
        hint = "Select a text, or a list of turns that each have a `role` and a `content`."
        raise Problem("`select` leads to neither a text nor a list of turns", hint, node.source)
    return messages


def _one_text(node: Node) -> list[WrittenMessage]:
    if _STARTS_WITH_A_MESSAGE_TAG.match(node.spelling):
        raise _needs_its_library("Semantic Kernel", node)
    return written_template(node)


def _data_in(project: Project, text: Node, *, verbatim: bool) -> Node | None:
    """The file's content as data, or None if it is only text."""
    path = text.source.file
    suffix = suffix_of(path)
    try:
        if suffix in DATA_SUFFIXES:
            return read_data(project, path)
        if suffix == ".jsonl":
            lines = [line for line in text.value.split("\n") if line.strip()]
            return Node([parse_json_line(line, text.source) for line in lines], text.source)
        if _STARTS_WITH_A_TURN.match(text.value) and not isinstance(as_turns(text.value), list):
            return parse(text.value, path)  # promptfoo reads turns as YAML from a file of any name
    except Problem as problem:
        if _STRUCTURE.search(text.value) and not verbatim:
            raise _with_hint_on_templates(problem, text.value) from None
    return None


def _with_hint_on_templates(problem: Problem, text: str) -> Problem:
    """Other tools render a file first and parse it afterwards, which lets a case's text break out of its turn."""
    line_number = problem.source.line if problem.source else 1
    line = "".join(text.split("\n")[line_number - 1 : line_number])
    if not _TEMPLATE_TAG.search(line):
        return problem
    hint = (
        'Write each template inside the quotes of a turn\'s `content`, as in "{{question}}", with no JSON filter. '
        'In place of a loop over earlier turns, put "{{history}}" in the list.'
    )
    return Problem(problem.message, hint, problem.source)


def _messages_in(project: Project, node: Node) -> list[WrittenMessage] | None:
    """The messages of data in a form that we know."""
    if is_turn_list(node.value):
        return [written_turn(turn) for turn in node]
    if is_chat(as_turns([node.value])):  # a lone turn
        return [written_turn(node)]
    if _is_semantic_kernel(node):
        raise _needs_its_library("Semantic Kernel", node)
    if is_langchain(node.value):
        return read_langchain(project, node)
    return read_request(node)


def _is_semantic_kernel(node: Node) -> bool:
    """Its keys resemble LangChain's, but it describes each variable with a mapping."""
    describes_variables = isinstance(node["input_variables"][0].value, dict)
    has_own_format = node["template_format"].value in ("semantic-kernel", "handlebars", "liquid")
    return bool(node["template"].value and (describes_variables or has_own_format or node["execution_settings"].value))


def _needs_its_library(library: str, node: Node) -> Problem:
    hint = f"Write a script that renders it with {library} and prints the turns, and name it under `prompt.command`."
    return Problem(f"`{node.source.file}` is written for {library}, and only {library} can render it", hint)


def _is_source_code(path: str) -> Problem:
    if suffix_of(path) == ".py":
        hint = "Add `select: NAME` for a constant in it, or name a function under `prompt.function`."
    else:
        hint = "Write a script that prints the prompt, and name it under `prompt.command`."
    message = f"`{posixpath.basename(path)}` is source code, which would be sent as the prompt"
    return Problem(message, f"{hint} If you do mean to send it, add `syntax: none`.")
