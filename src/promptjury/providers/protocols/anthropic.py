"""Anthropic's Messages API."""

from typing import Any, ClassVar

from promptjury.common.settings import JsonObject
from promptjury.model.messages import FinishReason, Message, Reply, Request, Usage
from promptjury.providers.documents import PDF
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols import schemas
from promptjury.providers.protocols.base import ModelProvider, function, merged, present
from promptjury.providers.protocols.turns import arguments_object, joined, linked
from promptjury.providers.replies import tokens, tool_call

DEFAULT_MAX_TOKENS = 8192
"""The API insists on a cap."""

_ENDINGS: dict[str, FinishReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "refusal",
}
_KEYWORDS = {
    *("$ref", "$defs", "title", "description", "type", "enum", "const", "anyOf"),
    *("properties", "required", "additionalProperties", "items"),
}
_ADDS_PROPERTIES = {"allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas", "patternProperties"}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}


class Anthropic(ModelProvider):
    protocol_headers: ClassVar = {"anthropic-version": "2023-06-01"}  # later versions refuse any temperature
    models_path = "/v1/models?limit=1000"

    def _path(self, model: str) -> str:
        return "/v1/messages"

    def _base_url(self, url: str) -> str:
        return super()._base_url(url).removesuffix("/v1")

    def _encode(self, request: Request) -> JsonObject:
        parameters, system, output = self._parameters(request), self._system_text(request), {}
        if (schema := request.output_schema) is not None:
            if enforced := _enforceable(schema):
                output["format"] = {"type": "json_schema", "schema": enforced}
            else:
                system = f"{system}\n\n{schemas.instruction(schema)}".lstrip()
        output |= present(effort=parameters.pop("reasoning_effort", None))
        turns = [self._turn(message) for message, _ in linked(request.messages) if message.role != "system"]
        body = present(
            model=request.model,
            max_tokens=DEFAULT_MAX_TOKENS + tokens(parameters, "thinking.budget_tokens"),
            system=system,
            messages=[_shortened(turn) for turn in joined(turns, "content")],
            tools=[function(tool, "input_schema") for tool in request.tools],
            output_config=output or None,
        )
        return merged(body, parameters)

    def _turn(self, message: Message) -> JsonObject:
        text = self._text(message)
        if message.role == "tool":
            result = {"type": "tool_result", "tool_use_id": message.tool_call_id, "content": text}
            return {"role": "user", "content": [result]}
        blocks: list[JsonObject] = [
            {
                "type": "document" if document.media_type == PDF else "image",
                "source": {"type": "base64", "media_type": document.media_type, "data": data},
            }
            for document, data in self._media(message)
        ]
        blocks += [{"type": "text", "text": text}] if text else []
        blocks += [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call)}
            for call in message.tool_calls
        ]
        return {"role": message.role, "content": blocks}

    def _decode(self, body: Any, request: Request) -> Reply:
        if (ending := body.get("stop_reason")) == "schema_enforcement_failed":
            raise Fault(Cause.BOTCHED, "the model could not be held to the output schema")

        def blocks(kind: str) -> list[Any]:
            return [block for block in body["content"] if block["type"] == kind]

        counts = body.get("usage")
        cached, written = tokens(counts, "cache_read_input_tokens"), tokens(counts, "cache_creation_input_tokens")
        reply = Reply(
            "".join(block["text"] for block in blocks("text")),
            "\n\n".join(block["thinking"] for block in blocks("thinking")),
            tuple(tool_call(block["name"], block.get("input"), block.get("id")) for block in blocks("tool_use")),
            _ENDINGS.get(ending, "stop"),
            Usage(
                tokens(counts, "input_tokens") + cached + written,
                tokens(counts, "output_tokens"),
                cached,
                written,
                tokens(counts, "output_tokens_details.thinking_tokens"),
            ),
        )
        schema = request.output_schema
        return schemas.unwrapped(reply, schema) if schema is not None and _enforceable(schema) else reply


def _shortened(turn: JsonObject) -> JsonObject:
    match turn["content"]:
        case [{"type": "text", "text": text}]:
            return turn | {"content": text}
    return turn


def _is_enforced(keyword: str, value: Any) -> bool:
    if keyword in ("enum", "const"):
        return not any(isinstance(each, dict | list) for each in (value if keyword == "enum" else [value]))
    return keyword in _KEYWORDS or (keyword == "format" and value in _FORMATS) or (keyword == "minItems" and value <= 1)


@schemas.once_per_schema
def _enforceable(schema: JsonObject) -> JsonObject | None:
    """The schema with every object closed, as the API requires; None if it recurs or leaves a part open."""
    if any(
        isinstance(node, dict) and schemas.is_object(node) and node.keys() & _ADDS_PROPERTIES
        for node, _ in schemas.walk(schema)
    ):
        return None
    closed: JsonObject = schemas.narrowed(schemas.with_object_root(schema), _is_enforced)
    for node, _ in schemas.walk(closed):
        if not schemas.is_typed(node):
            return None
        if schemas.is_object(node):
            names, others = {*node.get("properties", ())}, node.setdefault("additionalProperties", False)
            if others is not False or not names or not names.issuperset(node.get("required", ())):
                return None
    return None if _recurs(closed) else closed


def _recurs(schema: JsonObject) -> bool:
    def targets(part: Any) -> set[str]:
        return {node["$ref"] for node, _ in schemas.walk(part) if "$ref" in node}

    pending = {f"#/$defs/{name}": targets(part) for name, part in schema.get("$defs", {}).items()}
    if targets(schema) - pending.keys():
        return True
    while finite := [name for name, used in pending.items() if not used & pending.keys()]:
        pending = {name: used for name, used in pending.items() if name not in finite}
    return bool(pending)


PROVIDER = Anthropic
