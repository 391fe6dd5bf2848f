"""Google's generateContent API."""

from typing import Any
from urllib.parse import quote

from pydantic.alias_generators import to_camel

from promptjury.common.settings import JsonObject
from promptjury.model.messages import FinishReason, Media, Message, Reply, Request, Usage
from promptjury.providers.content_parts import read_tool_call
from promptjury.providers.documents import inline_data
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols.base import (
    EmbeddingProtocol,
    Embeddings,
    describe_tool,
    join_paragraphs,
    merged,
    present,
    take,
)
from promptjury.providers.protocols.turns import arguments_object, join_turns, read_tool_choice, with_call_ids
from promptjury.providers.replies import token_count
from promptjury.providers.schemas.gemini import supported_schema

_BODY_FIELDS = {
    *("generationConfig", "safetySettings", "tools", "toolConfig"),
    *("cachedContent", "serviceTier", "store", "labels"),
}
_FILTERED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "MODEL_ARMOR")
_FINISH_REASONS: dict[str, FinishReason] = {"STOP": "stop", "MAX_TOKENS": "length", "CONTINUATION": "length"}
_CHOICE_MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
_UNSIGNED = "skip_thought_signature_validator"
"""What the API takes in place of a signature, for a call that no Gemini model made."""


class Gemini(EmbeddingProtocol):
    name = "gemini"
    renames = {
        "max_tokens": "max_output_tokens",
        "max_completion_tokens": "max_output_tokens",
        "stop": "stop_sequences",
    }
    takes_audio = True

    def path(self, model: str) -> str:
        return f"/{quote(_resource(model))}:generateContent"

    def encode(self, request: Request) -> JsonObject:
        parameters = {to_camel(name): value for name, value in self._parameters(request).items()}
        choice = read_tool_choice(parameters.get("toolChoice"))
        if choice:
            del parameters["toolChoice"]
            calling = present(mode=_CHOICE_MODES[choice.mode], allowedFunctionNames=choice.tool and [choice.tool])
            parameters["toolConfig"] = {"functionCallingConfig": calling}
        config = take(parameters, all_but=_BODY_FIELDS)
        if "reasoningEffort" in config:
            thinking = _thinking_config(str(config.pop("reasoningEffort")), request.model)
            config = merged({"thinkingConfig": thinking}, config)
        if request.output_schema is not None:
            config["responseMimeType"] = "application/json"
            config["responseJsonSchema"] = supported_schema(request.output_schema)
        messages = [message for message in with_call_ids(request.messages) if message.role != "system"]
        system = self._system_text(request)
        functions = [describe_tool(tool, "parametersJsonSchema") for tool in request.tools]
        body = present(
            systemInstruction=system and {"parts": [{"text": system}]},
            contents=join_turns(self._turns(messages), "parts"),
            tools=functions and [{"functionDeclarations": functions}],
            generationConfig=config or None,
        )
        return merged(body, parameters)

    def _turns(self, messages: list[Message]) -> list[JsonObject]:
        """Gemini 3 needs the ids of its calls back, and earlier models refuse any. So only its own ids are sent."""
        own_ids: set[str | None] = set()
        turns = []
        for message in messages:
            if self.name in message.opaque:
                parts = message.opaque[self.name]
                own_ids.update(part["functionCall"].get("id") for part in parts if "functionCall" in part)
            elif message.role == "tool":
                call_id = message.tool_call_id if message.tool_call_id in own_ids else None
                parts = [self._function_response(message, call_id), *map(_part, message.media)]
            else:
                parts = [_part(part) for part in self._parts(message)]
                for call in message.tool_calls:
                    function_call = {"name": call.name, "args": arguments_object(call)}
                    parts.append({"functionCall": function_call, "thoughtSignature": _UNSIGNED})
            turns.append({"role": "model" if message.role == "assistant" else "user", "parts": parts})
        return turns

    def _function_response(self, message: Message, call_id: str | None) -> JsonObject:
        response = {"error" if message.is_error else "output": self._text(message)}
        return {"functionResponse": present(id=call_id, name=message.name, response=response)}

    def decode(self, body: Any, request: Request) -> Reply:
        usage = _usage(body.get("usageMetadata"))
        if body.get("promptFeedback", {}).get("blockReason"):
            return Reply("", finish_reason="content_filter", usage=usage)
        if body.get("usageMetadata") and not body.get("candidates"):
            return Reply("", usage=usage)
        candidate = body["candidates"][0]
        parts = (candidate.get("content") or {}).get("parts") or []
        return Reply(
            "".join(part.get("text", "") for part in parts if not part.get("thought")),
            thinking=join_paragraphs(*(part.get("text", "") for part in parts if part.get("thought"))),
            tool_calls=tuple(read_tool_call(part["functionCall"]) for part in parts if "functionCall" in part),
            finish_reason=_finish_reason(candidate.get("finishReason") or "STOP"),
            usage=usage,
            opaque=self._keep(parts, request),
        )

    def embedding_path(self, model: str) -> str:
        return f"/{quote(_resource(model))}:batchEmbedContents"

    def encode_embedding(self, model: str, texts: list[str], parameters: JsonObject) -> JsonObject:
        options = {to_camel(name): value for name, value in parameters.items()}
        if "dimensions" in options:
            options["outputDimensionality"] = options.pop("dimensions")
        shared = {"model": _resource(model)} | options
        return {"requests": [shared | {"content": {"parts": [{"text": text}]}} for text in texts]}

    def decode_embedding(self, body: Any) -> Embeddings:
        vectors = [embedding["values"] for embedding in body["embeddings"]]
        return Embeddings(vectors, token_count(body, "usageMetadata.promptTokenCount"))


def _resource(model: str) -> str:
    return model if model.startswith(("models/", "tunedModels/")) else f"models/{model}"


def _thinking_config(effort: str, model: str) -> JsonObject:
    """Gemini 2.5 takes only a budget of tokens, and no model has a level that turns thinking off."""
    budgets = {"none": 0, "minimal": 512, "low": 1_024, "medium": 8_192, "high": 24_576}
    if "gemini-2" in model and effort in budgets:
        return {"thinkingBudget": budgets[effort]}
    return {"thinkingLevel": "MINIMAL" if effort == "none" else effort.upper()}


def _part(part: str | Media) -> JsonObject:
    if isinstance(part, str):
        return {"text": part}
    media_type, data = inline_data(part)
    return {"inlineData": {"mimeType": media_type, "data": data}}


def _finish_reason(reason: str) -> FinishReason:
    if reason.endswith(_FILTERED):
        return "content_filter"
    if reason not in _FINISH_REASONS:
        raise Fault(Cause.BOTCHED, f"the model broke off its reply ({reason})")
    return _FINISH_REASONS[reason]


def _usage(counts: Any) -> Usage:
    thinking = token_count(counts, "thoughtsTokenCount")
    return Usage(
        input_tokens=token_count(counts, "promptTokenCount") + token_count(counts, "toolUsePromptTokenCount"),
        output_tokens=token_count(counts, "candidatesTokenCount") + thinking,
        cached_tokens=token_count(counts, "cachedContentTokenCount"),
        reasoning_tokens=thinking,
    )
