"""OpenAI's Responses API."""

from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text, dig
from promptjury.model.messages import FinishReason, Media, Message, Reply, Request, ToolCall
from promptjury.providers.content_parts import read_tool_call
from promptjury.providers.documents import is_inline
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols.base import describe_tool, join_paragraphs, merged, present
from promptjury.providers.protocols.openai_chat import OpenAIEmbeddings
from promptjury.providers.protocols.turns import arguments_object, read_tool_choice, with_call_ids
from promptjury.providers.replies import read_usage, token_count
from promptjury.providers.schemas.delivery import without_wrapper
from promptjury.providers.schemas.openai import json_schema_format

_UNFINISHED = ("failed", "cancelled", "queued", "in_progress")


class OpenAIResponses(OpenAIEmbeddings):
    name = "openai_responses"
    renames = {"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens"}
    fetched_kinds = ("image", "file")

    def path(self, model: str) -> str:
        return "/responses"

    def encode(self, request: Request) -> JsonObject:
        items = [item for message in with_call_ids(request.messages) for item in self._items(message)]
        # Unlike Chat Completions, this API stores every exchange and makes tools strict unless it is told not to.
        body: JsonObject = {"model": request.model, "input": items, "store": False}
        if request.tools:
            body["tools"] = [{"type": "function", **describe_tool(tool), "strict": False} for tool in request.tools]
        if request.output_schema is not None:
            body["text"] = {"format": {"type": "json_schema", **json_schema_format(request.output_schema)}}
        return merged(body, _from_chat_terms(self._parameters(request)))

    def _items(self, message: Message) -> list[JsonObject]:
        if self.name in message.opaque:
            return list(message.opaque[self.name])
        content = self._content(message)
        if message.role == "tool":
            return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": content}]
        calls = [_function_call(call) for call in message.tool_calls]
        if calls and not content:
            return calls
        return [{"role": message.role, "content": content}, *calls]

    def _content(self, message: Message) -> Any:
        parts = self._parts(message)
        if all(isinstance(part, str) for part in parts):
            return parts[0] if parts else ""
        return [_part(part) for part in parts]

    def decode(self, body: Any, request: Request) -> Reply:
        if body.get("status") in _UNFINISHED:
            raise Fault(Cause.TRANSIENT, f"the response did not finish ({body['status']})")
        answer_parts = []
        thinking_parts: list[JsonObject] = []
        calls = []
        for item in body["output"]:
            if item["type"] in ("function_call", "custom_tool_call"):
                calls.append(read_tool_call(item))
            elif item["type"] == "reasoning" or item.get("phase") == "commentary":
                thinking_parts += item.get("content") or item.get("summary") or ()
            elif item["type"] == "message":
                answer_parts += item["content"]
        is_refusal = any(part["type"] == "refusal" for part in answer_parts)
        return Reply(
            "".join(part.get("refusal") or part.get("text", "") for part in answer_parts),
            thinking=join_paragraphs(*(part.get("text", "") for part in thinking_parts)),
            tool_calls=tuple(calls),
            finish_reason=self._early_end(body, request) or ("refusal" if is_refusal else "stop"),
            usage=read_usage(body.get("usage")),
            opaque=self._keep(_items_to_send_back(body["output"]), request),
        )

    def _early_end(self, body: Any, request: Request) -> FinishReason | None:
        if body.get("status") == "incomplete":
            return "content_filter" if dig(body, "incomplete_details.reason") == "content_filter" else "length"
        cap = token_count(self._parameters(request), "max_output_tokens")
        if cap and cap == token_count(body, "usage.output_tokens"):
            return "length"  # Ollama calls such a response completed
        return None

    def restore_output(self, text: str, schema: JsonObject, model: str) -> str:
        return without_wrapper(text, schema)


def _from_chat_terms(parameters: JsonObject) -> JsonObject:
    """Translate the parameters that Chat Completions spells otherwise, so that a suite works on both APIs."""
    parameters.pop("seed", None)  # this API has none, and no API promises anything for one
    parameters.pop("n", None)  # any value but 1 was refused earlier
    translated: JsonObject = {}
    if "reasoning_effort" in parameters:
        translated["reasoning"] = {"effort": parameters.pop("reasoning_effort")}
    text = present(verbosity=parameters.pop("verbosity", None))
    if "response_format" in parameters:
        text["format"] = _flattened(parameters.pop("response_format"), "json_schema")
    if text:
        translated["text"] = text
    choice = read_tool_choice(parameters.get("tool_choice"))
    if choice and choice.tool:
        parameters["tool_choice"] = {"type": "function", "name": choice.tool}
    if isinstance(parameters.get("tools"), list):
        parameters["tools"] = [_flattened(tool, "function", strict=False) for tool in parameters["tools"]]
    return merged(translated, parameters)


def _flattened(value: Any, key: str, **defaults: Any) -> Any:
    """Chat Completions nests under `key` the fields that this API puts beside `type`."""
    if isinstance(value, dict) and isinstance(value.get(key), dict):
        return {"type": key} | defaults | value[key]
    return value


def _function_call(call: ToolCall) -> JsonObject:
    arguments = as_text(arguments_object(call))
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


def _part(part: str | Media) -> JsonObject:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    if part.kind == "image":
        return {"type": "input_image", "image_url": part.url, "detail": part.detail or "auto"}
    if is_inline(part):
        return {"type": "input_file", "filename": part.name or "document.pdf", "file_data": part.url}
    return {"type": "input_file", "file_url": part.url}


def _items_to_send_back(output: list[JsonObject]) -> list[JsonObject]:
    """Nothing is stored on the server, so reasoning can go back only where its encrypted content came with it."""
    reasoning = [item for item in output if item["type"] == "reasoning"]
    if reasoning and all(item.get("encrypted_content") for item in reasoning):
        return output
    return []
