"""JSON Schemas of the files that users write and read, for editors and other tools."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from promptjury.common.settings import Settings
from promptjury.grading.assertion import TEMPLATED_KEYS
from promptjury.grading.registry import METRICS
from promptjury.loading.manifest.suite import Manifest
from promptjury.model.run import Report
from promptjury.project.config import ProjectConfig

EDITOR_FOLDER = "evals/.schemas"
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_ASSERTIONS = {"type": ["array", "null"], "items": {"$ref": "#/$defs/Assertion"}}
_CASE = {
    "type": "object",
    "description": "Any other field is a template variable, and case.FIELD in CEL.",
    "properties": {
        "id": {"type": ["string", "number", "null"], "description": "By default, a digest of the case's content."},
        "assertions": _ASSERTIONS | {"description": "For this case alone; their values are literal."},
        "metadata": {"type": ["object", "null"], "description": "For policies, filters and reports."},
        "messages": {"type": ["array", "null"], "description": "Turns that follow the prompt, sent as written."},
        "documents": {"description": "Paths of files to attach to the last user turn."},
    },
}


class _AsWeRead(GenerateJsonSchema):
    """Describes what `read_settings` takes, which is more than the models' own types."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def model_schema(self, schema: Any) -> dict[str, Any]:
        definition = super().model_schema(schema)
        keys = definition["properties"]
        keys |= {to_camel(key): value for key, value in keys.items() if "_" in key}
        if twofold := [key for key in definition.get("required", ()) if "_" in key]:
            definition["required"] = [key for key in definition["required"] if key not in twofold]
            definition["allOf"] = [{"anyOf": [{"required": [key]}, {"required": [to_camel(key)]}]} for key in twofold]
        return definition


def _schema(root: type[Settings], *others: type[Settings]) -> tuple[dict[str, Any], list[str]]:
    """With the name, among its definitions, of each of the other models."""
    references, schema = models_json_schema(
        [(model, "validation") for model in (root, *others)], schema_generator=_AsWeRead
    )
    own, *names = [references[model, "validation"]["$ref"].rpartition("/")[2] for model in (root, *others)]
    return _DIALECT | schema["$defs"].pop(own) | schema, names


def _suite() -> dict[str, Any]:
    schema, names = _schema(Manifest, *METRICS.values())
    definitions, keys = schema["$defs"], schema["properties"]
    kind = {"enum": sorted(METRICS), "description": "What it checks; `type` and `kind` mean the same."}
    definitions["Assertion"] = {
        "type": "object",
        "properties": {"type": kind, "kind": kind},
        "oneOf": [{"required": ["type"]}, {"required": ["kind"]}],
        "allOf": [
            {
                "if": {"properties": {key: {"const": type} for key in ("type", "kind")}},
                "then": {"$ref": f"#/$defs/{name}"},
            }
            for type, name in zip(METRICS, names, strict=True)
        ],
    }
    for name in names:
        own = definitions[name]["properties"]
        for key in own.keys() & TEMPLATED_KEYS:  # a template, or one value for a list, may stand there
            described = {word: own[key].pop(word) for word in ("description",) if word in own[key]}
            own[key] = {"anyOf": [own[key], {"type": ["string", "number"]}], **described}
        own |= {"type": True, "kind": True}
    tool = {"$ref": "#/$defs/ToolSpec"}  # it takes the providers' own shapes too
    own = definitions["ToolSpec"]["properties"]
    own |= {"type": True, "strict": True, "input_schema": own["parameters"], "function": tool}
    definitions["ToolSpec"] |= {"required": [], "anyOf": [{"required": ["name"]}, {"required": ["function"]}]}
    keys["assertions"] = _ASSERTIONS | {"description": keys["assertions"]["description"]}
    keys["cases"] = {"type": ["array", "null"], "items": _CASE, "description": keys["cases"]["description"]}
    return schema


def _results() -> dict[str, Any]:
    schema = msgspec.json.schema(Report)
    for definition in schema["$defs"].values():
        if "properties" in definition:
            definition["additionalProperties"] = False
    return _DIALECT | {"description": "results.json: every run of one command, case by case."} | schema


SCHEMAS: dict[str, Callable[[], dict[str, Any]]] = {
    "suite": _suite,
    "config": lambda: _schema(ProjectConfig)[0],
    "results": _results,
}


def schema_text(name: str) -> str:
    return json.dumps(SCHEMAS[name](), indent=2) + "\n"


def editor_schemas(root: Path) -> dict[Path, str]:
    """The files that the scaffolds point editors at."""
    return {root / EDITOR_FOLDER / f"{name}.json": schema_text(name) for name in ("suite", "config")}
