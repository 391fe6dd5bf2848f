"""A prompt's keys, its files and its version, to one Prompt."""

import posixpath
from collections.abc import Iterator
from typing import Any, get_args

from promptjury.common.problems import Problem, Source, suggest
from promptjury.metrics.json_schema import Schema
from promptjury.providers.exchange import Role, Tool
from promptjury.templating import Syntax, TemplateError, TreeTemplate, compile_template
from promptjury.workspace.findings import Findings
from promptjury.workspace.manifest import InputMapping, Manifest, MessageSpec, ModelConfig, PromptSpec, TextSpec
from promptjury.workspace.nodes import Node
from promptjury.workspace.project import Project
from promptjury.workspace.suite import Formula, Part, Prompt
from promptjury.workspace.texts import STRUCTURED, read_text
from promptjury.workspace.versions import EVAL, MODEL_CONFIG, OUTPUT_SCHEMA, Version, resolve


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def version_files(version: Version) -> dict[str, str]:
    """By name, with system prompts first."""
    paths = version.project.files.walk(version.path("files"))
    return {stem(path): path for path in sorted(paths, key=lambda path: role_by_name(stem(path)) != "system")}


def role_by_name(name: str) -> Role:
    return "system" if "system" in name.casefold() else "user"


def read_schema(project: Project, node: Node, shared: dict[str, Any] | None = None) -> dict[str, Any] | None:
    """A JSON Schema, written in place or named by its path, with `shared` values filled in."""
    if node.value is None:
        return None
    if isinstance(node.value, str):
        node = project.parse(project.files.find(node.value, node.source.file))
    try:
        if not isinstance(node.value, dict):
            raise Problem("a JSON Schema is a mapping", "Write one, such as {type: object}, or the path of one.")
        return Schema(TreeTemplate(node.value).render(shared) if shared is not None else node.value).definition
    except Problem as problem:
        raise Problem(problem.message, problem.hint, node.source) from None


class PromptReader:
    """Reads one prompt, a candidate's or a judge's. `own` is the version whose eval.yaml it is the candidate of."""

    def __init__(self, project: Project, findings: Findings, spec: PromptSpec, node: Node, own: Version | None = None):
        self.project, self.findings, self.spec, self.node, self.version = project, findings, spec, node, own
        if own:
            self._refuse_own_keys()
        elif spec.ref:
            with findings.needing(node["ref"]):
                self.version = resolve(project, "prompts", spec.ref)
            with findings.at(node["ref"]):
                self.version.verify()

    def read(self, models: tuple[list[str], Node], mapping: tuple[InputMapping, Node] | None = None) -> Prompt:
        """`models` is the default for a prompt that names none; `mapping` is a judge's, which stands beside it."""
        spec, node, version = self.spec, self.node, self.version
        names, named_at, parameters = *models, spec.parameters
        if version:
            names, named_at, parameters = self._model_config(version)
        if spec.model:
            names, named_at = spec.model, node["model"]
        shared = self._vars()
        schema = node["output_schema"]
        if schema.value is None and version and version.has(OUTPUT_SCHEMA):
            schema = Node(OUTPUT_SCHEMA, Source(version.path(OUTPUT_SCHEMA)))
        output_schema: dict[str, Any] | None = {"title": "unread"}  # so that one mistake is not also reported as a lack
        with self.findings.at(schema):
            output_schema = read_schema(self.project, schema, shared)
        return Prompt(
            parts=tuple(self._parts(mapping)),
            models=tuple(names),
            parameters=parameters,
            output_schema=output_schema,
            structured_output=spec.structured_output,
            tools=tuple(Tool(tool.name, tool.description, tool.parameters) for tool in spec.tools),
            vars=shared,
            source=node.source,
            model_source=named_at.source,
        )

    def _refuse_own_keys(self) -> None:
        homes = {"model": MODEL_CONFIG, "parameters": MODEL_CONFIG, "output_schema": OUTPUT_SCHEMA}
        for key in ("model", "parameters", "output_schema", "template", "ref"):
            if getattr(self.spec, key):
                hint = f"It belongs in the version's {homes.get(key, 'files/')}."
                self.findings.error(f"a version's eval sets no `{key}`", hint, self.node[key].source)

    def _model_config(self, version: Version) -> tuple[list[str], Node, dict[str, Any]]:
        if not version.has(MODEL_CONFIG):
            return [], self.node, self.spec.parameters
        with self.findings.needing(self.node):
            node = self.project.parse(version.path(MODEL_CONFIG))
        config = self.findings.read(ModelConfig, node)
        name = f"{config.provider}/{config.model}" if config.model else config.provider
        return [name], node["provider"], config.parameters | self.spec.parameters

    def _vars(self) -> dict[str, Any]:
        shared = dict(self.spec.vars)
        for name, value in self.spec.vars.items():
            if isinstance(value, dict) and "file" in value and value.keys() <= {"file", "select"}:
                with self.findings.at(self.node["vars"][name]):
                    path = self.project.files.find(str(value["file"]), self.node.source.file)
                    whole = "select" not in value and path.lower().endswith(STRUCTURED)
                    select = value.get("select") and str(value["select"])
                    shared[name] = (self.project.parse(path) if whole else read_text(self.project, path, select)).value
        return shared

    def _parts(self, mapping: tuple[InputMapping, Node] | None) -> Iterator[Part]:
        spec, node = self.spec, self.node
        if spec.input_mapping:
            mapping = spec.input_mapping, node["input_mapping"]
        if spec.template is not None or spec.file:
            if mapping:
                hint = "Write `inputs` beside the prompt's text instead."
                self.findings.error(
                    "`inputMapping` maps files, and this prompt has its own text", hint, mapping[1].source
                )
            yield from self._text(spec, None, node, "template", "prompt")
        elif spec.messages or mapping:
            messages, listed = (
                (mapping[0].files, mapping[1]["files"]) if mapping else (spec.messages or [], node["messages"])
            )
            for message, place in zip(messages, listed, strict=True):
                yield from self._text(message, message.role, place, "content", message.role or "prompt")
        elif self.version:
            yield from self._unmapped(self.version)

    def _unmapped(self, version: Version) -> Iterator[Part]:
        """With no mapping, a version sends each of its files, in the role that its eval or else its name gives it."""
        if not (files := version_files(version)):
            self.findings.error(
                f"{version.ref} has no prompt", f"Put its text in {version.path('files')}/.", self.node.source
            )
        entries = [
            MessageSpec.model_construct(file=name, role=role_by_name(name) if len(files) > 1 else None)
            for name in files
        ]
        if self.spec.ref and version.has(EVAL):
            with self.findings.at(self.node):
                own = self.findings.read(Manifest, self.project.parse(version.path(EVAL))).prompt
                if own and own.input_mapping:
                    update = {"inputs": None}
                    entries = [
                        each.model_copy(update=update | {"syntax": each.syntax or own.syntax})
                        for each in own.input_mapping.files
                    ]
        for entry in entries:
            yield from self._text(entry, entry.role, self.node, "content", "prompt")

    def _text(self, spec: TextSpec, role: Role | None, node: Node, inline_key: str, name: str) -> list[Part]:
        with self.findings.at(node["file"]):
            if spec.file:
                text, name = read_text(self.project, self._find(spec.file, node), spec.select), stem(spec.file)
            else:
                text = node[inline_key]
            inputs = {key: Formula(cel, node["inputs"][key].text_source) for key, cel in (spec.inputs or {}).items()}
            syntax = spec.syntax or self.spec.syntax or "jinja"
            turns = _turns(text) if isinstance(text.value, list | dict | None) else [(role, text)]
            return [_part(name, each_role, each, syntax, inputs or None) for each_role, each in turns]
        return []

    def _find(self, file: str, node: Node) -> str:
        if self.version is None:
            return self.project.files.find(file, node.source.file)
        files = version_files(self.version)
        if self.version.has(f"files/{file}") or "/" in file:
            return self.project.files.find(file, self.version.path(EVAL if "/" in file else f"files/{file}"))
        if file not in files:
            raise Problem(f"{self.version.ref} has no file `{file}`", suggest(file, files))
        return files[file]


def _turns(node: Node) -> list[tuple[Any, Node]]:
    turns = [(turn["role"].value, turn["content"]) for turn in node]
    if not turns or any(role not in get_args(Role) or not isinstance(text.value, str) for role, text in turns):
        raise Problem(
            "this is neither text nor a list of messages", "Select a string, or a list of {role, content}.", node.source
        )
    return turns


def _part(name: str, role: Role | None, text: Node, syntax: Syntax, inputs: dict[str, Formula] | None) -> Part:
    part = Part(name, role, text.spelling, syntax, text.text_source, inputs)
    try:
        compile_template(part.text, syntax)
    except TemplateError as error:
        raise Problem(
            error.message, error.hint, Source(part.source.file, part.source.line + error.line - 1, part.source.column)
        ) from None
    if not part.text.strip():
        raise Problem("the prompt's text is empty", "Write it, or remove this message.", part.source)
    return part
