"""A prompt's keys, its files and its version, to one Prompt."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

from promptjury.common.problems import Problem, Source, suggest
from promptjury.grading.json_schema import Schema
from promptjury.loading.manifest.prompt import InputMapping, MessageSpec, ModelConfig, PromptSpec, TextSpec
from promptjury.loading.texts import STRUCTURED, read_text
from promptjury.loading.tools import Toolset, read_tools, tools_field
from promptjury.model.messages import Role
from promptjury.model.suite import Expression, MessageTemplate, Prompt
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.project.versions import EVAL, MODEL_CONFIG, OUTPUT_SCHEMA, Version, resolve
from promptjury.syntax.nodes import Node
from promptjury.templating import TemplateError, TreeTemplate, compile_template


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def version_files(version: Version) -> dict[str, str]:
    """By name, with system prompts first."""
    found: dict[str, str] = {}
    for path in version.project.files.walk(version.path("files")):
        if (first := found.setdefault(stem(path), path)) != path:
            hint = "Rename one: a version knows a file by its name up to the first dot."
            raise Problem(f"`{first}` is also called `{stem(path)}`", hint, Source(path))
    if not found:
        raise Problem(f"{version.ref} has no prompt", f"Put its text in {version.path('files')}/.")
    return dict(sorted(found.items(), key=lambda entry: role_by_name(entry[0]) != "system"))


def role_by_name(name: str) -> Role:
    return "system" if "system" in name.casefold() else "user"


def read_schema(project: Project, node: Node, shared: dict[str, Any] | None = None) -> dict[str, Any] | None:
    """A JSON Schema, written in place or named by its path, with `shared` values filled in."""
    if node.value is None:
        return None
    if isinstance(node.value, dict) and list(node.value) == ["file"]:
        node = node["file"]
    if isinstance(node.value, str):
        node = project.parse(project.files.find(node.value, node.source.file))
    try:
        if not isinstance(node.value, dict):
            raise Problem("a JSON Schema is a mapping", "Write one, such as {type: object}, or the path of one.")
        schema = Schema(TreeTemplate(node.value).render(shared) if shared is not None else node.value)
        if node.value and not schema.constrains:
            hint = "Give the schema itself, with no wrapper, as in {type: object, properties: {...}}."
            raise Problem("this JSON Schema allows any value", hint)
        return schema.definition
    except Problem as problem:
        raise Problem(problem.message, problem.hint, node.source) from None


class PromptReader:
    """Reads one prompt, a candidate's or a judge's. `own` is the version whose eval.yaml it is the candidate of.

    `unread` holds which of its text, model, vars and output_schema a mistake hides; reading adds to it.
    """

    def __init__(
        self, project: Project, findings: Findings, spec: PromptSpec, node: Node, unread: set[str], own: Version | None
    ) -> None:
        self.project, self.findings, self.spec, self.node = project, findings, spec, node
        self.unread, self.version = unread, own
        if own:
            self._refuse_own_keys()
        elif spec.ref:
            with self._reading(node["ref"], "text", "model", "output_schema"):
                self.version = resolve(project, "prompts", spec.ref)
            if self.version:
                with findings.at(node["ref"]):
                    self.version.verify()

    def read(self, default_models: tuple[list[str], Node], mapping: tuple[InputMapping, Node] | None = None) -> Prompt:
        """`mapping` is a judge's, which stands beside its prompt."""
        spec, node = self.spec, self.node
        (names, named_at), parameters = default_models, spec.parameters
        if self.version or "model" in self.unread:
            names, named_at = [], node
        if self.version and self.version.has(MODEL_CONFIG):
            with self._reading(Source(path := self.version.path(MODEL_CONFIG)), "model"):
                config = self.findings.read(ModelConfig, written := self.project.parse(path))
                names = [f"{config.provider}/{config.model}" if config.model else config.provider]
                named_at, parameters = written["provider"], config.parameters | parameters
        if spec.model:
            names, named_at = spec.model, node["model"]
        shared, parts = self._vars(), list[MessageTemplate]()
        if "text" not in self.unread:
            with self._reading(node, "text"):
                parts += self._parts((spec.input_mapping, node["input_mapping"]) if spec.input_mapping else mapping)
        field, toolset = None, Toolset()
        with self.findings.at(node["tools"]):
            field = tools_field(node["tools"])
            if field is None:
                toolset = read_tools(self.project, self.findings, node["tools"])
        return Prompt(
            parts=tuple(parts),
            models=tuple(names),
            parameters=parameters,
            output_schema=self._output_schema(shared),
            structured_output=spec.structured_output,
            tools=tuple(toolset.tools.values()),
            tools_field=field,
            handlers=toolset.handlers,
            max_steps=spec.max_steps,
            builder=spec.code,
            vars=shared,
            source=node.source,
            model_source=named_at.source,
        )

    @contextmanager
    def _reading(self, place: Node | Source, *aspects: str) -> Iterator[None]:
        errors = self.findings.errors
        with self.findings.at(place):
            yield
        if self.findings.errors > errors:
            self.unread.update(aspects)

    def _refuse_own_keys(self) -> None:
        homes = {"model": MODEL_CONFIG, "parameters": MODEL_CONFIG, "output_schema": OUTPUT_SCHEMA}
        for key in (*homes, "template", "ref"):
            if getattr(self.spec, key):
                hint = f"It belongs in the version's {homes.get(key, 'files/')}."
                self.findings.error(f"a version's eval sets no `{key}`", hint, self.node[key].source)

    def _vars(self) -> dict[str, Any]:
        shared = dict(self.spec.vars)
        for name, value in self.spec.vars.items():
            if isinstance(value, dict) and "file" in value and value.keys() <= {"file", "select"}:
                with self._reading(node := self.node["vars"][name], "vars"):
                    path = self.project.files.find(node["file"].spelling, node.source.file)
                    select = node["select"].spelling if "select" in value else None
                    whole = select is None and path.lower().endswith(STRUCTURED)
                    shared[name] = (self.project.parse(path) if whole else read_text(self.project, path, select)).value
        return shared

    def _output_schema(self, shared: dict[str, Any]) -> dict[str, Any] | None:
        node = self.node["output_schema"]
        if node.value is None and self.version and self.version.has(OUTPUT_SCHEMA):
            node = Node(OUTPUT_SCHEMA, Source(self.version.path(OUTPUT_SCHEMA)))
        if "output_schema" not in self.unread and ("vars" not in self.unread or node.value is None):
            with self.findings.at(node):
                return read_schema(self.project, node, shared)
        return {"title": "unread"}  # allows anything, so that one mistake is not also reported as a lack

    def _parts(self, mapping: tuple[InputMapping, Node] | None) -> Iterator[MessageTemplate]:
        spec, node = self.spec, self.node
        if spec.template is not None or spec.file is not None:
            yield from self._text(spec, None, node, "template")
        elif mapping:
            yield from self._messages(mapping[0].files, mapping[1]["files"])
        elif spec.messages:
            yield from self._messages(spec.messages, node["messages"])
        elif self.version:
            yield from self._unmapped(self.version)

    def _messages(self, messages: list[MessageSpec], node: Node) -> Iterator[MessageTemplate]:
        for message, place in zip(messages, node, strict=True):
            yield from self._text(message, message.role, place, "content")

    def _unmapped(self, version: Version) -> Iterator[MessageTemplate]:
        """With no mapping, a version sends each of its files, in the role that its eval or else its name gives it."""
        if self.spec.ref and version.has(EVAL):
            node = self.project.parse(version.path(EVAL))["prompt"]
            if node.value and (own := self.findings.read(PromptSpec, node)).input_mapping:
                files = own.input_mapping.files
                bare = [each.model_copy(update={"inputs": None, "syntax": each.syntax or own.syntax}) for each in files]
                yield from self._messages(bare, node["input_mapping"]["files"])
                return
        for name in (names := version_files(version)):
            yield from self._text(
                TextSpec.model_construct(file=name), role_by_name(name) if len(names) > 1 else None, self.node, ""
            )

    def _text(self, spec: TextSpec, role: Role | None, node: Node, inline_key: str) -> list[MessageTemplate]:
        with self.findings.at(node["file"]):
            text, name = node[inline_key], str(role or "prompt")
            if spec.file is not None:
                text, name = read_text(self.project, self._find(spec.file, node), spec.select), stem(spec.file)
            inputs = None
            if spec.inputs is not None:
                inputs = {key: Expression(cel, node["inputs"][key].text_source) for key, cel in spec.inputs.items()}
            syntax = spec.syntax or self.spec.syntax or "jinja"
            turns = _turns(text) if isinstance(text.value, list | dict | None) else [(role, text)]
            parts = [MessageTemplate(name, who, each.spelling, syntax, each.text_source, inputs) for who, each in turns]
            return list(map(self._checked, parts))
        return []

    def _checked(self, part: MessageTemplate) -> MessageTemplate:
        if not part.text.strip():
            raise Problem("the prompt's text is empty", "Write it, or remove this message.", part.source)
        try:
            compile_template(part.text, part.syntax)
        except TemplateError as error:
            rest = part.text.split("\n", error.line - 1)[-1].lstrip()
            source = self.findings.within(part.source, part.text, len(part.text) - len(rest))
            raise Problem(error.message, error.hint, source) from None
        return part

    def _find(self, file: str, node: Node) -> str:
        if self.version is None:
            return self.project.files.find(file, node.source.file)
        if self.version.has(f"files/{file}"):
            return self.project.files.find(f"files/{file}", self.version.path(EVAL))
        if "/" in file:
            return self.project.files.find(file, self.version.path(EVAL))
        if file not in (files := version_files(self.version)):
            raise Problem(f"{self.version.ref} has no file `{file}`", suggest(file, files))
        return files[file]


def _turns(node: Node) -> list[tuple[Any, Node]]:
    turns = [(turn["role"].value, turn["content"]) for turn in node]
    if not turns or any(role not in get_args(Role) or not isinstance(text.value, str) for role, text in turns):
        raise Problem(
            "this is neither text nor a list of messages", "Select a string, or a list of {role, content}.", node.source
        )
    return turns
