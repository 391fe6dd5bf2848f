"""Two detours for a schema that an API cannot take as it is: inside a wrapper object, or in words."""

import json
import re
from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text
from promptjury.providers.replies import parse_json
from promptjury.providers.schemas.tree import COMMENTARY, DEFINITIONS

_NOT_AT_THE_ROOT = {"anyOf", "oneOf", "allOf", "enum", "not"}
_FENCED = re.compile(r"```(?:json)?[ \t]*\n(.*)\n\s*```", re.DOTALL)


def in_words(schema: JsonObject) -> str:
    """An instruction for the system prompt."""
    return f"Reply with JSON alone, valid against this JSON Schema:\n{as_text(schema)}"


def without_fence(text: str) -> str:
    """A model that is only asked for JSON often fences it, which it could not do if the API enforced the schema."""
    fenced = _FENCED.fullmatch(text.strip())
    return fenced[1] if fenced else text


def with_object_root(schema: JsonObject) -> JsonObject:
    """Most APIs take only a plain object as the root, so any other schema becomes the `value` of one."""
    if not _needs_wrapper(schema):
        return {"type": "object"} | schema
    moved = _with_moved_references(schema)
    inner = {key: value for key, value in moved.items() if key not in DEFINITIONS and key not in COMMENTARY}
    definitions = {key: moved[key] for key in DEFINITIONS if key in moved}
    wrapper = {"type": "object", "properties": {"value": inner}, "required": ["value"], "additionalProperties": False}
    return wrapper | definitions


def without_wrapper(text: str, schema: JsonObject) -> str:
    """A reply without the object that `with_object_root` asked for."""
    if not _needs_wrapper(schema):
        return text
    value = parse_json(text)
    if isinstance(value, dict) and value.keys() == {"value"}:
        return json.dumps(value["value"], ensure_ascii=False)
    return text


def _needs_wrapper(schema: JsonObject) -> bool:
    is_object = schema["type"] == "object" if "type" in schema else "properties" in schema
    return not is_object or not _NOT_AT_THE_ROOT.isdisjoint(schema)


def _with_moved_references(node: Any) -> Any:
    if isinstance(node, list):
        return [_with_moved_references(item) for item in node]
    if not isinstance(node, dict):
        return node
    moved = {key: _with_moved_references(value) for key, value in node.items()}
    target = node.get("$ref")
    if isinstance(target, str) and target.startswith("#") and not target[2:].startswith(DEFINITIONS):
        moved["$ref"] = f"#/properties/value{target[1:]}"
    return moved
