"""Reads a .prompty file: YAML front matter, and then one template in which lines such as `user:` start the turns."""

import re

from promptjury.common.problems import Problem, Source, suggest
from promptjury.loading.prompt_files.messages import WrittenMessage
from promptjury.loading.texts import split_front_matter
from promptjury.model.suite import Syntax
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse

_SYNTAXES: dict[str, Syntax] = {"jinja2": "jinja", "nunjucks": "jinja", "mustache": "mustache"}
_IMAGE = re.compile(r"!\[[^\]\n]*\]\([^)\n]+\)")
_TURNS_OF_A_THREAD = {
    "jinja": "{% for turn in NAME | default([]) %}\n{{turn.role}}:\n{{turn.content}}\n{% endfor %}",
    "mustache": "{{#NAME}}\n{{role}}:\n{{content}}\n{{/NAME}}",
}


def read_prompty(text: str, path: str) -> WrittenMessage:
    front_matter, body = split_front_matter(text.lstrip("\n"))
    source = Source(path, text.count("\n") - body.count("\n") + 1)
    settings = parse(front_matter, path)
    syntax = _syntax(settings["template"])
    for name in _thread_inputs(settings["inputs"]):
        turns = _TURNS_OF_A_THREAD[syntax].replace("NAME", name)
        body = re.sub(rf"\{{\{{\s*{name}\s*\}}\}}", turns, body)
    return written_dialogue(body, source, syntax)


def written_dialogue(text: str, source: Source, syntax: Syntax | None = None) -> WrittenMessage:
    if image := _IMAGE.search(text):
        line = source.line + text.count("\n", 0, image.start())
        message = "in this format a Markdown image stands for the image itself, but it would be sent as text"
        hint = "Remove it, and attach the image through the `documents` of each case."
        raise Problem(message, hint, Source(source.file, line))
    return WrittenMessage(text, source, None, "dialogue", syntax)


def _syntax(node: Node) -> Syntax:
    """Prompty's versions name it under `template`, `template.type`, `template.format` or `template.format.kind`."""
    for key in ("type", "format", "kind"):
        if node[key].value is not None:
            node = node[key]
    name = node.value if isinstance(node.value, str) else "jinja2"
    if name not in _SYNTAXES:
        raise Problem(f"templates in the format `{name}` cannot be read", suggest(name, _SYNTAXES), node.source)
    return _SYNTAXES[name]


def _thread_inputs(inputs: Node) -> list[str]:
    """The inputs that hold earlier turns. Inputs are a list with names, or a mapping by name."""
    if isinstance(inputs.value, dict):
        by_name = {name: inputs[name] for name in inputs.value}
    else:
        by_name = {each["name"].spelling: each for each in inputs}
    threads = [name for name, each in by_name.items() if "thread" in (each["kind"].value, each["type"].value)]
    return [name for name in threads if name.isidentifier()]
