"""JSON Schema validation that fetches nothing, and that takes schemas as pydantic, zod and OpenAPI write them."""

from collections.abc import Iterator
from copy import deepcopy
from difflib import get_close_matches
from typing import Any, NamedTuple

from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.common.values import clip, quote

_HOLD_ONE_SCHEMA_OR_A_LIST = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "propertyNames"),
    *("additionalProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_HOLD_SCHEMAS_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
_EXCLUSIVE_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}
_READ_BY_OTHER_KEYWORDS = {"minContains", "maxContains", *_EXCLUSIVE_BOUNDS}


class Violation(NamedTuple):
    path: tuple[str | int, ...]
    message: str

    def __str__(self) -> str:
        place = ".".join(map(str, self.path))
        return f"{place}: {self.message}" if place else self.message


class Schema:
    """Raises Problem if the definition is not a valid schema. jsonschema is slow to import, so that happens here."""

    def __init__(self, definition: JsonObject) -> None:
        from jsonschema import SchemaError
        from referencing import Registry

        from promptjury.grading.schema_keywords import FORMATS, dialect_of

        self.definition = definition
        schema = deepcopy(definition)
        subschemas = list(_subschemas(schema))
        dialect = dialect_of(schema, subschemas)
        for subschema in subschemas:
            subschema.pop("$schema", None)  # jsonschema would switch to its own keywords on meeting it
            if "exclusiveMinimum" in dialect.VALIDATORS:
                _modernise_bounds(subschema)
        try:
            dialect.check_schema(schema, format_checker=None)
            for subschema in subschemas:
                _check_spelling(subschema, {*dialect.VALIDATORS, *_READ_BY_OTHER_KEYWORDS})
                _check_patterns(subschema)
            _check_references(schema)
        except (SchemaError, ValueError) as error:
            cause = _violation(error) if isinstance(error, SchemaError) else error
            hint = "Correct it. A `$ref` must point inside the same schema."
            raise Problem(f"this is not a valid JSON Schema: {cause}", hint) from None

        self.constrains = not schema.keys().isdisjoint(dialect.VALIDATORS)
        self._validator = dialect(schema, registry=Registry())
        self._validator_with_formats = dialect(schema, registry=Registry(), format_checker=FORMATS)

    def violation(self, value: Any, *, formats: bool = False) -> Violation | None:
        """The first way in which the value does not fit. With `formats`, a `format: date` must hold a date."""
        from jsonschema.exceptions import best_match

        validator = self._validator_with_formats if formats else self._validator
        try:
            error = next(validator.iter_errors(value), None)
        except RecursionError:
            raise Problem("the schema refers to itself without end", "Correct its `$ref`.") from None
        if error is None:
            return None
        # For an optional field, this finds the mistake inside the `anyOf`.
        return _violation(best_match([error]))


def _violation(error: Any) -> Violation:
    """jsonschema's message, with its values spelt as JSON and not as Python."""
    message = error.message.replace(repr(error.instance), quote(error.instance), 1)
    message = message.replace(repr(error.validator_value), quote(error.validator_value))
    return Violation(tuple(error.absolute_path), clip(message, 300))


def _subschemas(schema: Any) -> Iterator[JsonObject]:
    """The schema and all those inside it. It need not be valid."""
    if isinstance(schema, list):
        for each in schema:
            yield from _subschemas(each)
    if not isinstance(schema, dict):
        return
    yield schema
    for keyword in _HOLD_ONE_SCHEMA_OR_A_LIST:
        yield from _subschemas(schema.get(keyword))
    for keyword in _HOLD_SCHEMAS_BY_NAME:
        if isinstance(schema.get(keyword), dict):
            yield from _subschemas(list(schema[keyword].values()))


def _modernise_bounds(schema: JsonObject) -> None:
    """OpenAPI 3.0 and zod write `exclusiveMinimum: true` beside `minimum`, as draft 4 did."""
    for exclusive, inclusive in _EXCLUSIVE_BOUNDS.items():
        if schema.get(exclusive) is False:
            del schema[exclusive]
        elif schema.get(exclusive) is True and inclusive in schema:
            schema[exclusive] = schema.pop(inclusive)


def _check_spelling(schema: JsonObject, known: set[str]) -> None:
    """jsonschema ignores a misspelt keyword."""
    for word in schema.keys() - known:
        meant = get_close_matches(word, known, n=1, cutoff=0.8)
        if meant and not word.startswith("x-"):
            message = f"`{word}` is not a keyword of this version of JSON Schema, so it checks nothing"
            raise Problem(message, f"Did you mean `{meant[0]}`?")


def _check_patterns(schema: JsonObject) -> None:
    """jsonschema would find a bad pattern, like a bad `$ref`, only after a paid call."""
    from promptjury.grading.schema_keywords import pattern_matches

    for pattern in (schema.get("pattern", ""), *schema.get("patternProperties", ())):
        pattern_matches(pattern, "")


def _check_references(schema: JsonObject) -> None:
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT201909, DRAFT202012

    has_tuples = any(isinstance(each.get("items"), list) for each in _subschemas(schema))
    root = (DRAFT201909 if has_tuples else DRAFT202012).create_resource(schema)
    pending = [(root, Registry().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        if not isinstance(resource.contents, dict):
            continue
        resolver = resolver.in_subresource(resource)
        pending += [(each, resolver) for each in resource.subresources()]
        reference = resource.contents.get("$ref", "#")
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise ValueError(f"there is nothing at `{reference}`") from None
