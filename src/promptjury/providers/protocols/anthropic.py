"""Anthropic's Messages API."""

import re
from typing import Any, ClassVar

from msgspec.structs import replace

from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text
from promptjury.model.messages import FinishReason, Media, Message, Reply, Request, Usage
from promptjury.providers.content_parts import read_tool_call
from promptjury.providers.documents import inline_data, is_inline
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols.base import Protocol, describe_tool, join_paragraphs, merged, present
from promptjury.providers.protocols.turns import arguments_object, join_turns, read_tool_choice, with_call_ids
from promptjury.providers.replies import token_count
from promptjury.providers.schemas.anthropic import enforceable_schema
from promptjury.providers.schemas.delivery import in_words, without_fence, without_wrapper

_FINISH_REASONS: dict[str, FinishReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "refusal",
}
_CHOICE_TYPES = {"auto": "auto", "none": "none", "required": "any"}


class Anthropic(Protocol):
    name = "anthropic"
    renames = {"stop": "stop_sequences", "max_completion_tokens": "max_tokens"}
    fetched_kinds: ClassVar[tuple[str, ...]] = ("image", "file")

    def path(self, model: str) -> str:
        return "/v1/messages"

    def encode(self, request: Request) -> JsonObject:
        parameters = self._parameters(request)
        system = self._system_text(request)
        output_config = present(effort=parameters.pop("reasoning_effort", None))
        if request.output_schema is not None:
            schema = self._enforced_schema(request.output_schema, request.model)
            if schema:
                output_config["format"] = {"type": "json_schema", "schema": schema}
            else:
                system = join_paragraphs(system, in_words(request.output_schema))
        choice = read_tool_choice(parameters.get("tool_choice"))
        if choice:
            kind = "tool" if choice.tool else _CHOICE_TYPES[choice.mode]
            parameters["tool_choice"] = present(type=kind, name=choice.tool)
        turns = [self._turn(message) for message in with_call_ids(request.messages) if message.role != "system"]
        body = present(
            model=request.model,
            max_tokens=_default_max_tokens(request.model, token_count(parameters, "thinking.budget_tokens")),
            system=system,
            messages=[turn | {"content": _shortest_form(turn["content"])} for turn in join_turns(turns, "content")],
            tools=[describe_tool(tool, "input_schema") for tool in request.tools],
            output_config=output_config or None,
        )
        return merged(body, parameters)

    def _enforced_schema(self, schema: JsonObject, model: str) -> JsonObject | None:
        return enforceable_schema(schema)

    def _turn(self, message: Message) -> JsonObject:
        if self.name in message.opaque:
            return {"role": message.role, "content": message.opaque[self.name]}
        blocks = [_block(part) for part in self._parts(message)]
        if message.role == "tool":
            result = present(
                type="tool_result",
                tool_use_id=_call_id(message.tool_call_id),
                content=_shortest_form(blocks),
                is_error=message.is_error or None,
            )
            return {"role": "user", "content": [result]}
        for call in message.tool_calls:
            arguments = arguments_object(call)
            blocks.append({"type": "tool_use", "id": _call_id(call.id), "name": call.name, "input": arguments})
        return {"role": message.role, "content": blocks}

    def decode(self, body: Any, request: Request) -> Reply:
        reason = body.get("stop_reason")
        if reason == "schema_enforcement_failed":
            raise Fault(Cause.BOTCHED, "the provider could not make the model keep to the output schema")
        blocks = body["content"]
        calls = [read_tool_call(block) for block in blocks if block["type"] == "tool_use"]
        finish_reason = _FINISH_REASONS.get(reason, "stop")
        if finish_reason == "length" and calls and blocks[-1]["type"] == "tool_use":
            # The API closes the arguments that were cut off, which makes them look whole.
            calls[-1] = replace(calls[-1], arguments=as_text(calls[-1].arguments).removesuffix("}"))
        has_thinking = any(block["type"] in ("thinking", "redacted_thinking") for block in blocks)
        return Reply(
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            thinking=join_paragraphs(*(block["thinking"] for block in blocks if block["type"] == "thinking")),
            tool_calls=tuple(calls),
            finish_reason=finish_reason,
            usage=_usage(body.get("usage")),
            opaque=self._keep(blocks, request) if has_thinking else {},
        )

    def restore_output(self, text: str, schema: JsonObject, model: str) -> str:
        return without_wrapper(text, schema) if self._enforced_schema(schema, model) else without_fence(text)


def _default_max_tokens(model: str, thinking_budget: int) -> int:
    """The API insists on a cap. From Claude 4 on, thinking that nobody asked for may count against it."""
    if thinking_budget:
        return thinking_budget + 8_192
    if re.search(r"claude-3-(haiku|sonnet|opus)", model):
        return 4_096
    if re.search(r"claude-(?!3)", model):
        return 20_000
    return 8_192


def _call_id(call_id: str | None) -> str:
    """A conversation that another provider's model wrote may have ids with characters that this API refuses."""
    return re.sub(r"[^\w-]", "_", call_id or "", flags=re.ASCII)


def _block(part: str | Media) -> JsonObject:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    kind = "image" if part.kind == "image" else "document"
    if not is_inline(part):
        return {"type": kind, "source": {"type": "url", "url": part.url}}
    media_type, data = inline_data(part)
    return {"type": kind, "source": {"type": "base64", "media_type": media_type, "data": data}}


def _shortest_form(blocks: list[JsonObject]) -> Any:
    match blocks:
        case [{"type": "text", "text": text}]:
            return text
    return blocks


def _usage(counts: Any) -> Usage:
    cached = token_count(counts, "cache_read_input_tokens")
    written = token_count(counts, "cache_creation_input_tokens")
    return Usage(
        input_tokens=token_count(counts, "input_tokens") + cached + written,
        output_tokens=token_count(counts, "output_tokens"),
        cached_tokens=cached,
        cache_write_tokens=written,
        reasoning_tokens=token_count(counts, "output_tokens_details.thinking_tokens"),
    )
