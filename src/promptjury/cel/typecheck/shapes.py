"""The shapes that a value may have, according to its JSON Schema. A schema is read one level at a time."""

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
_UNREAD_KEYWORDS = {"patternProperties", "if", "dependentSchemas"}
"""These can allow further fields in ways that the checker does not follow."""
_MAX_SHAPES = 200
_MAX_REFERENCES = 200
_MAX_REFERENCE_DEPTH = 32


class Constraint(NamedTuple):
    """A schema that a value satisfies."""

    schema: Any
    documents: tuple[Any, ...] = ()
    """What its references may point into, innermost first: one schema can be embedded whole in another."""

    def within(self, schema: Any) -> "Constraint":
        return Constraint(schema, self.documents)


class Shape(NamedTuple):
    kind: str
    constraints: tuple[Constraint, ...] = ()
    items: "Shapes | None" = None
    """The items of a list that the expression builds."""


Shapes = tuple[Shape, ...]
"""The shapes of which a value has one."""

UNKNOWN: Shapes = ()
"""Nothing is known of the value, so no issue is reported about it."""
_EVERY_JSON = tuple(map(Shape, JSON_TYPES))


def kinds(shapes: Shapes) -> list[str]:
    return list(dict.fromkeys(shape.kind for shape in shapes))


def only(kind: str, shapes: Shapes) -> Shapes:
    return tuple(shape for shape in shapes if shape.kind == kind)


def union(alternatives: Iterable[Shapes]) -> Shapes:
    every = list(alternatives)
    joined = tuple(shape for shapes in every for shape in shapes)
    return joined if all(every) and len(joined) <= _MAX_SHAPES else UNKNOWN


def shapes_of(*constraints: Constraint) -> Shapes:
    """The shapes that satisfy all the constraints."""
    shapes = reduce(_both, [_Reader().read(constraint) for constraint in constraints], _EVERY_JSON)
    says_nothing = len(kinds(shapes)) == len(JSON_TYPES) and not any(declared(shape) for shape in only("map", shapes))
    return UNKNOWN if says_nothing else shapes


def _both(left: Shapes, right: Shapes) -> Shapes:
    """The shapes of a value that has one of the left shapes and also one of the right."""
    if left is _EVERY_JSON:
        return right
    if right is _EVERY_JSON:
        return left
    shapes = []
    for one in left:
        for other in only(one.kind, right):
            shapes.append(Shape(one.kind, one.constraints + other.constraints))
    return tuple(shapes) if len(shapes) <= _MAX_SHAPES else _EVERY_JSON


class _Reader:
    """Reads one level of a schema. What it cannot follow allows anything, so it never causes a false finding."""

    def __init__(self) -> None:
        self._references = 0

    def read(self, constraint: Constraint, following: tuple[str, ...] = ()) -> Shapes:
        schema = constraint.schema
        if not isinstance(schema, Mapping) or not schema:
            return () if schema is False else _EVERY_JSON
        if not constraint.documents or not schema.keys().isdisjoint(("$defs", "definitions", "$id", "$schema")):
            constraint = Constraint(schema, (schema, *constraint.documents))
        shapes = tuple(Shape(kind, (constraint,)) for kind in _allowed_kinds(schema))
        for part in _listed(schema.get("allOf")):
            shapes = _both(shapes, self.read(constraint.within(part), following))
        for keyword in ("anyOf", "oneOf"):
            alternatives: Shapes = ()
            for part in _listed(schema.get(keyword)):
                alternatives += self.read(constraint.within(part), following)
            if _listed(schema.get(keyword)):
                shapes = _both(shapes, alternatives)
        reference = schema.get("$ref")
        if isinstance(reference, str):
            self._references += 1
            if reference in following or len(following) > _MAX_REFERENCE_DEPTH or self._references > _MAX_REFERENCES:
                return _EVERY_JSON
            target = _target(reference, constraint)
            if target is None:
                return _EVERY_JSON
            shapes = _both(shapes, self.read(target, (*following, reference)))
        return shapes


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _allowed_kinds(schema: Mapping[str, Any]) -> list[str]:
    names = _listed(schema.get("type")) or [schema.get("type")]
    allowed = [kind for name in names for kind in _KINDS_OF_TYPE.get(str(name), JSON_TYPES)]
    values = [schema["const"]] if "const" in schema else _listed(schema.get("enum"))
    if values:
        seen = set(map(kind_of, values))
        allowed = [kind for kind in allowed if kind in seen or (kind == "int" and "double" in seen)]
    return [*allowed, "null"] if schema.get("nullable") is True else allowed


def _target(reference: str, constraint: Constraint) -> Constraint | None:
    if reference != "#" and not reference.startswith("#/"):
        return None
    for depth, target in enumerate(constraint.documents):
        for step in unquote(reference).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            target = target.get(key) if isinstance(target, Mapping) else None
        if target is not None:
            return Constraint(target, constraint.documents[depth:])
    return None


def _properties(constraint: Constraint) -> Mapping[str, Any]:
    properties = constraint.schema.get("properties")
    return properties if isinstance(properties, Mapping) else {}


def declared(shape: Shape) -> list[str]:
    """The names of the fields that an object declares."""
    names: list[Any] = []
    for constraint in shape.constraints:
        names += _properties(constraint)
        names += _listed(constraint.schema.get("required"))
    return [str(name) for name in names]


def is_closed(shape: Shape) -> bool:
    return any(
        constraint.schema.get("additionalProperties", constraint.schema.get("unevaluatedProperties")) is False
        for constraint in shape.constraints
    )


def field(shape: Shape, name: str) -> Shapes | None:
    """The shapes of an object's field, or None if its schema lists fields and leaves no room for this one."""
    declaring = [each for each in shape.constraints if name in _properties(each)]
    if declaring:
        return shapes_of(*[each.within(_properties(each)[name]) for each in declaring])
    if any(_UNREAD_KEYWORDS & each.schema.keys() for each in shape.constraints):
        return UNKNOWN
    others = [each.within(each.schema.get("additionalProperties", False)) for each in shape.constraints]
    allowed = [each for each in others if each.schema is not False]
    if allowed:
        return shapes_of(*allowed)
    lists_fields = is_closed(shape) or any(map(_properties, shape.constraints))
    return None if lists_fields and name not in declared(shape) else UNKNOWN


def items_of(shapes: Shapes) -> Shapes:
    """What a macro's variable, or the left side of `in`, stands for: a list's items or a map's keys."""
    return union(_items(shape) for shape in shapes if shape.kind in ("list", "map"))


def _items(shape: Shape) -> Shapes:
    if shape.kind == "map":
        return (Shape("string"),) if shape.constraints else UNKNOWN
    if shape.items is not None:
        return shape.items
    uniform = [constraint for constraint in shape.constraints if "prefixItems" not in constraint.schema]
    return shapes_of(*(constraint.within(constraint.schema.get("items")) for constraint in uniform))
