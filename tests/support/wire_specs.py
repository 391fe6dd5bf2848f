"""The providers' own definitions of their APIs, as judges of what we send and of what our fakes reply."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import jsonschema_rs
import pytest
from pydantic import TypeAdapter

OPENAPI = Path(__file__).parents[3] / "shared/oracles/openai-openapi.json"


def _with_nulls(node):
    """The description still has OpenAPI 3.0's `nullable`, and unions whose members overlap."""
    if isinstance(node, list):
        return [_with_nulls(item) for item in node]
    if not isinstance(node, dict):
        return node
    kept = {"anyOf" if key == "oneOf" else key: _with_nulls(value) for key, value in node.items()}
    kept.pop("$recursiveAnchor", None)
    return {"anyOf": [kept, {"type": "null"}]} if node.get("nullable") is True else kept


@cache
def _components():
    return _with_nulls(json.loads(OPENAPI.read_bytes())["components"])


@cache
def _validator(name):
    return jsonschema_rs.Draft202012Validator({"$ref": f"#/components/schemas/{name}", "components": _components()})


def check_openapi(name, body):
    if not OPENAPI.exists():
        pytest.skip("OpenAI's API description is not in ../shared/oracles")
    _validator(name).validate(body)


def _settled(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        return {key: _settled(item) for key, item in value.items()}
    return [_settled(item) for item in value] if isinstance(value, list | Iterator) else value


_adapter = cache(TypeAdapter)


def _check_params(kind, body):
    # Validation drops the keys that the type does not know.
    assert _settled(_adapter(kind).validate_python(body)) == body


@cache
def bedrock_operation(name, service="bedrock-runtime"):
    from botocore.session import Session

    return Session().get_service_model(service).operation_model(name)


def _check_shape(shape, value):
    from botocore.validate import validate_parameters

    validate_parameters(value, shape)


def check_request(protocol, body):
    if protocol == "converse":
        _check_shape(bedrock_operation("Converse").input_shape, body | {"modelId": "m"})
    elif protocol == "chat":
        from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

        # Other hosts add these fields to OpenAI's.
        extensions = ("reasoning_content", "reasoning_details")
        messages = [{key: turn[key] for key in turn if key not in extensions} for turn in body["messages"]]
        _check_params(CompletionCreateParamsNonStreaming, body | {"messages": messages})
        check_openapi("CreateChatCompletionRequest", body)
    elif protocol == "responses":
        check_openapi("CreateResponse", body)
    elif protocol == "anthropic":
        from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

        _check_params(MessageCreateParamsNonStreaming, body)
    elif protocol == "gemini":
        from google.genai import types

        rest = {name: value for name, value in body.items() if name not in ("contents", "generationConfig")}
        types.GenerateContentConfig.model_validate_json(json.dumps(rest | body.get("generationConfig", {})))
        for content in body["contents"]:
            types.Content.model_validate_json(json.dumps(content))
    else:
        from ollama._types import ChatRequest, Message, Options

        ChatRequest.model_validate(body)
        assert body.keys() - ChatRequest.model_fields.keys() == {"truncate"}  # the real server's test covers that one
        assert body.get("options", {}).keys() <= Options.model_fields.keys()
        for message in body["messages"]:
            images = [{"value": image} for image in message.get("images", ())]
            assert Message.model_validate(message | {"images": images}).model_fields_set == {*message, "images"}


def checked_reply(protocol, body):
    if protocol == "converse":
        _check_shape(bedrock_operation("Converse").output_shape, body)
        return body
    if protocol == "chat":
        from openai.types.chat import ChatCompletion as Kind

        check_openapi("CreateChatCompletionResponse", body)
    elif protocol == "responses":
        from openai.types.responses import Response as Kind
    elif protocol == "anthropic":
        from anthropic.types import Message as Kind
    elif protocol == "gemini":
        from google.genai.types import GenerateContentResponse as Kind
    else:
        from ollama import ChatResponse as Kind
    Kind.model_validate(body)
    return body
