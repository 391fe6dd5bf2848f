"""An output schema reaches each provider in a form that it takes."""

import json

import pytest
from support.wire_calls import CLOSED
from support.wire_replies import spelt
from support.wire_server import ask

from promptjury.common.values import dig

OPTIONAL = {"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "integer", "minimum": 1}}}
TREE = {"type": "array", "items": {"anyOf": [{"type": "integer"}, {"$ref": "#"}]}}
LABELS = {"type": "array", "items": {"$ref": "#/$defs/label"}, "$defs": {"label": {"type": "string", "enum": ["a"]}}}


def holding(part):
    return CLOSED | {"properties": {"a": part}}


@pytest.mark.parametrize(
    ("schema", "strict"),
    [
        (CLOSED, True),
        (holding({"type": ["string", "null"], "pattern": "^a"}), True),
        (holding({"anyOf": [{"$ref": "#"}, {"type": "null"}]}), True),
        (holding({"type": "string", "pattern": r"^(?!\.)(?!.*\.\.)[\w.]+@\w+$"}), False),
        (OPTIONAL, False),
        (holding(OPTIONAL), False),
        (holding({}), False),
        (holding(True), False),
        (holding({"type": "array"}), False),
        (holding({"type": "array", "items": [{"type": "string"}]}), False),
        (holding({"allOf": [{"type": "string"}]}), False),
        (holding({"type": "string", "format": "uri"}), False),
        (holding({"type": "integer", "enum": list(range(1001))}), False),
    ],
)
def test_openai_is_strict_only_where_the_schema_allows(call, schema, strict):
    _, body = call("chat", ask(output_schema=schema))
    assert body["response_format"]["json_schema"] == {"name": "output", "schema": schema, "strict": strict}


@pytest.mark.parametrize(
    ("protocol", "schema", "value", "path"),
    [
        ("chat", TREE, [1, [2]], "response_format.json_schema.schema"),
        ("responses", {"enum": ["é"]}, "é", "text.format.schema"),
        ("anthropic", LABELS, ["a"], "output_config.format.schema"),
    ],
)
def test_a_root_that_is_no_object_travels_in_one(call, protocol, schema, value, path):
    import jsonschema

    reply, body = call(protocol, ask(output_schema=schema), spelt(protocol, json.dumps({"value": value})))
    assert dig(body, path)["type"] == "object"
    jsonschema.validate({"value": value}, dig(body, path))
    assert json.loads(reply.text) == value


def test_anthropic_gets_closed_objects_and_its_unknown_keywords_in_words(call):
    _, body = call("anthropic", ask(output_schema=OPTIONAL))
    b = {"type": "integer", "description": 'Must also satisfy: {"minimum": 1}'}
    sent = {"type": "object", "properties": {"a": {"type": "string"}, "b": b}, "additionalProperties": False}
    assert body["output_config"]["format"]["schema"] == sent


@pytest.mark.parametrize(
    "schema",
    [
        TREE,
        {"type": "object"},
        {"type": "object", "properties": {f"p{number}": {"type": "string"} for number in range(25)}},
        {"type": "object", "properties": {f"p{number}": {"type": ["string", "null"]} for number in range(17)}},
        OPTIONAL | {"allOf": [{"properties": {"c": {"type": "null"}}, "required": ["c"]}]},
        holding({"$ref": "#/$defs/n"}) | {"$defs": {"n": holding({"$ref": "#/$defs/n"})}},
    ],
)
def test_a_schema_that_anthropic_cannot_enforce_is_stated_instead(call, schema):
    _, body = call("anthropic", ask(output_schema=schema))
    assert "output_config" not in body
    assert body["system"].endswith(json.dumps(schema))


def test_gemini_gets_only_keywords_that_it_knows(call):
    _, body = call("gemini", ask(output_schema=holding({"const": "x", "pattern": "^x"}) | {"$schema": "any"}))
    known = holding({"enum": ["x"], "description": 'Must also satisfy: {"pattern": "^x"}'})
    assert body["generationConfig"] == {"responseMimeType": "application/json", "responseJsonSchema": known}


def test_dropping_a_keyword_never_forbids_more(call):
    schema = {"type": "object", "patternProperties": {"^a": {"type": "string"}}, "additionalProperties": False}
    _, body = call("gemini", ask(output_schema=schema))
    assert body["generationConfig"]["responseJsonSchema"].keys() == {"type", "description"}


def test_deepseek_gets_json_mode_and_the_schema_in_words(call):
    _, body = call("chat", ask(output_schema=CLOSED), type="deepseek")
    assert body["response_format"] == {"type": "json_object"}
    assert body["messages"][0]["content"].endswith(json.dumps(CLOSED))


@pytest.mark.parametrize(("model", "kind"), [("openai/gpt-oss-120b", "json_schema"), ("minimaxai/m2", "json_object")])
def test_groq_gets_a_schema_only_for_models_that_take_one(call, model, kind):
    _, body = call("chat", ask(model=model, output_schema=CLOSED), type="groq")
    assert body["response_format"]["type"] == kind


def test_anthropic_gets_a_nullable_choice_as_a_union(call):
    _, body = call("anthropic", ask(output_schema=holding({"type": ["string", "null"], "enum": ["x", None]})))
    union = {"anyOf": [{"type": "string", "enum": ["x"]}, {"type": "null"}]}
    assert body["output_config"]["format"]["schema"] == holding(union)


@pytest.mark.parametrize("protocol", ["anthropic", "converse"])
def test_a_reply_to_a_schema_in_words_loses_its_fence(call, protocol):
    reply, _ = call(protocol, ask(output_schema=TREE), spelt(protocol, "```json\n[1]\n```"))
    assert reply.text == "[1]"


def test_thinking_is_removed_before_the_wrapper(call):
    reply, _ = call("chat", ask(output_schema=TREE), spelt("chat", '<think>Hm.</think>{"value": [1]}'))
    assert reply.text == "[1]"
