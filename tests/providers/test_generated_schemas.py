"""The schemas that pydantic and Zod write, on every provider.

zod_schemas.jsonl holds what Zod 4.7 (`z.toJSONSchema`) and Zod 3 (zod-to-json-schema) wrote, each with a valid value.
"""

import json
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field, TypeAdapter
from referencing.jsonschema import DRAFT202012
from support.ollama import MODEL
from support.wire_calls import every_protocol
from support.wire_replies import spelt
from support.wire_server import ask, complete_all, provider

from promptjury.common.values import MISSING, dig
from promptjury.providers.errors import CallError


class Priority(Enum):
    LOW = "low"
    HIGH = "high"


class Click(BaseModel):
    kind: Literal["click"]
    at: tuple[int, int]


class Key(BaseModel):
    kind: Literal["key"]
    key: str = Field(pattern=r"^\w$")


class Ticket(BaseModel):
    priority: Priority = Field(description="How urgent it is")
    shortcut: Key = Field(description="The key that opens it")
    price: Decimal
    due: date | None = None
    tags: set[str] = set()


class Category(BaseModel):
    children: list["Category"] = []
    counts: dict[str, int] = {}


PYDANTIC = {
    "ticket": (Ticket, {"priority": "low", "shortcut": {"kind": "key", "key": "t"}, "price": "1.5", "due": None}),
    "events": (list[Annotated[Click | Key, Field(discriminator="kind")]], [{"kind": "click", "at": [1, 2]}]),
    "category": (Category, {"children": [{"counts": {"a": 1}}]}),
}
EXAMPLES = [json.loads(line) for line in Path(__file__).with_name("zod_schemas.jsonl").read_text().splitlines()]
EXAMPLES += [
    {"name": f"pydantic-{mode}-{name}", "schema": TypeAdapter(kind).json_schema(mode=mode), "value": value}
    for name, (kind, value) in PYDANTIC.items()
    for mode in ("validation", "serialization")
]
PLACES = {
    "chat": "response_format.json_schema.schema",
    "responses": "text.format.schema",
    "anthropic": "output_config.format.schema",
    "gemini": "generationConfig.responseJsonSchema",
    "ollama": "format",
    "converse": "outputConfig",
}
GEMINI_KEYWORDS = {
    *("$id", "$defs", "$ref", "$anchor", "type", "format", "title", "description", "enum", "items", "prefixItems"),
    *("minItems", "maxItems", "minimum", "maximum", "anyOf", "oneOf", "properties", "additionalProperties", "required"),
}
"""As the SDK's description of `response_json_schema` lists them."""


def sent_schema(call, protocol, schema):
    _, body = call(protocol, ask(output_schema=schema))
    return dig(body, PLACES[protocol]), body


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        for each in DRAFT202012.subresources_of(schema):
            yield from subschemas(each)


@every_protocol
def test_a_valid_answer_is_allowed_by_what_is_sent_and_comes_back_as_it_was_meant(call, protocol):
    for example in EXAMPLES:
        schema, value = example["schema"], example["value"]
        sent, body = sent_schema(call, protocol, schema)
        answer = value
        if sent is MISSING:
            assert json.dumps(json.dumps(schema))[1:-1] in json.dumps(body["system"]), example["name"]
        else:
            if sent.get("required") == ["value"]:
                answer = {"value": value}
            is_older = "definitions" in sent or "draft-07" in schema.get("$schema", "")
            keeps_dialect = protocol not in ("anthropic", "gemini")
            dialect = jsonschema.Draft7Validator if is_older and keeps_dialect else jsonschema.Draft202012Validator
            assert dialect(sent).is_valid(answer), example["name"]
        reply, _ = call(protocol, ask(output_schema=schema), spelt(protocol, json.dumps(answer)))
        assert json.loads(reply.text) == value, example["name"]


def test_gemini_gets_only_what_its_sdk_documents(call):
    for example in EXAMPLES:
        sent, _ = sent_schema(call, "gemini", example["schema"])
        for node in subschemas(sent):
            assert node.keys() <= GEMINI_KEYWORDS, example["name"]
            if "$ref" in node:
                assert all(keyword.startswith("$") for keyword in node), example["name"]
                assert node["$ref"] == "#" or node["$ref"].removeprefix("#/$defs/") in sent["$defs"], example["name"]


def test_anthropic_enforces_every_closed_schema_with_keywords_that_its_sdk_keeps(call):
    from anthropic import transform_schema

    stated_in_words = set()
    for example in EXAMPLES:
        sent, _ = sent_schema(call, "anthropic", example["schema"])
        if sent is MISSING:
            stated_in_words.add(example["name"].rpartition("-")[2])
            continue
        ours = {keyword for node in subschemas(sent) for keyword in node}
        theirs = {keyword for node in subschemas(transform_schema(sent)) for keyword in node}
        assert ours - {"const"} <= theirs, example["name"]
    assert stated_in_words == {"category", "scores", "event", "events"}  # recursion, free-form maps and tuples


@pytest.mark.parametrize(("kind", "path"), [("ollama", ""), ("openai-compatible", "/v1")])
def test_a_real_server_takes_and_enforces_the_hardest_schemas(ollama, kind, path):
    hardest = ("zod4-contact", "zod4-event", "zod4-category", "zod3-category", "pydantic-validation-ticket")
    examples = [example for example in EXAMPLES if example["name"] in hardest]
    target = provider(type=kind, base_url=ollama + path, max_retries=0)
    parameters = {"max_tokens": 1, "temperature": 0}
    requests = [ask(model=MODEL, output_schema=each["schema"], parameters=parameters) for each in examples]
    for example, reply in zip(examples, complete_all(target, requests, in_flight=1), strict=True):
        assert not isinstance(reply, CallError), example["name"]
        assert reply.text.startswith(("{", "[")), example["name"]
