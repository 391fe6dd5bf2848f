"""Fitting an output schema to what an API enforces. The reply is still checked against the schema as written."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache, wraps
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text
from promptjury.model.messages import Reply
from promptjury.providers.replies import parse_json, without_thinking

T = TypeVar("T")

DEFINITIONS = ("$defs", "definitions")
_NAMED_PARTS = ("properties", *DEFINITIONS)
_LISTED_PARTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SINGLE_PARTS = ("items", "additionalProperties")
_COMPLETES = {"items": "prefixItems", "additionalProperties": "patternProperties"}
_COMMENTARY = {"$schema", "$id", "$comment"}


def once_per_schema(function: Callable[[JsonObject], T]) -> Callable[[JsonObject], T]:
    """Every case of a suite brings the same schema."""
    cached = lru_cache(maxsize=32)(lambda text: function(json.loads(text)))
    return wraps(function)(lambda schema: cached(msgspec.json.encode(schema)))


def walk(schema: Any, depth: int = 0) -> Iterator[tuple[Any, int]]:
    """The schema and each one inside it, with its depth."""
    yield schema, depth
    if isinstance(schema, dict):
        parts = [part for key in _NAMED_PARTS for part in schema.get(key, {}).values()]
        parts += [part for key in _LISTED_PARTS for part in schema.get(key, ())]
        parts += [schema[key] for key in _SINGLE_PARTS if schema.get(key, False) is not False]
        for part in parts:
            yield from walk(part, depth + 1)


def is_object(node: JsonObject) -> bool:
    kind = node.get("type", ())
    return "properties" in node or kind == "object" or (isinstance(kind, list) and "object" in kind)


def is_typed(node: Any) -> bool:
    return isinstance(node, dict) and bool(node.keys() & {"type", "anyOf", "$ref", "enum", "const"})


def narrowed(schema: Any, keeps: Callable[[str, Any], bool]) -> Any:
    """The schema with only the keywords that an API knows. The others move to descriptions, for the model to read."""
    if not isinstance(schema, dict):
        return schema
    node: JsonObject = {}
    rest: JsonObject = {}
    for key, value in schema.items():
        if key == "oneOf" and "anyOf" not in schema:
            key = "anyOf"
        elif key == "const" and not keeps(key, value):
            key, value = "enum", [value]
        elif key == "definitions":
            key = "$defs"
        elif key == "$ref":
            value = value.replace("#/definitions/", "#/$defs/")
        if key in _COMMENTARY:
            continue
        # Without the keyword that it completes, `items` or `additionalProperties` would forbid too much.
        partner = _COMPLETES.get(key, "")
        if not keeps(key, value) or (partner in schema and not keeps(partner, schema[partner])):
            rest[key] = value
        elif key in _NAMED_PARTS:
            node[key] = {name: narrowed(part, keeps) for name, part in value.items()}
        elif key in _LISTED_PARTS:
            node[key] = [narrowed(part, keeps) for part in value]
        else:
            node[key] = narrowed(value, keeps) if key in _SINGLE_PARTS else value
    if rest and "$ref" not in node:
        node["description"] = f"{node.get('description', '')} Must also satisfy: {as_text(rest)}".strip()
    return node


def instruction(schema: JsonObject) -> str:
    """The schema in words, for an API that cannot enforce it."""
    return f"Reply with JSON alone, valid against this JSON Schema:\n{as_text(schema)}"


def _needs_wrapper(schema: JsonObject) -> bool:
    return schema.get("type", "properties" in schema and "object") != "object" or bool(
        schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not"}
    )


def with_object_root(schema: JsonObject) -> JsonObject:
    """The schema, as the `value` of an object unless it is a plain one: most APIs take no other root."""
    if not _needs_wrapper(schema):
        return {"type": "object"} | schema
    moved = _repointed(schema)
    inner = {key: value for key, value in moved.items() if key not in DEFINITIONS and key not in _COMMENTARY}
    shared = {key: moved[key] for key in DEFINITIONS if key in moved}
    wrapper = {"type": "object", "properties": {"value": inner}, "required": ["value"], "additionalProperties": False}
    return wrapper | shared


def _repointed(node: Any) -> Any:
    if isinstance(node, list):
        return [_repointed(item) for item in node]
    if not isinstance(node, dict):
        return node
    moved = {key: _repointed(value) for key, value in node.items()}
    target = node.get("$ref")
    if isinstance(target, str) and target.startswith("#") and not target[2:].startswith(DEFINITIONS):
        moved["$ref"] = f"#/properties/value{target[1:]}"
    return moved


def unwrapped(reply: Reply, schema: JsonObject | None) -> Reply:
    """The reply without the wrapper that `with_object_root` asked for."""
    if schema is None or not _needs_wrapper(schema):
        return reply
    reply = without_thinking(reply)
    value = parse_json(reply.text)
    if isinstance(value, dict) and value.keys() == {"value"}:
        return replace(reply, text=json.dumps(value["value"], ensure_ascii=False))
    return reply
