"""What is known of a value before it exists: the shapes that it may have, read from JSON Schema as they are needed."""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple
from urllib.parse import unquote

from promptjury.cel.values import kind_of

JSON_TYPES = {
    "null": "null",
    "bool": "boolean",
    "int": "integer",
    "double": "number",
    "string": "string",
    "list": "array",
    "map": "object",
}
_KINDS_OF_TYPE = {**{name: [kind] for kind, name in JSON_TYPES.items()}, "number": ["int", "double"]}
_MAX_SHAPES = 200
_MAX_REFERENCES = 200


class Rule(NamedTuple):
    """A schema that a value satisfies."""

    schema: Any
    documents: tuple[Any, ...] = ()
    """What its references may point into, innermost first: one schema can be embedded whole in another."""

    def within(self, schema: Any) -> "Rule":
        return Rule(schema, self.documents)


class Shape(NamedTuple):
    kind: str
    rules: tuple[Rule, ...] = ()
    items: "Shapes | None" = None
    """The items of a list that the expression builds."""


Shapes = tuple[Shape, ...]
"""Alternatives. Empty when nothing is known."""

_EVERY_JSON = tuple(map(Shape, JSON_TYPES))


def kinds(shapes: Shapes) -> list[str]:
    return list(dict.fromkeys(shape.kind for shape in shapes))


def only(kind: str, shapes: Shapes) -> Shapes:
    return tuple(shape for shape in shapes if shape.kind == kind)


def union(alternatives: Iterable[Shapes]) -> Shapes:
    every = list(alternatives)
    joined = tuple(shape for shapes in every for shape in shapes)
    return joined if all(every) and len(joined) <= _MAX_SHAPES else ()


def shapes_of(*rules: Rule) -> Shapes:
    """The shapes that satisfy all the rules."""
    shapes = reduce(_both, [_Reader().read(rule) for rule in rules], _EVERY_JSON)
    says_nothing = len(kinds(shapes)) == len(JSON_TYPES) and not any(declared(shape) for shape in only("map", shapes))
    return () if says_nothing else shapes


def _both(left: Shapes, right: Shapes) -> Shapes:
    if left is _EVERY_JSON or right is _EVERY_JSON:
        return right if left is _EVERY_JSON else left
    shapes = tuple(Shape(one.kind, one.rules + other.rules) for one in left for other in only(one.kind, right))
    return shapes if len(shapes) <= _MAX_SHAPES else _EVERY_JSON


class _Reader:
    """Reads one level of a schema. What it cannot follow allows anything, so it never causes a false finding."""

    def __init__(self) -> None:
        self._references = 0

    def read(self, rule: Rule, following: tuple[str, ...] = ()) -> Shapes:
        schema = rule.schema
        if not isinstance(schema, Mapping) or not schema:
            return () if schema is False else _EVERY_JSON
        if not rule.documents or not schema.keys().isdisjoint(("$defs", "definitions", "$id", "$schema")):
            rule = Rule(schema, (schema, *rule.documents))
        shapes = tuple(Shape(kind, (rule,)) for kind in _allowed_kinds(schema))
        for part in _listed(schema.get("allOf")):
            shapes = _both(shapes, self.read(rule.within(part), following))
        for parts in filter(None, (_listed(schema.get("anyOf")), _listed(schema.get("oneOf")))):
            shapes = _both(shapes, tuple(shape for part in parts for shape in self.read(rule.within(part), following)))
        reference = schema.get("$ref")
        if isinstance(reference, str):
            self._references += 1
            if reference in following or len(following) > 32 or self._references > _MAX_REFERENCES:
                return _EVERY_JSON
            if (target := _target(reference, rule)) is None:
                return _EVERY_JSON
            shapes = _both(shapes, self.read(target, (*following, reference)))
        return shapes


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _allowed_kinds(schema: Mapping[str, Any]) -> list[str]:
    names = _listed(schema.get("type")) or [schema.get("type")]
    allowed = [kind for name in names for kind in _KINDS_OF_TYPE.get(str(name), JSON_TYPES)]
    if values := ([schema["const"]] if "const" in schema else _listed(schema.get("enum"))):
        seen = set(map(kind_of, values))
        allowed = [kind for kind in allowed if kind in seen or (kind == "int" and "double" in seen)]
    return [*allowed, "null"] if schema.get("nullable") is True else allowed


def _target(reference: str, rule: Rule) -> Rule | None:
    if reference != "#" and not reference.startswith("#/"):
        return None
    for depth, target in enumerate(rule.documents):
        for step in unquote(reference).split("/")[1:]:
            target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, Mapping) else None
        if target is not None:
            return Rule(target, rule.documents[depth:])
    return None


def _properties(rule: Rule) -> Mapping[str, Any]:
    properties = rule.schema.get("properties")
    return properties if isinstance(properties, Mapping) else {}


def declared(shape: Shape) -> list[str]:
    """The names of the fields that an object declares."""
    return [str(name) for rule in shape.rules for name in (*_properties(rule), *_listed(rule.schema.get("required")))]


def is_closed(shape: Shape) -> bool:
    return any(
        rule.schema.get("additionalProperties", rule.schema.get("unevaluatedProperties")) is False
        for rule in shape.rules
    )


def field(shape: Shape, name: str) -> Shapes | None:
    """The shapes of an object's field, or None if its schema lists fields and leaves no room for this one."""
    if own := [rule.within(_properties(rule)[name]) for rule in shape.rules if name in _properties(rule)]:
        return shapes_of(*own)
    if any(not rule.schema.keys().isdisjoint(("patternProperties", "if", "dependentSchemas")) for rule in shape.rules):
        return ()
    others = [rule.within(rule.schema.get("additionalProperties", False)) for rule in shape.rules]
    if allowed := [rule for rule in others if rule.schema is not False]:
        return shapes_of(*allowed)
    lists_fields = is_closed(shape) or any(map(_properties, shape.rules))
    return None if lists_fields and name not in declared(shape) else ()


def items_of(shapes: Shapes) -> Shapes:
    """What a macro's variable, or the left side of `in`, stands for: a list's items or a map's keys."""
    return union(_items(shape) for shape in shapes if shape.kind in ("list", "map"))


def _items(shape: Shape) -> Shapes:
    if shape.kind == "map":
        return (Shape("string"),) if shape.rules else ()
    if shape.items is not None:
        return shape.items
    uniform = [rule for rule in shape.rules if "prefixItems" not in rule.schema]
    return shapes_of(*(rule.within(rule.schema.get("items")) for rule in uniform))
