"""Ollama's own API."""

from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.model.messages import Media, Message, Reply, Request, ToolCall, Usage
from promptjury.providers.content_parts import read_tool_call
from promptjury.providers.documents import inline_data
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols.base import EmbeddingProtocol, Embeddings, describe_tool, merged, present, take
from promptjury.providers.protocols.turns import arguments_object, with_call_ids
from promptjury.providers.replies import token_count
from promptjury.providers.schemas.local import compilable_schema

_BODY_FIELDS = {"options", "think", "format", "keep_alive", "tools", "logprobs", "top_logprobs", "truncate", "shift"}
_THINK_VALUES = {"none": False, "minimal": "low", "xhigh": "high"}


class Ollama(EmbeddingProtocol):
    name = "ollama"
    renames = {"max_tokens": "num_predict", "max_completion_tokens": "num_predict"}

    def path(self, model: str) -> str:
        return "/api/chat"

    def encode(self, request: Request) -> JsonObject:
        parameters = self._parameters(request)
        effort = parameters.pop("reasoning_effort", None)
        body = present(
            model=request.model,
            messages=[self._message(message) for message in with_call_ids(request.messages)],
            tools=[{"type": "function", "function": describe_tool(tool)} for tool in request.tools],
            format=request.output_schema and compilable_schema(request.output_schema),
            think=_THINK_VALUES.get(str(effort), effort),
            options=take(parameters, all_but=_BODY_FIELDS) or None,
            stream=False,
            truncate=False,  # otherwise Ollama silently drops what does not fit in the context
        )
        return merged(body, parameters)

    def _message(self, message: Message) -> JsonObject:
        extras = present(
            images=[inline_data(part)[1] for part in self._parts(message) if isinstance(part, Media)],
            thinking=message.opaque.get(self.name),
            tool_calls=[_tool_call(call) for call in message.tool_calls],
            tool_name=message.name if message.role == "tool" else None,
        )
        return {"role": message.role, "content": self._text(message)} | extras

    def decode(self, body: Any, request: Request) -> Reply:
        message = body["message"]
        if body.get("done") is False:
            raise Fault(Cause.BOTCHED, "the model broke off its reply")
        return Reply(
            message.get("content") or "",
            thinking=message.get("thinking"),
            tool_calls=tuple(map(read_tool_call, message.get("tool_calls") or ())),
            finish_reason="length" if body.get("done_reason") == "length" else "stop",
            usage=Usage(token_count(body, "prompt_eval_count"), token_count(body, "eval_count")),
            opaque=self._keep(message.get("thinking"), request),
        )

    def embedding_path(self, model: str) -> str:
        return "/api/embed"

    def encode_embedding(self, model: str, texts: list[str], parameters: JsonObject) -> JsonObject:
        return {"model": model, "input": texts, "truncate": False} | parameters

    def decode_embedding(self, body: Any) -> Embeddings:
        return Embeddings(body["embeddings"], token_count(body, "prompt_eval_count"))


def _tool_call(call: ToolCall) -> JsonObject:
    return {"function": {"name": call.name, "arguments": arguments_object(call)}}
