"""JSON Schema validation that never fetches anything, and whose patterns cannot run away."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from promptjury.common.problems import Problem
from promptjury.common.values import clip, quote
from promptjury.grading.metrics.search import search


class Violation(NamedTuple):
    path: tuple[str | int, ...]
    message: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path))}: {self.message}" if self.path else self.message


class Schema:
    def __init__(self, definition: dict[str, Any]) -> None:
        from jsonschema import Draft202012Validator, SchemaError
        from jsonschema.validators import validator_for
        from referencing import Registry

        self.definition = definition
        dialect = _with_timed_patterns(validator_for({"$schema": str(definition.get("$schema"))}, Draft202012Validator))
        self._validator = dialect(definition, registry=Registry())
        self.constrains = not definition.keys().isdisjoint(dialect.VALIDATORS)
        try:
            dialect.check_schema(definition, format_checker=None)
            _check_subschemas(definition, {*dialect.VALIDATORS, "minContains", "maxContains"})
        except (SchemaError, ValueError) as error:
            problem = _violation(error) if isinstance(error, SchemaError) else error
            hint = "Mend it; a `$ref` must point inside it."
            raise Problem(f"this is not a valid JSON Schema: {problem}", hint) from None

    def violation(self, value: Any) -> Violation | None:
        try:
            error = next(self._validator.iter_errors(value), None)
        except RecursionError:
            raise Problem("the schema refers to itself without end", "Mend its `$ref`.") from None
        return error and _violation(error)


def _violation(error: Any) -> Violation:
    """With values spelt as JSON, not as Python."""
    message = error.message.replace(repr(error.instance), quote(error.instance), 1)
    return Violation(
        tuple(error.absolute_path),
        clip(message.replace(repr(error.validator_value), quote(error.validator_value)), 300),
    )


@cache
def _with_timed_patterns(dialect: Any) -> Any:
    from jsonschema import ValidationError, validators

    def pattern(_: Any, expression: str, text: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(text, str) and search(expression, text) is None:
            yield ValidationError(f"{text!r} does not match {expression!r}")

    return validators.extend(dialect, {"pattern": pattern})  # type: ignore[no-untyped-call]


def _check_subschemas(definition: dict[str, Any], known: set[str]) -> None:
    """jsonschema ignores a misspelt keyword, and finds a bad `$ref` or pattern only after a paid call."""
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    root = DRAFT202012.create_resource(definition)
    pending = [(root, Registry().resolver_with_root(root))]
    while pending:
        resource, resolver = pending.pop()
        if not isinstance(keywords := resource.contents, dict):
            continue
        resolver = resolver.in_subresource(resource)
        pending += [(each, resolver) for each in resource.subresources() if isinstance(each.contents, dict)]
        for word in keywords.keys() - known:
            if not word.startswith("x-") and (meant := get_close_matches(word, known, n=1, cutoff=0.8)):
                raise Problem(
                    f"`{word}` is no keyword of JSON Schema, so it checks nothing", f"Did you mean `{meant[0]}`?"
                )
        for expression in filter(None, (keywords.get("pattern"), *keywords.get("patternProperties", ()))):
            search(expression, "")
        try:
            resolver.lookup(keywords.get("$ref", "#"))
        except Unresolvable:
            raise ValueError(f"there is nothing at `{keywords['$ref']}`") from None
