"""Amazon Bedrock's Converse API."""

from itertools import count
from typing import Any
from urllib.parse import quote

from promptjury.common.settings import JsonObject
from promptjury.model.messages import FinishReason, Media, Message, Reply, Request, Tool, ToolCall, Usage
from promptjury.providers.content_parts import read_tool_call
from promptjury.providers.documents import inline_data
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols.base import Protocol, describe_tool, join_paragraphs, merged, present, take
from promptjury.providers.protocols.turns import arguments_object, join_turns, read_tool_choice, with_call_ids
from promptjury.providers.replies import token_count
from promptjury.providers.schemas.delivery import in_words, without_fence

_INFERENCE_FIELDS = ("maxTokens", "temperature", "topP", "stopSequences")
_BODY_FIELDS = {
    *("inferenceConfig", "toolConfig", "guardrailConfig", "outputConfig", "performanceConfig"),
    *("serviceTier", "requestMetadata", "additionalModelRequestFields"),
}
_FINISH_REASONS: dict[str, FinishReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "guardrail_intervened": "content_filter",
    "content_filtered": "content_filter",
    "refusal": "refusal",
}
_BROKEN_OFF = ("malformed_model_output", "malformed_tool_use")


class Converse(Protocol):
    name = "converse"
    renames = {
        "max_tokens": "maxTokens",
        "max_completion_tokens": "maxTokens",
        "top_p": "topP",
        "stop": "stopSequences",
    }

    def path(self, model: str) -> str:
        return f"/model/{quote(model, safe='')}/converse"

    def encode(self, request: Request) -> JsonObject:
        parameters = self._parameters(request)
        inference = {name: parameters.pop(name) for name in _INFERENCE_FIELDS if name in parameters}
        tool_config = _tool_config(request.tools, parameters.pop("tool_choice", None))
        model_fields = take(parameters, all_but=_BODY_FIELDS)
        if "nova" in request.model:
            model_fields = _in_nova_terms(model_fields)
        system = self._system_text(request)
        if request.output_schema is not None:
            system = join_paragraphs(system, in_words(request.output_schema))  # Nova cannot enforce one
        messages = [message for message in with_call_ids(request.messages) if message.role != "system"]
        turns = join_turns([self._turn(message) for message in messages], "content")
        _name_documents(turns)
        body = present(
            system=system and [{"text": system}],
            messages=turns,
            inferenceConfig=inference or None,
            toolConfig=tool_config or _tool_config(_tools_called(messages), None),
            additionalModelRequestFields=model_fields or None,
        )
        return merged(body, parameters)

    def _turn(self, message: Message) -> JsonObject:
        if self.name in message.opaque:
            return {"role": message.role, "content": message.opaque[self.name]}
        blocks = [_block(part) for part in self._parts(message)]
        if message.role == "tool":
            result = {"toolUseId": message.tool_call_id, "content": blocks}
            if message.is_error:
                result["status"] = "error"
            return {"role": "user", "content": [{"toolResult": result}]}
        for call in message.tool_calls:
            blocks.append({"toolUse": {"toolUseId": call.id, "name": call.name, "input": arguments_object(call)}})
        return {"role": message.role, "content": blocks}

    def decode(self, body: Any, request: Request) -> Reply:
        reason = body["stopReason"]
        if reason in _BROKEN_OFF:
            raise Fault(Cause.BOTCHED, f"the model broke off its reply ({reason})")
        blocks = body["output"]["message"]["content"]
        reasoning = [block["reasoningContent"] for block in blocks if "reasoningContent" in block]
        return Reply(
            "".join(block.get("text", "") for block in blocks),
            thinking=join_paragraphs(*(each["reasoningText"]["text"] for each in reasoning if "reasoningText" in each)),
            tool_calls=tuple(_read_tool_use(block["toolUse"]) for block in blocks if "toolUse" in block),
            finish_reason=_FINISH_REASONS.get(reason, "stop"),
            usage=_usage(body.get("usage")),
            opaque=self._keep(blocks, request) if reasoning else {},
        )

    def restore_output(self, text: str, schema: JsonObject, model: str) -> str:
        return without_fence(text)


def _tool_config(tools: tuple[Tool, ...], written_choice: Any) -> JsonObject | None:
    if not tools:
        return None
    specifications = []
    for tool in tools:
        specification = describe_tool(tool, "inputSchema")
        specification["inputSchema"] = {"json": specification["inputSchema"]}
        specifications.append({"toolSpec": specification})
    return present(tools=specifications, toolChoice=_tool_choice(written_choice))


def _tool_choice(written: Any) -> Any:
    choice = read_tool_choice(written)
    if choice is None:
        return written
    if choice.tool:
        return {"tool": {"name": choice.tool}}
    return {"any" if choice.mode == "required" else choice.mode: {}}


def _tools_called(messages: list[Message]) -> tuple[Tool, ...]:
    """The API refuses a conversation that has calls unless it also declares tools."""
    names = dict.fromkeys(call.name for message in messages for call in message.tool_calls)
    return tuple(map(Tool, names))


def _in_nova_terms(fields: JsonObject) -> JsonObject:
    effort = fields.pop("reasoning_effort", "none")
    if effort != "none":
        fields["reasoningConfig"] = {"type": "enabled", "maxReasoningEffort": effort}
    if "top_k" in fields:
        fields["inferenceConfig"] = {"topK": fields.pop("top_k")}
    return fields


def _block(part: str | Media) -> JsonObject:
    if isinstance(part, str):
        return {"text": part}
    media_type, data = inline_data(part)
    kind = "image" if part.kind == "image" else "document"
    return {kind: {"format": media_type.partition("/")[2], "source": {"bytes": data}}}


def _name_documents(turns: list[JsonObject]) -> None:
    """Each document needs a name of its own, and the API refuses the dot that a file's name has."""
    numbers = count(1)
    for turn in turns:
        for block in turn["content"]:
            if "document" in block:
                block["document"]["name"] = f"document {next(numbers)}"


def _read_tool_use(tool_use: JsonObject) -> ToolCall:
    return read_tool_call(tool_use | {"id": tool_use.get("toolUseId")})


def _usage(counts: Any) -> Usage:
    cached = token_count(counts, "cacheReadInputTokens")
    written = token_count(counts, "cacheWriteInputTokens")
    return Usage(
        input_tokens=token_count(counts, "inputTokens") + cached + written,
        output_tokens=token_count(counts, "outputTokens"),
        cached_tokens=cached,
        cache_write_tokens=written,
    )
