"""The keywords of JSON Schema on which jsonschema would disagree with a user's own parser."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, time
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from jsonschema import Draft201909Validator, Draft202012Validator, FormatChecker, ValidationError, validators

from promptjury.common.settings import JsonObject
from promptjury.grading.patterns import search

Keyword = Callable[[Any, Any, Any, JsonObject], Iterator[ValidationError]]

_REJECT_NULL = ("type", "enum", "const", "allOf", "anyOf", "oneOf", "$ref")
_PATTERN_TOKEN = re.compile(r"\\u\{[0-9a-fA-F]+\}|\\.|\[\^\]|\[(?:\\.|[^\]\\])*\]|\$", re.DOTALL)
_CODE_POINT = re.compile(r"\\u\{([0-9a-fA-F]+)\}")

_TIME = r"(?P<time>\d\d:\d\d(:\d\d([.,]\d+)?)?)([Zz]|[+-]([01]\d|2[0-3]):?[0-5]\d)?"
_DATE = r"(?P<date>\d{4}-\d\d-\d\d)"
_AMOUNT = r"\d+([.,]\d+)?"
_LABEL = r"(?!-)[A-Za-z0-9-]{1,63}(?<!-)"
_FORMAT_PATTERNS = {
    "date": _DATE,
    # The offset is optional, because pydantic writes these formats for times that have none.
    "time": _TIME,
    "date-time": rf"{_DATE}[Tt ]{_TIME}",
    "duration": (
        rf"[+-]?P(?=.)({_AMOUNT}Y)?({_AMOUNT}M)?({_AMOUNT}W)?({_AMOUNT}D)?"
        rf"(T(?=.)({_AMOUNT}H)?({_AMOUNT}M)?({_AMOUNT}S)?)?"
    ),
    "email": r"[^\s@<>,;]++@(?:[^\s@<>,;.]++\.)++[^\s@<>,;.]++",
    "hostname": rf"(?=.{{1,254}}\Z){_LABEL}(\.{_LABEL})*\.?",
    "uri": r"[A-Za-z][A-Za-z0-9+.-]*+:(?!//\Z)\S++",
    "uuid": r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
}
_FORMAT_ALIASES = {"url": "uri", "uuid1": "uuid", "uuid3": "uuid", "uuid4": "uuid", "uuid5": "uuid", "uuid7": "uuid"}


def dialect_of(schema: JsonObject, subschemas: Sequence[JsonObject]) -> Any:
    """The validator class for the schema's draft. A list under `items` was last allowed in 2019-09."""
    has_tuples = any(isinstance(each.get("items"), list) for each in subschemas)
    default = Draft201909Validator if has_tuples else Draft202012Validator
    declared = {"$schema": str(schema.get("$schema")).rstrip("#")}
    return _with_our_keywords(validators.validator_for(declared, default))


@cache
def _with_our_keywords(dialect: Any) -> Any:
    keywords: dict[str, Keyword] = {
        "pattern": _pattern,
        "multipleOf": _multiple_of,
        "patternProperties": _pattern_properties,
        "additionalProperties": _after_pattern_properties(dialect.VALIDATORS["additionalProperties"]),
    }
    for name in _REJECT_NULL:
        if name in dialect.VALIDATORS:
            keywords[name] = _unless_nullable(dialect.VALIDATORS[name])
    return validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _pattern(validator: Any, pattern: str, value: Any, schema: JsonObject) -> Iterator[ValidationError]:
    if isinstance(value, str) and not pattern_matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(
    validator: Any, patterns: JsonObject, value: Any, schema: JsonObject
) -> Iterator[ValidationError]:
    if not isinstance(value, dict):
        return
    for pattern, subschema in patterns.items():
        for key in value:
            if pattern_matches(pattern, key):
                yield from validator.descend(value[key], subschema, path=key, schema_path=pattern)


def _after_pattern_properties(keyword: Keyword) -> Keyword:
    """Keeps the patterns from jsonschema, which would search with Python's `re`."""

    def check(validator: Any, setting: Any, value: Any, schema: JsonObject) -> Iterator[ValidationError]:
        patterns = schema.get("patternProperties")
        if patterns and isinstance(value, dict):
            matched = {key for key in value for pattern in patterns if pattern_matches(pattern, key)}
            value = {key: each for key, each in value.items() if key not in matched}
            schema = {"properties": schema.get("properties", {})}
        return keyword(validator, setting, value, schema)

    return check


def _multiple_of(validator: Any, step: float, value: Any, schema: JsonObject) -> Iterator[ValidationError]:
    """In decimals, because 19.99 is not a multiple of 0.01 in floating point."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _unless_nullable(keyword: Keyword) -> Keyword:
    """OpenAPI's `nullable: true` allows null, whatever the keywords beside it say."""

    def check(validator: Any, setting: Any, value: Any, schema: JsonObject) -> Iterator[ValidationError]:
        if value is not None or schema.get("nullable") is not True:
            yield from keyword(validator, setting, value, schema) or ()

    return check


def pattern_matches(pattern: str, text: str) -> bool:
    """Raises ValueError for a wrong pattern, and Problem past a limit."""
    return search(_from_javascript(pattern), text) is not None


@lru_cache(maxsize=1024)
def _from_javascript(pattern: str) -> str:
    """A schema's patterns are JavaScript's, where `$` does not match before a final line break."""
    spelt_differently = {"$": r"\Z", "[^]": r"[\s\S]"}

    def translate(token: re.Match[str]) -> str:
        text = spelt_differently.get(token[0], token[0])
        return _CODE_POINT.sub(lambda point: rf"\U{int(point[1], 16):08x}", text)

    return _PATTERN_TOKEN.sub(translate, pattern)


def _format_check(pattern: str) -> Callable[[object], bool]:
    compiled = re.compile(pattern, re.ASCII)

    def check(value: object) -> bool:
        """Raises ValueError for a day or a time that does not exist."""
        if not isinstance(value, str):
            return True
        match = compiled.fullmatch(value)
        parts = match.groupdict() if match else {}
        if "date" in parts:
            date.fromisoformat(parts["date"])
        if "time" in parts:
            time.fromisoformat(parts["time"])
        return match is not None

    return check


def _format_checker() -> FormatChecker:
    checker = FormatChecker(["ipv4", "ipv6"])
    for name in (*_FORMAT_PATTERNS, *_FORMAT_ALIASES):
        pattern = _FORMAT_PATTERNS[_FORMAT_ALIASES.get(name, name)]
        checker.checks(name, raises=ValueError)(_format_check(pattern))
    return checker


FORMATS = _format_checker()
