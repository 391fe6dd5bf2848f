"""JSON Schemas of the files that users write and read, for editors and other tools."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from pydantic.alias_generators import to_camel

from promptjury.metrics.registry import metric_schemas
from promptjury.runs.records import Report
from promptjury.workspace.manifest import Manifest, ProjectConfig

EDITOR_FOLDER = "evals/.schemas"
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def _suite() -> dict[str, Any]:
    schema = Manifest.model_json_schema()
    assertions = {"type": ["array", "null"], "items": {"$ref": "#/$defs/Assertion"}}
    schema["$defs"]["Assertion"] = {
        "anyOf": [
            _assertion(name, keys, spelling) for name, keys in metric_schemas().items() for spelling in ("type", "kind")
        ]
    }
    schema["$defs"]["ToolSpec"] |= {
        "additionalProperties": True,
        "required": [],
    }  # it takes the providers' own shapes too
    case = {
        "type": "object",
        "properties": {"assertions": assertions, "metadata": {"type": "object"}, "messages": {"type": "array"}},
    }
    schema["properties"] |= {"assertions": assertions, "cases": {"type": ["array", "null"], "items": case}}
    return _in_both_spellings(schema)


def _assertion(name: str, keys: dict[str, Any], spelling: str) -> dict[str, Any]:
    # Such a key may also be a template, or a bare number.
    loose = {
        key: {"description": keys["properties"][key].get("description", "")}
        for key in ("value", "arguments")
        if key in keys["properties"]
    }
    return keys | {
        "properties": {spelling: {"const": name}, **keys["properties"], **loose},
        "required": [spelling, *keys.get("required", ())],
    }


def _in_both_spellings(schema: dict[str, Any]) -> dict[str, Any]:
    for definition in (schema, *schema.get("$defs", {}).values()):
        for variant in (definition, *definition.get("anyOf", ())):
            properties = variant.get("properties", {})
            properties.update({to_camel(key): value for key, value in properties.items()})
    return _DIALECT | schema


SCHEMAS: dict[str, Callable[[], dict[str, Any]]] = {
    "suite": _suite,
    "config": lambda: _in_both_spellings(ProjectConfig.model_json_schema()),
    "results": lambda: _DIALECT | msgspec.json.schema(Report),
}


def schema_text(name: str) -> str:
    return json.dumps(SCHEMAS[name](), indent=2) + "\n"


def editor_schemas(root: Path) -> dict[Path, str]:
    """The files that the scaffolds point editors at."""
    return {root / EDITOR_FOLDER / f"{name}.json": schema_text(name) for name in ("suite", "config")}
