"""OpenAI's structured output, which both of its protocols share."""

import re
from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text
from promptjury.providers.schemas.delivery import with_object_root
from promptjury.providers.schemas.tree import (
    DEFINITIONS,
    is_definition,
    is_object,
    is_typed,
    nodes,
    once_per_schema,
    walk,
)

_STRICT_KEYWORDS = {
    *("$schema", "$ref", *DEFINITIONS, "title", "description", "type", "enum", "const", "anyOf"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("pattern", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_STRICT_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_UNSUPPORTED_IN_PATTERN = re.compile(r"\(\?<?[=!]|\\[1-9pP]")
"""A lookaround, a backreference or a Unicode class."""

_MOST_LEVELS = 10
_MOST_PROPERTIES = 5_000
_MOST_ENUM_VALUES = 1_000
_MOST_CHARACTERS = 120_000
_LONG_ENUM = 250
_MOST_CHARACTERS_OF_LONG_ENUM = 15_000


@once_per_schema
def json_schema_format(schema: JsonObject) -> JsonObject:
    """The schema is strict if strict mode takes it. It is never changed to fit, as that would change the task."""
    schema = with_object_root(schema)
    fits = all(depth <= _MOST_LEVELS and _is_strict(node) for node, depth in walk(schema))
    return {"name": "output", "schema": schema, "strict": fits and _is_small_enough(schema)}


def _is_strict(node: Any) -> bool:
    if not is_typed(node) or not node.keys() <= _STRICT_KEYWORDS:
        return False
    if "format" in node and node["format"] not in _STRICT_FORMATS:
        return False
    if _UNSUPPORTED_IN_PATTERN.search(node.get("pattern", "")):
        return False
    if "$ref" in node:
        return len(node) == 1 and (node["$ref"] == "#" or is_definition(node["$ref"]))
    if is_object(node):
        requires_all = set(node.get("required", ())) == set(node.get("properties", ()))
        return "type" in node and "properties" in node and requires_all and node.get("additionalProperties") is False
    if "anyOf" in node:
        return True
    return "type" in node and ("array" not in node["type"] or "items" in node)


def _is_small_enough(schema: JsonObject) -> bool:
    names: list[str] = []
    enum_values: list[str] = []
    for node in nodes(schema):
        names += node.get("properties", ())
        values = [as_text(value) for value in node.get("enum", ())]
        if len(values) > _LONG_ENUM and len("".join(values)) > _MOST_CHARACTERS_OF_LONG_ENUM:
            return False
        enum_values += values
    characters = len("".join(names + enum_values))
    return len(names) <= _MOST_PROPERTIES and len(enum_values) <= _MOST_ENUM_VALUES and characters <= _MOST_CHARACTERS
