"""JSON Schemas of the files that users write and read, for editors and other tools."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from promptjury.common.settings import JsonObject, Settings
from promptjury.grading.definitions import template_keys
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
        "assertions": _ASSERTIONS | {"description": "For this case alone. Their values are not templates."},
        "metadata": {"type": ["object", "null"], "description": "For policies, filters and reports."},
        "messages": {"type": ["array", "null"], "description": "Turns that follow the prompt, sent as written."},
        "documents": {"description": "Paths of files to attach to the last user turn."},
    },
}
_KEYS_OF_PASTED_TOOLS = "^(type|strict|cache_control|annotations|title|input_schema|inputSchema|outputSchema)$"
"""A pattern, so that editors accept these keys without offering them."""


class _AsUsersWrite(GenerateJsonSchema):
    """Describes all that `read_settings` takes, which is more than the models' own types."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: Any) -> JsonObject:
        """A number or a boolean is read as its text."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def model_schema(self, schema: Any) -> JsonObject:
        """A key of several words may also be written in camel case."""
        definition = super().model_schema(schema)
        properties = definition["properties"]
        properties |= {to_camel(key): value for key, value in properties.items() if "_" in key}
        for key in [key for key in definition.get("required", ()) if "_" in key]:
            definition["required"].remove(key)
            definition.setdefault("allOf", []).append(_one_required(key, to_camel(key)))
        return definition


def _one_required(*keys: str) -> JsonObject:
    return {"anyOf": [{"required": [key]} for key in keys]}


def _schema_of(root: type[Settings], *others: type[Settings]) -> tuple[JsonObject, list[str]]:
    """The root model's schema, and the name under which it defines each of the other models."""
    models = (root, *others)
    references, schema = models_json_schema([(model, "validation") for model in models], schema_generator=_AsUsersWrite)
    root_name, *other_names = [references[model, "validation"]["$ref"].rpartition("/")[2] for model in models]
    return _DIALECT | schema["$defs"].pop(root_name) | schema, other_names


def _suite() -> JsonObject:
    schema, names = _schema_of(Manifest, *METRICS.values())
    definitions = schema["$defs"]
    definition_names = dict(zip(METRICS, names, strict=True))
    definitions["Assertion"] = _assertion(definition_names)
    for type_name, metric_class in METRICS.items():
        properties = definitions[definition_names[type_name]]["properties"]
        for key in template_keys(metric_class):
            _allow_template(properties, key)
            _allow_template(properties, to_camel(key))
        properties |= {"type": True, "kind": True}
    _allow_pasted_tools(definitions["ToolSpec"])
    definitions[definition_names["group"]]["properties"]["assertions"] |= _ASSERTIONS
    properties = schema["properties"]
    properties["assertions"] = _ASSERTIONS | {"description": properties["assertions"]["description"]}
    properties["cases"] = {"type": ["array", "null"], "items": _CASE, "description": properties["cases"]["description"]}
    return schema


def _assertion(definition_names: dict[str, str]) -> JsonObject:
    """An assertion has the keys of its type, or else reuses those of another suite."""
    type_key = {"enum": sorted(definition_names), "description": "What it checks. `type` and `kind` mean the same."}
    use_key = {"type": "string", "description": "A suite whose assertions are reused. `label` picks one of them."}
    keys_by_type = [
        {
            "if": {"properties": {"type": {"const": type_name}, "kind": {"const": type_name}, "use": False}},
            "then": {"$ref": f"#/$defs/{name}"},
        }
        for type_name, name in definition_names.items()
    ]
    return {
        "type": "object",
        "properties": {"type": type_key, "kind": type_key, "use": use_key},
        "oneOf": [{"required": ["type"]}, {"required": ["kind"]}, {"required": ["use"]}],
        "allOf": keys_by_type,
    }


def _allow_template(properties: JsonObject, key: str) -> None:
    """Whatever the key's own type is, a template may stand there, and so may one value in place of a list."""
    own = properties.get(key)
    if own:
        properties[key] = {"anyOf": [own, {"type": ["string", "number"]}], "description": own.get("description", "")}


def _allow_pasted_tools(tool: JsonObject) -> None:
    """A tool may be written as OpenAI, Anthropic or an MCP server writes it."""
    properties = tool["properties"]
    tool["patternProperties"] = {_KEYS_OF_PASTED_TOOLS: True}
    properties["function"] = {"anyOf": [properties["function"], {"$ref": "#/$defs/ToolSpec"}]}
    tool["required"] = []
    tool |= _one_required("name", "function")


def _config() -> JsonObject:
    schema, _ = _schema_of(ProjectConfig)
    return schema


def _results() -> JsonObject:
    schema = msgspec.json.schema(Report)
    for definition in schema["$defs"].values():
        if "properties" in definition:
            definition["additionalProperties"] = False
    return _DIALECT | {"description": "results.json: every run of one command, case by case."} | schema


SCHEMAS: dict[str, Callable[[], JsonObject]] = {"suite": _suite, "config": _config, "results": _results}


def schema_text(name: str) -> str:
    return json.dumps(SCHEMAS[name](), indent=2) + "\n"


def editor_schemas(root: Path) -> dict[Path, str]:
    """The files at which the starter files point editors."""
    return {root / EDITOR_FOLDER / f"{name}.json": schema_text(name) for name in ("suite", "config")}
