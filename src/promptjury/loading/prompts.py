"""Reads the keys of a prompt, with the files and the version that they name, into a Prompt."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from promptjury.common.problems import Problem, Source
from promptjury.loading.manifest.prompt import InputMapping, JudgeSpec, ModelConfig, PromptSpec
from promptjury.loading.prompt_parts import PartsReader, version_files
from promptjury.loading.schemas import read_schema
from promptjury.loading.texts import read_value
from promptjury.loading.tools import Toolset, read_tools, tools_field
from promptjury.model.suite import MessageTemplate, Prompt
from promptjury.project.findings import Findings
from promptjury.project.project import CONFIG, Project
from promptjury.project.versions import DRAFT, MODEL_CONFIG, OUTPUT_SCHEMA, Version, resolve
from promptjury.syntax.nodes import Node

_KEPT_IN_A_VERSION = {
    "model": MODEL_CONFIG,
    "parameters": MODEL_CONFIG,
    "output_schema": OUTPUT_SCHEMA,
    "template": "files/",
    "ref": "files/",
    "command": "files/",
    "function": "files/",
}
"""The keys that a version's eval may not set, and the file that takes the place of each."""
_NOT_FOR_A_JUDGE = ("label", "max_steps")


class PromptAndVersion(NamedTuple):
    prompt: Prompt
    """Its model is the version's, as written. The manifest's own choice of models is applied later."""
    version: Version | None


def read_prompt(
    project: Project,
    findings: Findings,
    spec: PromptSpec,
    node: Node,
    own_version: Version | None = None,
    mapping: tuple[InputMapping, Node] | None = None,
) -> PromptAndVersion:
    """`own_version` is the version whose eval this is. `mapping` is a judge's, which stands beside its prompt.

    Raises Reported if the version cannot be read. After any other mistake, the prompt lacks that one part.
    """
    if own_version:
        _refuse_keys_of_the_version(findings, spec, node)
    version = own_version or _named_version(project, findings, spec, node)
    errors = findings.errors
    variables = _read_vars(project, findings, node["vars"])
    output_schema = None
    if findings.errors == errors:  # the schema may read the variables
        output_schema = _read_output_schema(project, findings, node["output_schema"], version, variables)

    reader = PartsReader(project, findings, spec, version)
    parts: list[MessageTemplate] = []
    with findings.at(node):
        if mapping and spec.input_mapping is None:
            mapped, files = mapping
            parts = reader.messages(mapped.files, files)
        else:
            parts = reader.read(node)

    field = None
    toolset = Toolset()
    with findings.at(node["tools"]):
        field = tools_field(node["tools"])
        if field is None:
            toolset = read_tools(project, findings, node["tools"])

    prompt = Prompt(
        parts=tuple(parts),
        parameters=spec.parameters,
        output_schema=output_schema,
        structured_output=spec.structured_output,
        tools=tuple(toolset.tools.values()),
        tools_field=field,
        handlers=toolset.handlers,
        handler_sources=toolset.handler_sources,
        max_steps=spec.max_steps,
        builder=spec.code,
        vars=variables,
        source=node.source,
        model_source=node.source,
    )
    return PromptAndVersion(_with_model_config(prompt, findings, version), version)


def read_judge(project: Project, findings: Findings, spec: JudgeSpec, node: Node) -> PromptAndVersion:
    """Raises Reported, as `read_prompt` does."""
    for key in _NOT_FOR_A_JUDGE:
        if key in spec.prompt.model_fields_set:
            findings.error(f"`{key}` has no meaning for a judge", "Remove it.", node["prompt"][key].source)
    mapping = (spec.input_mapping, node["input_mapping"]["files"]) if spec.input_mapping else None
    read = read_prompt(project, findings, spec.prompt, node["prompt"], mapping=mapping)
    if read.prompt.handlers or read.prompt.tools_field:
        hint = "Remove `returns`, `function` and `command` from its tools, and list the tools here."
        findings.error("a judge makes one call, so its tools are never run", hint, node["prompt"]["tools"].source)
    return read


def check_version_settings(project: Project, findings: Findings, version: Version) -> None:
    """Checks a version that has no eval. Its text may be in any syntax, so only its other files can be checked."""
    version_files(version)
    source = Source(version.path())
    _read_output_schema(project, findings, Node(None, source), version, {})
    with findings.at(source):
        _with_model_config(Prompt(source=source, model_source=source), findings, version)


def missing_model(version: Version | None) -> Problem:
    if version is None:
        return Problem("this prompt has no model", f"Add `model: PROVIDER/MODEL`, or a default in {CONFIG}.")
    draft = version._replace(number=DRAFT).ref
    command = f"promptjury version set-model-config {draft} --provider NAME --model NAME"
    action = "Set one" if version.number == DRAFT else "Set one in a new draft"
    return Problem(f"{version.ref} has no model config", f"{action}: `{command}`.")


def _refuse_keys_of_the_version(findings: Findings, spec: PromptSpec, node: Node) -> None:
    for key, home in _KEPT_IN_A_VERSION.items():
        if getattr(spec, key):
            hint = f"It belongs in the version's {home}."
            findings.error(f"a version's eval cannot set `{key}`", hint, node[key].source)


def _named_version(project: Project, findings: Findings, spec: PromptSpec, node: Node) -> Version | None:
    if spec.ref is None:
        return None
    with findings.needing(node["ref"]):
        version = resolve(project, "prompts", spec.ref)
    with findings.at(node["ref"]):
        version.verify()
    return version


def _read_vars(project: Project, findings: Findings, node: Node) -> dict[str, Any]:
    variables = dict(node.value or {})
    for name, value in variables.items():
        names_a_file = isinstance(value, dict) and "file" in value and value.keys() <= {"file", "select"}
        if names_a_file:
            entry = node[name]
            with findings.at(entry):
                path = project.files.find(entry["file"].spelling, entry.source.file)
                select = entry["select"].spelling if "select" in value else None
                variables[name] = read_value(project, path, select).value
    return variables


def _read_output_schema(
    project: Project, findings: Findings, node: Node, version: Version | None, variables: dict[str, Any]
) -> dict[str, Any] | None:
    if node.value is None and version and version.has(OUTPUT_SCHEMA):
        node = Node(OUTPUT_SCHEMA, Source(version.path(OUTPUT_SCHEMA)))
    with findings.at(node):
        return read_schema(project, node, variables)
    return None


def _with_model_config(prompt: Prompt, findings: Findings, version: Version | None) -> Prompt:
    if version is None or not version.has(MODEL_CONFIG):
        return prompt
    path = version.path(MODEL_CONFIG)
    with findings.needing(Source(path)):
        node = version.project.parse(path)
    config = findings.read(ModelConfig, node)
    model = f"{config.provider}/{config.model}" if config.model else config.provider
    parameters = config.parameters | prompt.parameters
    return replace(prompt, models=(model,), parameters=parameters, model_source=node["provider"].source)
