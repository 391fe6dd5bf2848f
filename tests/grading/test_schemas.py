"""The `schema` assertion, on schemas as pydantic and zod write them."""

import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import StrEnum
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Literal
from uuid import uuid4

import pytest
from pydantic import UUID4, BaseModel, Field, HttpUrl, ValidationError

from promptjury import Problem, evaluate


def fit(schema, value):
    return evaluate(json.dumps(value), {"type": "schema", "schema": schema})


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", ["2024-02-29"], ["soon", "2023-02-29", "20240229", "2024-02-29\n"]),
        ("time", ["09:30:00", "09:30", "09:30:00.5+02:00"], ["25:00:00", "9am"]),
        ("date-time", ["2024-05-01T09:30:00Z", "2024-05-01T09:30:00"], ["2024-05-01", "2024-13-01T09:30:00Z"]),
        ("duration", ["P1DT2H", "PT0.5S", "P2W"], ["P", "PT", "2 days"]),
        ("email", ["a.b+c@example.com"], ["a@", "a b@example.com", "unknown"]),
        ("uri", ["https://example.com/a?b=c", "mailto:a@example.com"], ["example.com", "https://", "see below"]),
        ("uuid", ["123e4567-e89b-12d3-a456-426614174000"], ["123"]),
        ("hostname", ["a.example.com"], ["a b", "-a.com"]),
        ("ipv4", ["10.0.0.1"], ["10.0.0.256"]),
        ("ipv6", ["::1"], ["10.0.0.1"]),
    ],
)
def test_the_common_formats_are_checked(name, good, bad):
    assert [text for text in good + bad if fit({"format": name}, text)] == good


def test_an_unknown_format_checks_nothing():
    assert fit({"type": "string", "format": "colour"}, "anything").passed


@pytest.mark.parametrize(("value", "passed"), [(19.99, True), (0.07, True), (1e21, True), (19.995, False)])
def test_multiples_are_worked_out_in_decimals(value, passed):
    assert fit({"multipleOf": 0.01}, value).passed is passed


def test_our_keywords_also_hold_behind_a_reference_to_the_root():
    properties = {"price": {"multipleOf": 0.01}, "part": {"$ref": "#"}}
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "properties": properties}
    assert fit(schema, {"part": {"price": 19.99}}).passed


@pytest.mark.parametrize(
    ("schema", "complaint"),
    [
        ({"type": "object", "requried": ["a"]}, "Did you mean `required`"),
        ({"$ref": "#/$defs/absent"}, "nothing at"),
        ({"$ref": "https://example.invalid/schema.json"}, "nothing at"),
        ({"pattern": "("}, "not valid"),
        ({"type": "dict"}, "not a valid JSON Schema"),
    ],
)
def test_a_schema_that_could_not_check_is_refused(schema, complaint):
    with pytest.raises(Problem, match=complaint):
        fit(schema, {})


class Colour(StrEnum):
    RED = "red"


class Cat(BaseModel):
    kind: Literal["cat"]
    kittens: list["Cat"] = []


class Dog(BaseModel):
    kind: Literal["dog"]


class Order(BaseModel):
    price: float = Field(gt=0, multiple_of=0.01, examples=[1.5], description="In {{currency}}")
    total: Decimal = Field(max_digits=6, decimal_places=2)
    day: date = Field(ge=date(2000, 1, 1))
    at: datetime
    opens: time
    lasts: timedelta
    id: UUID4
    link: HttpUrl
    host: IPv4Address
    name: str = Field(pattern=r"^\p{Lu}\w+$")
    count: int | None = None
    pair: tuple[str, int]
    tags: set[str]
    by_code: dict[Annotated[str, Field(pattern=r"^\p{Lu}+$")], int]
    colour: Colour = Colour.RED
    pet: Cat | Dog = Field(discriminator="kind")


ORDER = {
    "price": 19.99,
    "total": "12.50",
    "day": "2024-05-01",
    "at": "2024-05-01T09:30:00",
    "opens": "09:30:00",
    "lasts": "PT1H30M",
    "id": str(uuid4()),
    "link": "https://example.com/",
    "host": "10.0.0.1",
    "name": "Åse",
    "count": None,
    "pair": ["a", 1],
    "tags": ["a"],
    "by_code": {"NO": 1},
    "pet": {"kind": "cat", "kittens": [{"kind": "cat"}]},
}
WRONG_IN_ORDER = {
    "price": 19.995,
    "day": "soon",
    "at": "noon",
    "lasts": "a while",
    "id": "7",
    "link": "example",
    "name": "Åse\n",
    "count": "many",
    "pair": ["a", "b"],
    "by_code": {"NO": "x"},
    "colour": "blue",
    "pet": {"kind": "cat", "kittens": [{"kind": "dog"}]},
}


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_a_pydantic_schema_agrees_with_pydantic(mode):
    schema = Order.model_json_schema(mode=mode)
    Order.model_validate(ORDER)
    assert fit(schema, ORDER).reason == "the output fits the schema"
    for key, value in WRONG_IN_ORDER.items():
        with pytest.raises(ValidationError):
            Order.model_validate(ORDER | {key: value})
        assert fit(schema, ORDER | {key: value}).reason.startswith(key)


# One object, as zod 4 and zod-to-json-schema write it for each of their targets.
ZOD_SCHEMAS = [json.loads(line) for line in Path(__file__).with_name("zod_schemas.jsonl").read_text().splitlines()]
ZOD_VALUE = {
    "price": 19.99,
    "n": 9,
    "day": "2024-05-01",
    "at": "2024-05-01T09:30:00+02:00",
    "time": "09:30:00",
    "email": "a@example.com",
    "url": "https://example.com",
    "id": "123e4567-e89b-12d3-a456-426614174000",
    "emoji": "🎉",
    "code": "AB12",
    "any": "two\nlines",
    "pre": "a.b",
    "span": "P1D",
    "note": None,
    "kind": None,
    "pair": ["a", 1],
    "home": {"city": "Oslo"},
    "work": None,
    "tree": {"name": "a", "children": [{"name": "b", "children": []}]},
    "tags": {"a": 1},
    "shape": {"t": "c", "r": 1},
    "opt": "x",
}
WRONG_FOR_ZOD = {
    "price": 0,
    "n": 10,
    "day": "soon",
    "email": "nobody",
    "url": "nowhere",
    "emoji": "x",
    "code": "AB12\n",
    "kind": "c",
    "pair": ["a", None],
    "home": None,
    "work": {"city": 1},
    "tree": {"name": "a", "children": [{"name": 1, "children": []}]},
    "shape": {"t": "s", "r": 1},
}


@pytest.mark.parametrize("written", ZOD_SCHEMAS, ids=lambda written: written["mode"])
def test_a_zod_schema_agrees_with_zod(written):
    schema = written["schema"]
    assert fit(schema, ZOD_VALUE).reason == "the output fits the schema"
    assert [key for key, value in WRONG_FOR_ZOD.items() if fit(schema, ZOD_VALUE | {key: value})] == []
