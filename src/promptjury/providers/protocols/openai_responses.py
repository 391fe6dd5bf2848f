"""OpenAI's Responses API."""

from collections.abc import Iterator
from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text, dig
from promptjury.model.messages import Document, FinishReason, Message, Reply, Request
from promptjury.providers.documents import PDF
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols.base import ModelProvider, function, merged, present
from promptjury.providers.protocols.openai_schemas import json_schema_format
from promptjury.providers.protocols.schemas import unwrapped
from promptjury.providers.protocols.turns import linked
from promptjury.providers.replies import read_usage, tokens, tool_call


class OpenAIResponses(ModelProvider):
    def _path(self, model: str) -> str:
        return "/responses"

    def _encode(self, request: Request) -> JsonObject:
        items = [item for message, _ in linked(request.messages) for item in self._items(message)]
        # Unlike Chat Completions, this API keeps every exchange and makes tools strict unless told not to.
        tools = [{"type": "function", **function(tool), "strict": False} for tool in request.tools]
        body = {"model": request.model, "input": items, "store": False} | present(tools=tools)
        if request.output_schema is not None:
            body["text"] = {"format": {"type": "json_schema", **json_schema_format(request.output_schema)}}
        parameters = self._parameters(request)
        if effort := parameters.pop("reasoning_effort", None):
            body["reasoning"] = {"effort": effort}
        return merged(body, parameters)

    def _items(self, message: Message) -> Iterator[JsonObject]:
        text = self._text(message)
        if message.role == "tool":
            yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": text}
        elif media := [_part(document, data) for document, data in self._media(message)]:
            yield {"role": message.role, "content": [*media, {"type": "input_text", "text": text}]}
        elif text or not message.tool_calls:
            yield {"role": message.role, "content": text}
        for call in message.tool_calls:
            yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": as_text(call.arguments)}

    def _decode(self, body: Any, request: Request) -> Reply:
        if (status := body.get("status")) in ("failed", "cancelled", "queued", "in_progress"):
            raise Fault(Cause.TRANSIENT, f"the response did not finish ({status})")
        texts, thoughts, calls = [], [], []
        finish: FinishReason = "stop"
        for item in body["output"]:
            if item["type"] == "function_call":
                calls.append(tool_call(item["name"], item.get("arguments"), item.get("call_id")))
            elif item["type"] == "reasoning" or item.get("phase") == "commentary":
                thoughts += [part.get("text", "") for part in item.get("content") or item.get("summary") or ()]
            elif item["type"] == "message":
                for part in item["content"]:
                    texts.append(part.get("refusal") or part.get("text", ""))
                    finish = "refusal" if part["type"] == "refusal" else finish
        if status == "incomplete":
            finish = "content_filter" if dig(body, "incomplete_details.reason") == "content_filter" else "length"
        elif 0 < tokens(self._parameters(request), "max_output_tokens") == tokens(body, "usage.output_tokens"):
            finish = "length"  # which Ollama calls completed
        reply = Reply("".join(texts), "\n\n".join(thoughts), tuple(calls), finish, read_usage(body.get("usage")))
        return unwrapped(reply, request.output_schema)


def _part(document: Document, data: str) -> JsonObject:
    url = f"data:{document.media_type};base64,{data}"
    if document.media_type == PDF:
        return {"type": "input_file", "filename": document.name, "file_data": url}
    return {"type": "input_image", "image_url": url, "detail": "auto"}


PROVIDER = OpenAIResponses
