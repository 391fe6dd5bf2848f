"""OpenAI's Chat Completions, which most other hosts copy."""

from decimal import Decimal
from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text, dig
from promptjury.model.messages import Document, FinishReason, Message, Reply, Request
from promptjury.providers.documents import PDF
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols.base import ModelProvider, function, merged, present
from promptjury.providers.protocols.openai_schemas import json_schema_format
from promptjury.providers.protocols.schemas import instruction, unwrapped, with_object_root
from promptjury.providers.protocols.turns import linked
from promptjury.providers.replies import function_call, read_usage

_ENDINGS: dict[str, FinishReason] = {"length": "length", "model_length": "length", "content_filter": "content_filter"}
_BROKEN_OFF = {"error", "insufficient_system_resource", "abort"}


class OpenAIChat(ModelProvider):
    def _path(self, model: str) -> str:
        return "/chat/completions"

    def _encode(self, request: Request) -> JsonObject:
        messages = [self._message(message) for message, _ in linked(request.messages)]
        body: JsonObject = {"model": request.model, "messages": messages}
        if request.tools:
            body["tools"] = [{"type": "function", "function": function(tool)} for tool in request.tools]
        if (schema := request.output_schema) is not None:
            if self._host.takes_schema:
                body["response_format"] = {"type": "json_schema", "json_schema": json_schema_format(schema)}
            else:
                body["response_format"] = {"type": "json_object"}
                messages.insert(0, {"role": "system", "content": instruction(with_object_root(schema))})
        return merged(body, self._parameters(request))

    def _message(self, message: Message) -> JsonObject:
        content: Any = self._text(message)
        if media := [self._part(document, data) for document, data in self._media(message)]:
            content = [*media, {"type": "text", "text": content}] if content else media
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": as_text(call.arguments)}}
            for call in message.tool_calls
        ]
        return {"role": message.role, "content": content} | present(tool_calls=calls, tool_call_id=message.tool_call_id)

    def _part(self, document: Document, data: str) -> JsonObject:
        url = f"data:{document.media_type};base64,{data}"
        if document.media_type != PDF:
            return {"type": "image_url", "image_url": {"url": url}}
        if self.config.type == "mistral":
            return {"type": "document_url", "document_url": url, "document_name": document.name}
        return {"type": "file", "file": {"filename": document.name, "file_data": url}}

    def _decode(self, body: Any, request: Request) -> Reply:
        choice = body["choices"][0]
        if (ending := choice.get("finish_reason")) in _BROKEN_OFF:
            raise Fault(Cause.TRANSIENT, f"the model broke off its reply ({ending})")
        message = choice.get("message") or {} if ending == "content_filter" else choice["message"]
        text, thinking = message.get("content") or "", message.get("reasoning_content") or message.get("reasoning")
        if isinstance(text, list):  # Mistral's chunks
            thinking = "".join(part["text"] for chunk in text for part in chunk.get("thinking", ()))
            text = "".join(chunk["text"] for chunk in text if chunk["type"] == "text")
        calls = tuple(map(function_call, message.get("tool_calls") or ()))
        refusal = message.get("refusal")
        finish = _ENDINGS.get(ending, "refusal" if refusal else "stop")
        reply = Reply(refusal or text, thinking, calls, finish, read_usage(body.get("usage")), self._billed(body))
        return unwrapped(reply, request.output_schema)

    def _billed(self, body: Any) -> Decimal | None:
        """OpenRouter states what it charged, which depends on where it routed the call."""
        cost = dig(body, "usage.cost") if self.config.type == "openrouter" else None
        return Decimal(str(cost)) if isinstance(cost, int | float) and 0 <= cost < 1e9 else None


PROVIDER = OpenAIChat
