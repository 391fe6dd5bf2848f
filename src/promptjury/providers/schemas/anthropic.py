"""Anthropic's structured output."""

from types import NoneType
from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.providers.schemas.delivery import with_object_root
from promptjury.providers.schemas.tree import (
    has_unresolved_references,
    is_object,
    is_recursive,
    is_typed,
    narrow,
    nodes,
    once_per_schema,
)

_KEYWORDS = {
    *("$ref", "$defs", "title", "description", "type", "anyOf"),
    *("properties", "required", "additionalProperties", "items"),
}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}
_ADDS_PROPERTIES = {"allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas", "patternProperties"}
_PYTHON_TYPES: dict[str, list[type]] = {
    "string": [str],
    "integer": [int],
    "number": [int, float],
    "boolean": [bool],
    "null": [NoneType],
}
_MOST_OPTIONAL_PROPERTIES = 24
_MOST_UNIONS = 16


@once_per_schema
def enforceable_schema(schema: JsonObject) -> JsonObject | None:
    """The schema with every object closed, as the API requires. None if the API cannot enforce it."""
    if any(_gets_properties_elsewhere(node) for node in nodes(schema)):
        return None
    narrowed = narrow(with_object_root(schema), _is_known)
    if not all(map(_can_be_closed, nodes(narrowed))):
        return None
    if has_unresolved_references(narrowed) or is_recursive(narrowed):
        return None
    for node in nodes(narrowed):
        if is_object(node):
            node["additionalProperties"] = False
        if "enum" in node and isinstance(node.get("type"), list):
            _split_enum_by_type(node)
    return narrowed if _is_simple_enough(narrowed) else None


def _is_known(keyword: str, value: Any) -> bool:
    if keyword == "const":
        return not isinstance(value, dict | list)
    if keyword == "enum":
        return not any(isinstance(member, dict | list) for member in value)
    if keyword == "format":
        return value in _FORMATS
    if keyword == "minItems":
        return bool(value <= 1)
    return keyword in _KEYWORDS


def _gets_properties_elsewhere(node: Any) -> bool:
    return isinstance(node, dict) and is_object(node) and not _ADDS_PROPERTIES.isdisjoint(node)


def _can_be_closed(node: Any) -> bool:
    """Whether the schema names all that its value may hold."""
    if not is_typed(node):
        return False
    if node.get("type") == "array":
        return "items" in node
    if not is_object(node):
        return True
    names = set(node.get("properties", ()))
    is_open = node.get("additionalProperties", False) is not False
    return bool(names) and not is_open and names.issuperset(node.get("required", ()))


def _split_enum_by_type(node: JsonObject) -> None:
    """The API refuses an `enum` beside a list of types, which is how a nullable choice is often written."""
    types = node.pop("type")
    values = node.pop("enum")
    branches: list[JsonObject] = []
    for name in types:
        members = [value for value in values if type(value) in _PYTHON_TYPES.get(name, ())]
        if members and name == "null":
            branches.append({"type": name})
        elif members:
            branches.append({"type": name, "enum": members})
    node["anyOf"] = branches


def _is_simple_enough(schema: JsonObject) -> bool:
    optional = 0
    unions = 0
    for node in nodes(schema):
        properties = node.get("properties", {})
        optional += len(properties.keys() - set(node.get("required", ())))
        if "anyOf" in node or isinstance(node.get("type"), list):
            unions += 1
    return optional <= _MOST_OPTIONAL_PROPERTIES and unions <= _MOST_UNIONS
