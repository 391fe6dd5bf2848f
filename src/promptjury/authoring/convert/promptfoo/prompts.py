"""Reads a config's prompts, and finds for each the most direct way to write it that sends the same messages."""

import glob
import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from promptjury.authoring.convert.conversion import CONVERT_AGAIN, items_at, mapping_at
from promptjury.authoring.convert.promptfoo.adapters import adapter_command, code_argument, options_argument
from promptjury.authoring.convert.promptfoo.config import DATA_SUFFIXES, FILE, Code, Config, is_code_reference
from promptjury.authoring.convert.promptfoo.providers import Provider
from promptjury.authoring.convert.promptfoo.variables import field_name, note_copy, reads_environment
from promptjury.common.problems import Problem
from promptjury.common.values import dig
from promptjury.syntax.nodes import Node
from promptjury.templating import Template, TemplateError, compile_template
from promptjury.templating.chat import RENAMED_VARIABLES, read_turns, render_prompt
from promptjury.templating.nunjucks import stringify

_TEXT_SUFFIXES = (".txt", ".md", ".j2", ".jsonl", *DATA_SUFFIXES)
_SEPARATOR = re.compile(r"^[ \t]*---[ \t]*$", re.MULTILINE)
_OPEN_TAG = re.compile(r"\{%[^%]*$|\{\{[^}]*$|\{#[^#]*$", re.MULTILINE)
_PROMPT_KEYS = {"id", "raw", "label", "display", "config"}
_CHAT_BUILDER = "promptjury.templating.chat:build"


@dataclass
class Prompt:
    node: Node
    label: str = ""
    id: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    """Its `config`, which is laid over the provider's."""
    text: str = ""
    file: str | None = None
    """The file that a suite can point at for the text."""
    code: Code | None = None
    name: str = ""
    """What to call it when it has no label."""


def read_prompts(config: Config) -> list[Prompt]:
    node = config.follow(config.root["prompts"])
    if node.value is None:
        return [Prompt(config.root, text="{{prompt}}")]
    if isinstance(node.value, dict):
        items = [Node({"raw": raw, "label": label}, node[raw].source) for raw, label in node.value.items()]
    else:
        items = items_at(node)
    prompts = []
    for item in items:
        with config.conversion.problems_as_todo(item):
            prompts += _read_entry(config, config.follow(item))
    return prompts


def _read_entry(config: Config, node: Node) -> list[Prompt]:
    keys = {"raw": node.value} if isinstance(node.value, str) else mapping_at(node)
    raw = keys.get("raw") or keys.get("id")
    if not isinstance(raw, str):
        raise Problem("this prompt has no text under `raw`, and no file under `id`", CONVERT_AGAIN)
    settings = mapping_at(Node(config.value(node["config"]), node.source))
    prompt = Prompt(node, str(keys.get("label") or ""), str(keys.get("id") or ""), settings)
    if raw.startswith(("exec:", "langfuse://", "portkey://", "helicone://")):
        raise Problem(f"the prompt `{raw}` has no equivalent", "Fetch or build it in the suite's `prompt.command`.")
    if not _names_a_file(raw):
        ignored_keys = [] if "raw" in keys else sorted(keys.keys() - _PROMPT_KEYS)
        for key in ignored_keys:
            message = f"promptfoo ignores `{key}` here, so the whole prompt is the text `{raw}`"
            config.conversion.add_todo(
                node[key], message, "Put the text, or file://PATH, under `raw`, and convert again."
            )
        return [replace(prompt, text=raw, name=prompt.id or raw)]
    if is_code_reference(raw):
        code = config.find_code(raw)
        return [replace(prompt, code=code, name=code_argument(config, code))]
    return [each for path in config.find_all(raw) for each in _read_file(config, prompt, path)]


def _names_a_file(raw: str) -> bool:
    if raw.startswith(FILE):
        return True
    is_one_word = len(raw.split()) == 1 and "{{" not in raw
    return is_one_word and (raw.endswith(_TEXT_SUFFIXES) or is_code_reference(raw) or glob.has_magic(raw))


def _read_file(config: Config, prompt: Prompt, path: str) -> list[Prompt]:
    prompt = replace(prompt, name=code_argument(config, Code(path, None)))
    if is_code_reference(path):
        return [replace(prompt, code=Code(path, None))]
    if not path.endswith(_TEXT_SUFFIXES):
        raise Problem(f"`{path}` is not a kind of prompt file that can be converted", "Name it in `prompt.file`.")
    text = config.files.text(path)
    if path.endswith((".txt", ".jsonl")):
        parts = _SEPARATOR.split(text) if path.endswith(".txt") else text.split("\n")
        texts = [part.strip() for part in parts if part.strip()]
        if texts == [text.strip()] and path.endswith(".txt"):
            return [replace(prompt, text=texts[0], file=path)]
        note_copy(config, prompt.node, path, "promptfoo splits it into several prompts")
        return [replace(prompt, text=each) for each in texts]
    if path.endswith(DATA_SUFFIXES):
        return [_read_data_file(config, replace(prompt, text=text, file=path), path)]
    return [replace(prompt, text=text, file=path)]


def _read_data_file(config: Config, prompt: Prompt, path: str) -> Prompt:
    try:
        node = config.parse(path)
    except Problem:
        return prompt  # It may become valid when it is rendered.
    value = config.value(node, read_files=True)
    if value != node.value:
        note_copy(config, prompt.node, path, "it reads other files")
        return replace(prompt, text=stringify(value), file=None)
    return replace(prompt, text=stringify(value))


def prompt_keys(config: Config, prompt: Prompt, provider: Provider, cases: list[dict[str, Any]]) -> dict[str, Any]:
    """The keys of a suite's `prompt` that give its text. `cases` has the variables of each case."""
    if prompt.code:
        options: dict[str, Any] = {"config": prompt.settings}
        if reads_provider(config, prompt):
            options["provider"] = {"id": provider.id_in_code, "label": provider.label}
        arguments = [code_argument(config, prompt.code), *options_argument(options)]
        return adapter_command(config, prompt.code.language, "prompt", *arguments)

    turns = read_turns(prompt.text) if _is_json(prompt.text) else []
    if turns and all(turn.keys() == {"role", "content"} and isinstance(turn["content"], str) for turn in turns):
        return _turns_keys(config, prompt, turns, cases)
    if _is_json(prompt.text):
        return _builder_keys(config, prompt)
    if _OPEN_TAG.search(prompt.text) and "endraw" not in prompt.text:
        message = "a tag in this prompt is not closed on its line, so promptfoo fills in none of its variables"
        hint = "The suite does the same. To fill them in, correct the prompt and remove `syntax: none`."
        config.conversion.note(prompt.node, message, hint)
        return _text_keys(config, prompt) | {"syntax": "none"}
    template_keys = _template_keys(config, prompt, [prompt.text], cases)
    if has_front_matter(prompt):
        return _builder_keys(config, prompt)
    if not provider.is_application and any(read_turns(render_prompt(prompt.text, case)) for case in cases):
        return _builder_keys(config, prompt)
    return _text_keys(config, prompt) | template_keys


def reads_provider(config: Config, prompt: Prompt) -> bool:
    """Whether a prompt function may give each provider a different prompt."""
    return prompt.code is not None and "provider" in config.files.text(prompt.code.path)


def is_plain_text(prompt: Prompt) -> bool:
    return prompt.code is None and not _is_json(prompt.text)


def has_front_matter(prompt: Prompt) -> bool:
    """promptfoo sends a Markdown file's front matter, and `prompt.file` would leave it out."""
    return prompt.file is not None and prompt.file.endswith(".md") and prompt.text.startswith("---\n")


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except ValueError:
        return False


def _text_keys(config: Config, prompt: Prompt) -> dict[str, Any]:
    if prompt.file and prompt.file.endswith(DATA_SUFFIXES):
        note_copy(config, prompt.node, prompt.file, "it is neither a list of turns nor a text file")
    if not prompt.file or prompt.file.endswith(DATA_SUFFIXES):
        return {"template": prompt.text}
    keys: dict[str, Any] = {"file": config.conversion.from_suite(prompt.file)}
    if prompt.file.endswith(".txt"):
        keys["trim"] = True
    return keys


def _turns_keys(config: Config, prompt: Prompt, turns: list[Any], cases: list[dict[str, Any]]) -> dict[str, Any]:
    template_keys = _template_keys(config, prompt, [turn["content"] for turn in turns], cases)
    if prompt.file and prompt.file.endswith(DATA_SUFFIXES):
        return {"file": config.conversion.from_suite(prompt.file), **template_keys}
    if prompt.file:
        return _builder_keys(config, prompt)
    if "syntax" in template_keys:
        syntax = template_keys.pop("syntax")
        turns = [turn | {"syntax": syntax} for turn in turns]
    return {"messages": turns, **template_keys}


def _builder_keys(config: Config, prompt: Prompt) -> dict[str, Any]:
    if prompt.file and (not prompt.file.endswith((".yaml", ".yml")) or not _is_json(prompt.text)):
        return {"function": _CHAT_BUILDER, "vars": {"chat_template_file": config.conversion.from_root(prompt.file)}}
    if prompt.file:
        note_copy(config, prompt.node, prompt.file, "its turns hold more than text")
    return {"function": _CHAT_BUILDER, "vars": {"chat_template": prompt.text}}


def _template_keys(config: Config, prompt: Prompt, texts: list[str], cases: list[dict[str, Any]]) -> dict[str, Any]:
    """`syntax` if Jinja would render some case differently, and `inputs` if a variable had to be renamed."""
    templates = [compile_template(text, "nunjucks") for text in texts]
    variables = {name for template in templates for name in template.variables}
    unknown = variables - {name for case in cases for name in case}
    if "env" in unknown:
        raise reads_environment()
    if "_conversation" in unknown:
        raise Problem("this prompt reads `_conversation`", "Write the tests as the turns of one `conversation`.")
    for name in sorted(unknown):
        config.conversion.note(prompt.node, f"no test has the variable `{name}`, so the prompt gets nothing there")
    if any(_prints_an_object(template, case) for template in templates for case in cases):
        config.conversion.note(prompt.node, "an object in a prompt appears as JSON, and not as `[object Object]`")

    keys: dict[str, Any] = {}
    if not all(_jinja_agrees(template, cases) for template in templates):
        keys["syntax"] = "nunjucks"
    if not variables.isdisjoint(RENAMED_VARIABLES):
        keys["inputs"] = {name: _input_expression(name, cases) for name in sorted(variables)}
    return keys


def _prints_an_object(template: Template, case: dict[str, Any]) -> bool:
    values = [dig(case, ".".join(map(str, use.path))) for use in template.uses if use.printed]
    return any(isinstance(value, dict) for value in values)


def _jinja_agrees(template: Template, cases: list[dict[str, Any]]) -> bool:
    expected = [template.render(case) for case in cases]
    try:
        jinja = compile_template(template.text, "jinja")
        return [jinja.render(case) for case in cases] == expected
    except TemplateError:
        return False


def _input_expression(variable: str, cases: list[dict[str, Any]]) -> str:
    value = f"case.{field_name(variable)}"
    if not any(variable in case for case in cases):
        return '""'
    return value if all(variable in case for case in cases) else f'has({value}) ? {value} : ""'
