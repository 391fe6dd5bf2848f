"""OpenAI's structured output, which both of its protocols share."""

from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text
from promptjury.providers.protocols.schemas import (
    DEFINITIONS,
    is_object,
    is_typed,
    once_per_schema,
    walk,
    with_object_root,
)

_STRICT_KEYWORDS = {
    *("$schema", "$ref", *DEFINITIONS, "title", "description", "type", "enum", "const", "anyOf"),
    *("properties", "required", "additionalProperties", "items", "minItems", "maxItems"),
    *("pattern", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_STRICT_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}


@once_per_schema
def json_schema_format(schema: JsonObject) -> JsonObject:
    """Strict where strict mode would take the schema. It is never changed to fit, as that would change the task."""
    schema = with_object_root(schema)
    return {"name": "output", "schema": schema, "strict": _fits_strict_mode(schema)}


def _fits_strict_mode(schema: JsonObject) -> bool:
    if not all(depth <= 10 and _is_strict(node) for node, depth in walk(schema)):
        return False
    nodes = [node for node, _ in walk(schema)]
    names = [name for node in nodes for name in node.get("properties", ())]
    enums = [[as_text(value) for value in node["enum"]] for node in nodes if "enum" in node]
    return (
        len(names) <= 5000
        and sum(map(len, enums)) <= 1000
        and all(len(values) <= 250 or len("".join(values)) <= 15_000 for values in enums)
        and len("".join(names + [value for values in enums for value in values])) <= 120_000
    )


def _is_strict(node: Any) -> bool:
    if not is_typed(node) or not node.keys() <= _STRICT_KEYWORDS or node.get("format", "date") not in _STRICT_FORMATS:
        return False
    if "$ref" in node:
        return len(node) == 1 and (node["$ref"] == "#" or node["$ref"][2:].rpartition("/")[0] in DEFINITIONS)
    if is_object(node):
        all_required = {*node.get("required", ())} == {*node.get("properties", ())}
        return "type" in node and "properties" in node and all_required and node.get("additionalProperties") is False
    return "anyOf" in node or ("type" in node and ("array" not in node["type"] or "items" in node))
