"""Reads the text of a prompt, from the manifest, from files or from a version, into MessageTemplates."""

import json
import posixpath
import re
from functools import partial
from pathlib import PurePosixPath

from msgspec.structs import replace
from pydantic.alias_generators import to_snake

from promptjury.common.problems import Problem, Source, suggest
from promptjury.loading.expressions import read_expression
from promptjury.loading.manifest.prompt import MessageSpec, PromptSpec, TextSpec
from promptjury.loading.prompt_files.formats import read_prompt_file
from promptjury.loading.prompt_files.messages import (
    WrittenMessage,
    plain_role,
    written_history,
    written_template,
    written_text,
    written_turn,
)
from promptjury.loading.texts import read_text, suffix_of
from promptjury.model.messages import Role
from promptjury.model.suite import MessageTemplate, Syntax
from promptjury.project.files import is_inside
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.project.versions import EVAL, Version
from promptjury.syntax.nodes import Node
from promptjury.targets.rendering import strings_in, templates_of
from promptjury.templating import IncludedTexts, TemplateError, collect_includes

_NAME_IN_A_PYTHON_FILE = re.compile(r"(?P<path>.+\.py):(?P<name>[\w.]+)")


def file_name(path: str) -> str:
    """The name by which versions and CEL know a prompt's file: all before the first dot."""
    return posixpath.basename(path).partition(".")[0]


def role_by_name(name: str) -> Role:
    return "system" if "system" in name.casefold() else "user"


def version_files(version: Version) -> dict[str, str]:
    """The path of each of a version's files by its name, with system prompts first."""
    paths: dict[str, str] = {}
    for path in version.project.files.walk(version.path("files")):
        name = file_name(path)
        if name in paths:
            hint = "Rename one: a version knows a file by its name up to the first dot."
            raise Problem(f"`{paths[name]}` is also called `{name}`", hint, Source(path))
        paths[name] = path
    if not paths:
        raise Problem(f"{version.ref} has no prompt", f"Put its text in {version.path('files')}/.")
    return {name: paths[name] for name in sorted(paths, key=lambda name: role_by_name(name) != "system")}


def source_of_line(findings: Findings, part: MessageTemplate, line: int, word: str = "") -> Source:
    """The place of a line of the part's text, or of a word in that line."""
    if part.form == "turn":
        return part.source
    rest = part.text.split("\n", line - 1)[-1].lstrip()
    first_line = rest.partition("\n")[0]
    column = max(first_line.find(word, first_line.find("{") + 1), 0) if word else 0
    return findings.within(part.source, part.text, len(part.text) - len(rest) + column)


class PartsReader:
    """Reads the parts of one prompt. `version` is the one whose files the prompt sends, if any."""

    def __init__(self, project: Project, findings: Findings, spec: PromptSpec, version: Version | None) -> None:
        self._project = project
        self._findings = findings
        self._spec = spec
        self._version = version

    def read(self, node: Node) -> list[MessageTemplate]:
        spec = self._spec
        if spec.template is not None:
            return self._compiled(written_template(node["template"]), "prompt", spec, node)
        if spec.file is not None:
            return self._file(spec, None, node)
        if spec.input_mapping:
            return self.messages(spec.input_mapping.files, node["input_mapping"]["files"])
        if spec.messages:
            return self.messages(spec.messages, node["messages"])
        if self._version:
            return self._whole_version(self._version, node)
        return []

    def messages(self, specs: list[MessageSpec], node: Node) -> list[MessageTemplate]:
        parts = []
        for index, spec in enumerate(specs):
            with self._findings.at(node[index]):
                parts += self._message(spec, node[index])
        return parts

    def _message(self, spec: MessageSpec, node: Node) -> list[MessageTemplate]:
        role = plain_role(spec.role)
        if spec.turns is not None:
            history = written_history(node if isinstance(node.value, str) else node["turns"])
            return self._compiled([history], "turns", spec, node)
        if spec.file is None:
            return self._compiled([_inline_turn(role, node)], str(spec.role), spec, node)
        parts = self._file(spec, role, node)
        if spec.select is None and any(part.role is None and part.form == "text" for part in parts):
            raise Problem("a message needs a `role`", "Add `role: system`, `user` or `assistant`.")
        return parts

    def _whole_version(self, version: Version, node: Node) -> list[MessageTemplate]:
        """With no mapping, a version sends each of its files, in the role that its eval or else its name gives it."""
        if self._spec.ref and version.has(EVAL):
            in_eval = self._project.parse(version.path(EVAL))["prompt"]
            own = self._findings.read(PromptSpec, in_eval) if in_eval.value else None
            if own and own.input_mapping:
                unmapped = [
                    file.model_copy(update={"inputs": None, "syntax": file.syntax or own.syntax})
                    for file in own.input_mapping.files
                ]
                return self.messages(unmapped, in_eval["input_mapping"]["files"])
        names = version_files(version)
        parts = []
        for name in names:
            role = role_by_name(name) if len(names) > 1 else None
            parts += self._file(TextSpec.model_construct(file=name), role, node)
        return parts

    def _file(self, spec: TextSpec, role: Role | None, node: Node) -> list[MessageTemplate]:
        """`role` is for a file that holds one text. Turns keep their own roles."""
        assert spec.file is not None
        with self._findings.needing(node["file"]):
            path = self._find(spec.file.removeprefix("file://"), node)
            verbatim = (spec.syntax or self._spec.syntax) == "none"
            messages = read_prompt_file(self._project, path, spec.select, verbatim=verbatim)
            for index, message in enumerate(messages):
                if message.form == "text" and message.role is None:
                    messages[index] = message._replace(role=role)
            return self._compiled(messages, file_name(spec.file), spec, node)

    def _find(self, file: str, node: Node) -> str:
        files = self._project.files
        version = self._version
        if named := _NAME_IN_A_PYTHON_FILE.fullmatch(file):
            hint = f"For a constant, write `file: {named['path']}` with `select: {named['name']}`."
            raise Problem(f"`{file}` is not the path of a file", f"{hint} For a function, use `prompt.function`.")
        if version is None:
            return files.find(file, node.source.file)
        if version.has(f"files/{file}"):
            return files.find(f"files/{file}", version.path(EVAL))
        if "/" in file:
            return files.find(file, version.path(EVAL))
        by_name = version_files(version)
        if file not in by_name:
            raise Problem(f"{version.ref} has no file `{file}`", suggest(file, by_name))
        return by_name[file]

    def _compiled(self, messages: list[WrittenMessage], name: str, spec: TextSpec, node: Node) -> list[MessageTemplate]:
        inputs = None
        if spec.inputs is not None:
            inputs = {key: read_expression(self._findings, node["inputs"][key]) for key in spec.inputs}
        parts = []
        for message in messages:
            if not message.text.strip():
                raise Problem("the prompt's text is empty", "Write it, or remove this message.", message.source)
            if spec.trim:
                message = message._replace(text=message.text.strip())
            syntax = self._syntax(message, spec)
            part = MessageTemplate(name, message.role, message.text, syntax, message.source, inputs, message.form)
            try:
                part = replace(part, includes=self._includes(part))
                templates_of(part)
            except TemplateError as error:
                raise Problem(error.message, error.hint, source_of_line(self._findings, part, error.line)) from None
            parts.append(part)
        return parts

    def _syntax(self, message: WrittenMessage, spec: TextSpec) -> Syntax:
        if message.form == "history":
            return "jinja"
        by_suffix: Syntax = "mustache" if suffix_of(message.source.file) == ".mustache" else "jinja"
        return spec.syntax or message.syntax or self._spec.syntax or by_suffix

    def _includes(self, part: MessageTemplate) -> IncludedTexts:
        read = partial(self._included_text, part)
        texts = strings_in(json.loads(part.text)) if part.form == "turn" else [part.text]
        included: dict[str, str] = {}
        for text in texts:
            included.update(collect_includes(text, part.syntax, read))
        return tuple(included.items())

    def _included_text(self, part: MessageTemplate, name: str) -> str:
        """An application gives its loader a folder that we do not know, so each folder above the text is tried."""
        names = [name]
        if part.syntax == "mustache":  # a partial is named without its suffix
            names += [f"{name}.mustache", name + suffix_of(part.source.file)]
        for folder in PurePosixPath(part.source.file).parents:
            for candidate in names:
                path = posixpath.normpath(posixpath.join(folder, candidate.lstrip("/")))
                if is_inside(path) and self._project.files.exists(path):
                    return str(read_text(self._project, path, None).value)
        hint = "Give its path from this file's folder, or from a folder above it in the repository."
        raise Problem(f"there is no file `{name}` to include", hint, part.source)


def _inline_turn(role: Role | None, node: Node) -> WrittenMessage:
    turn = {to_snake(key): value for key, value in node.value.items() if key not in TextSpec.model_fields}
    if role and turn.keys() == {"role", "content"} and not isinstance(turn["content"], list):
        return written_text(node["content"], role)
    return written_turn(Node(turn, node.source))
