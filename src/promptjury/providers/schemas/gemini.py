"""Gemini's structured output."""

from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.providers.schemas.tree import narrow, once_per_schema

_KEYWORDS = {
    *("$ref", "$defs", "$anchor", "title", "description", "type", "format", "anyOf", "minimum", "maximum"),
    *("properties", "required", "additionalProperties", "propertyOrdering"),
    *("items", "prefixItems", "minItems", "maxItems"),
}


@once_per_schema
def supported_schema(schema: JsonObject) -> JsonObject:
    return narrow(schema, _is_known)


def _is_known(keyword: str, value: Any) -> bool:
    if keyword == "enum":
        return all(type(member) in (str, int, float) for member in value)
    return keyword in _KEYWORDS
