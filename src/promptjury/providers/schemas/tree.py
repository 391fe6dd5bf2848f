"""Walking a JSON Schema, and reducing it to the keywords that an API knows."""

import json
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import lru_cache, wraps
from typing import Any, TypeVar

import msgspec

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text

T = TypeVar("T")
KeywordTest = Callable[[str, Any], bool]

DEFINITIONS = ("$defs", "definitions")
COMMENTARY = {"$schema", "$id", "$comment"}
_NAMED_SUBSCHEMAS = ("properties", *DEFINITIONS)
_LISTED_SUBSCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SINGLE_SUBSCHEMAS = ("items", "additionalProperties")
_APPLIES_TO_THE_REST_OF = {"items": "prefixItems", "additionalProperties": "patternProperties"}


def once_per_schema(function: Callable[[JsonObject], T]) -> Callable[[JsonObject], T]:
    """Cache a function's result, because every case of a suite brings the same schema."""

    @lru_cache(maxsize=32)
    def by_text(text: bytes) -> T:
        return function(json.loads(text))

    @wraps(function)
    def by_schema(schema: JsonObject) -> T:
        return by_text(msgspec.json.encode(schema))

    return by_schema


def walk(schema: Any, depth: int = 0) -> Iterator[tuple[Any, int]]:
    """The schema and each one inside it, with its depth."""
    yield schema, depth
    if not isinstance(schema, dict):
        return
    subschemas: list[Any] = []
    for keyword in _NAMED_SUBSCHEMAS:
        subschemas += schema.get(keyword, {}).values()
    for keyword in _LISTED_SUBSCHEMAS:
        subschemas += schema.get(keyword, ())
    for keyword in _SINGLE_SUBSCHEMAS:
        if schema.get(keyword, False) is not False:
            subschemas.append(schema[keyword])
    for subschema in subschemas:
        yield from walk(subschema, depth + 1)


def nodes(schema: Any) -> list[Any]:
    return [node for node, _ in walk(schema)]


def is_object(node: JsonObject) -> bool:
    kind = node.get("type", ())
    return "properties" in node or kind == "object" or (isinstance(kind, list) and "object" in kind)


def is_typed(node: Any) -> bool:
    """Whether a schema restricts the type of its value in any way."""
    return isinstance(node, dict) and bool(node.keys() & {"type", "anyOf", "$ref", "enum", "const"})


def narrow(schema: JsonObject, is_known: KeywordTest) -> JsonObject:
    """The schema with only the keywords that an API knows. The others move to descriptions, for the model to read."""
    narrowed: JsonObject = _narrow_node(_with_targets_defined(schema), is_known)
    return narrowed


def _with_targets_defined(schema: JsonObject) -> JsonObject:
    """Zod 3 refers to a repeated part by its place in the schema, but APIs follow references only to definitions."""
    schema = deepcopy(schema)
    folder = "definitions" if "definitions" in schema else "$defs"
    names: dict[str, str] = {}
    targets: JsonObject = {}
    for node in nodes(schema):
        pointer = node.get("$ref") if isinstance(node, dict) else None
        if not isinstance(pointer, str) or not pointer.startswith("#/") or is_definition(pointer):
            continue
        target = _resolve(pointer, schema)
        if target is not None:
            name = names.setdefault(pointer, f"shared{len(names) + 1}")
            targets[name] = target
            node["$ref"] = f"#/{folder}/{name}"
    if targets:
        schema[folder] = schema.get(folder, {}) | targets
    return schema


def is_definition(pointer: str) -> bool:
    return pointer.removeprefix("#/").rpartition("/")[0] in DEFINITIONS


def _resolve(pointer: str, schema: JsonObject) -> Any:
    target: Any = schema
    for step in pointer.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        try:
            target = target[int(key)] if isinstance(target, list) else target[key]
        except (LookupError, TypeError, ValueError):
            return None
    return target


def _narrow_node(schema: Any, is_known: KeywordTest) -> Any:
    if not isinstance(schema, dict):
        return schema
    schema = _in_common_terms(schema, is_known)
    kept: JsonObject = {}
    dropped: JsonObject = {}
    for keyword, value in schema.items():
        if _can_keep(keyword, schema, is_known):
            kept[keyword] = _narrow_inside(keyword, value, is_known)
        else:
            dropped[keyword] = value
    if dropped:
        describe_rule(kept, dropped)
    if "$ref" in kept and "description" in kept:
        # No API takes a description beside a reference, and pydantic writes one for each described nested model.
        kept["anyOf"] = [{"$ref": kept.pop("$ref")}]
    return kept


def describe_rule(node: JsonObject, keywords: JsonObject) -> None:
    """Add keywords that will not be enforced to a schema's description."""
    node["description"] = f"{node.get('description', '')} Must also satisfy: {as_text(keywords)}".strip()


def _in_common_terms(schema: JsonObject, is_known: KeywordTest) -> JsonObject:
    """The schema with older and rarer keywords replaced by their nearest equivalents."""
    match schema.get("allOf"):
        case [{"$ref": target} as only] if len(only) == 1 and "$ref" not in schema:
            schema = {keyword: value for keyword, value in schema.items() if keyword != "allOf"} | {"$ref": target}
    is_old_tuple = isinstance(schema.get("items"), list)
    renamed: JsonObject = {}
    for keyword, value in schema.items():
        if keyword == "oneOf" and "anyOf" not in schema:
            renamed["anyOf"] = value
        elif keyword == "const" and not is_known(keyword, value):
            renamed["enum"] = [value]
        elif keyword == "definitions":
            renamed["$defs"] = value
        elif keyword == "$ref":
            renamed["$ref"] = value.replace("#/definitions/", "#/$defs/")
        elif keyword == "items" and is_old_tuple:
            renamed["prefixItems"] = value
        elif keyword not in COMMENTARY and not (keyword == "title" and "$ref" in schema):
            renamed[keyword] = value
    return renamed


def _can_keep(keyword: str, schema: JsonObject, is_known: KeywordTest) -> bool:
    # Without `prefixItems`, `items` would apply to every item and forbid too much. `additionalProperties` is alike.
    partner = _APPLIES_TO_THE_REST_OF.get(keyword)
    if partner and partner in schema and not is_known(partner, schema[partner]):
        return False
    return is_known(keyword, schema[keyword])


def _narrow_inside(keyword: str, value: Any, is_known: KeywordTest) -> Any:
    if keyword in _NAMED_SUBSCHEMAS:
        return {name: _narrow_node(subschema, is_known) for name, subschema in value.items()}
    if keyword in _LISTED_SUBSCHEMAS:
        return [_narrow_node(subschema, is_known) for subschema in value]
    if keyword in _SINGLE_SUBSCHEMAS:
        return _narrow_node(value, is_known)
    return value


def has_unresolved_references(schema: JsonObject) -> bool:
    """Whether a reference of a narrowed schema points anywhere but at one of its definitions."""
    defined = {f"#/$defs/{name}" for name in schema.get("$defs", {})}
    return not _references(schema) <= defined


def is_recursive(schema: JsonObject) -> bool:
    """Whether a definition of a narrowed schema leads back to itself."""
    pending = {f"#/$defs/{name}": _references(part) for name, part in schema.get("$defs", {}).items()}
    while pending:
        finite = [name for name, used in pending.items() if used.isdisjoint(pending)]
        if not finite:
            return True
        for name in finite:
            del pending[name]
    return False


def _references(schema: Any) -> set[str]:
    return {node["$ref"] for node in nodes(schema) if isinstance(node, dict) and "$ref" in node}
