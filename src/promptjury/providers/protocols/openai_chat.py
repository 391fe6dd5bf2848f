"""OpenAI's Chat Completions, which most other hosts copy."""

import re
from pathlib import Path
from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text
from promptjury.model.messages import FinishReason, Media, Message, Reply, Request, ToolCall
from promptjury.providers.content_parts import read_tool_call
from promptjury.providers.documents import inline_data
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.hosts import Host
from promptjury.providers.protocols.base import EmbeddingProtocol, Embeddings, describe_tool, merged, present
from promptjury.providers.protocols.turns import arguments_object, with_call_ids
from promptjury.providers.replies import read_usage, token_count
from promptjury.providers.schemas.delivery import in_words, with_object_root, without_wrapper
from promptjury.providers.schemas.local import compilable_schema
from promptjury.providers.schemas.openai import json_schema_format

_FINISH_REASONS: dict[str, FinishReason] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "content_filter",
}
_BROKEN_OFF = {"error", "insufficient_system_resource", "abort"}


class OpenAIEmbeddings(EmbeddingProtocol):
    """The embeddings API, which stands beside both of OpenAI's protocols."""

    def embedding_path(self, model: str) -> str:
        return "/embeddings"

    def encode_embedding(self, model: str, texts: list[str], parameters: JsonObject) -> JsonObject:
        return {"model": model, "input": texts} | parameters

    def decode_embedding(self, body: Any) -> Embeddings:
        items = sorted(body["data"], key=lambda item: item.get("index", 0))
        tokens = token_count(body, "usage.prompt_tokens", "usage.total_tokens")
        return Embeddings([item["embedding"] for item in items], tokens)


class OpenAIChat(OpenAIEmbeddings):
    name = "openai_chat"
    takes_audio = True
    media_roles = ("user",)
    fetched_kinds = ("image",)

    def __init__(self, host: Host, root: Path) -> None:
        super().__init__(host, root)
        self.renames = host.renames

    def path(self, model: str) -> str:
        return "/chat/completions"

    def encode(self, request: Request) -> JsonObject:
        messages = [self._message(message, request) for message in with_call_ids(request.messages)]
        body: JsonObject = {"model": request.model, "messages": messages}
        if request.tools:
            body["tools"] = [{"type": "function", "function": describe_tool(tool)} for tool in request.tools]
        schema = request.output_schema
        if schema and self.host.compiles_grammars:
            schema = compilable_schema(schema)
        if schema is not None and re.search(self.host.schema_models, request.model):
            body["response_format"] = {"type": "json_schema", "json_schema": json_schema_format(schema)}
        elif schema is not None:
            body["response_format"] = {"type": "json_object"}
            messages.insert(0, {"role": "system", "content": in_words(with_object_root(schema))})
        return merged(body, self._parameters(request))

    def _message(self, message: Message, request: Request) -> JsonObject:
        fields = {"role": message.role, "content": self._content(message)}
        if message.role == "tool":
            return fields | present(tool_call_id=message.tool_call_id)
        if message.name:
            fields["name"] = message.name
        if message.role != "assistant":
            return fields
        if message.tool_calls:
            fields["tool_calls"] = [_tool_call(call) for call in message.tool_calls]
        if self.host.needs_reasoning_back and (request.tools or message.tool_calls):
            fields["reasoning_content"] = " "  # the least that it takes, for a turn that a case wrote
        fields.update(message.opaque.get(self.name, {}))
        return fields

    def _content(self, message: Message) -> Any:
        parts = self._parts(message)
        if all(isinstance(part, str) for part in parts):
            return parts[0] if parts else ""
        return [self._part(part) for part in parts]

    def _part(self, part: str | Media) -> JsonObject:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        if part.kind == "image":
            return {"type": "image_url", "image_url": present(url=part.url, detail=part.detail)}
        if part.kind == "audio":
            media_type, data = inline_data(part)
            audio_format = "wav" if media_type == "audio/wav" else "mp3"
            return {"type": "input_audio", "input_audio": {"data": data, "format": audio_format}}
        if self.host.pdf_part == "document_url":
            return present(type="document_url", document_url=part.url, document_name=part.name)
        return {"type": "file", "file": {"filename": part.name or "document.pdf", "file_data": part.url}}

    def decode(self, body: Any, request: Request) -> Reply:
        choice = body["choices"][0]
        reason = choice.get("finish_reason")
        if reason in _BROKEN_OFF:
            raise Fault(Cause.TRANSIENT, f"the model broke off its reply ({reason})")
        message = (choice.get("message") or {}) if reason == "content_filter" else choice["message"]
        text, thinking = _text_and_thinking(message)
        refusal = message.get("refusal")
        return Reply(
            refusal or text,
            thinking=thinking,
            tool_calls=tuple(map(read_tool_call, _written_calls(message))),
            finish_reason=_FINISH_REASONS.get(reason, "refusal" if refusal else "stop"),
            usage=read_usage(body.get("usage")),
            opaque=self._keep(_fields_to_send_back(message), request),
        )

    def restore_output(self, text: str, schema: JsonObject, model: str) -> str:
        return without_wrapper(text, schema)


def _tool_call(call: ToolCall) -> JsonObject:
    function = {"name": call.name, "arguments": as_text(arguments_object(call))}
    return {"id": call.id, "type": "function", "function": function}


def _written_calls(message: JsonObject) -> list[Any]:
    if message.get("function_call"):  # the answer to the older parameter `functions`
        return [message["function_call"]]
    return message.get("tool_calls") or []


def _text_and_thinking(message: JsonObject) -> tuple[str, str | None]:
    content = message.get("content") or ""
    thinking = message.get("reasoning_content") or message.get("reasoning")
    if not isinstance(content, list):
        return content, thinking
    texts = []
    thoughts = []
    for part in content:
        if part["type"] == "text":
            texts.append(part["text"])
        thought = part.get("thinking") or part.get("summary") or []
        thoughts += [thought] if isinstance(thought, str) else [piece["text"] for piece in thought]
    return "".join(texts), "".join(thoughts) or thinking


def _fields_to_send_back(message: JsonObject) -> JsonObject:
    """DeepSeek needs `reasoning_content`, OpenRouter `reasoning_details`, and Gemini the signature in each call."""
    fields = present(
        reasoning_content=message.get("reasoning_content"),
        reasoning_details=message.get("reasoning_details"),
    )
    calls = message.get("tool_calls") or []
    if any("extra_content" in call for call in calls):
        fields["tool_calls"] = calls
    return fields
