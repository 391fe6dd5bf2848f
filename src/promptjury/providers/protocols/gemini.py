"""Google's Gemini API: generateContent."""

from typing import Any
from urllib.parse import quote

from pydantic.alias_generators import to_camel

from promptjury.common.settings import JsonObject
from promptjury.model.messages import FinishReason, Message, Reply, Request, Usage
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols.base import ModelProvider, function, merged, present
from promptjury.providers.protocols.schemas import narrowed, once_per_schema
from promptjury.providers.protocols.turns import arguments_object, joined, linked
from promptjury.providers.replies import tokens, tool_call

_OUTSIDE_CONFIG = {"generationConfig", "safetySettings", "tools", "toolConfig", "cachedContent", "serviceTier", "store"}
_FILTERED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE")
_ENDINGS: dict[str, FinishReason] = {"STOP": "stop", "MAX_TOKENS": "length", "CONTINUATION": "length"}
_KEYWORDS = {
    *("$ref", "$defs", "$anchor", "title", "description", "type", "format", "enum", "anyOf", "minimum", "maximum"),
    *("properties", "required", "additionalProperties", "propertyOrdering"),
    *("items", "prefixItems", "minItems", "maxItems"),
}
_UNSIGNED = "skip_thought_signature_validator"
"""What the API takes in place of a signature, for a call that no Gemini model made."""


class Gemini(ModelProvider):
    models_path = "/models?pageSize=1000"

    def _path(self, model: str) -> str:
        name = model if model.startswith(("models/", "tunedModels/")) else f"models/{model}"
        return f"/{quote(name)}:generateContent"

    def _model_names(self, body: Any) -> list[str]:
        return [model["name"].removeprefix("models/") for model in body["models"]]

    def _encode(self, request: Request) -> JsonObject:
        parameters = {to_camel(name): value for name, value in self._parameters(request).items()}
        config = {name: parameters.pop(name) for name in [*parameters] if name not in _OUTSIDE_CONFIG}
        if effort := config.pop("reasoningEffort", None):
            config = merged({"thinkingConfig": {"thinkingLevel": str(effort).upper()}}, config)
        if request.output_schema is not None:
            config |= {"responseMimeType": "application/json", "responseJsonSchema": _known(request.output_schema)}
        turns = [self._turn(message, tool) for message, tool in linked(request.messages) if message.role != "system"]
        system, functions = self._system_text(request), [function(t, "parametersJsonSchema") for t in request.tools]
        body = present(
            systemInstruction=system and {"parts": [{"text": system}]},
            contents=joined(turns, "parts"),
            tools=functions and [{"functionDeclarations": functions}],
            generationConfig=config or None,
        )
        return merged(body, parameters)

    def _turn(self, message: Message, tool: str) -> JsonObject:
        text = self._text(message)
        if message.role == "tool":
            return {"role": "user", "parts": [{"functionResponse": {"name": tool, "response": {"output": text}}}]}
        parts: list[JsonObject] = [
            {"inlineData": {"mimeType": document.media_type, "data": data}} for document, data in self._media(message)
        ]
        parts += [{"text": text}] if text else []
        parts += [
            {"functionCall": {"name": call.name, "args": arguments_object(call)}, "thoughtSignature": _UNSIGNED}
            for call in message.tool_calls
        ]
        return {"role": "model" if message.role == "assistant" else "user", "parts": parts}

    def _decode(self, body: Any, request: Request) -> Reply:
        counts = body.get("usageMetadata")
        thought = tokens(counts, "thoughtsTokenCount")
        usage = Usage(
            tokens(counts, "promptTokenCount") + tokens(counts, "toolUsePromptTokenCount"),
            tokens(counts, "candidatesTokenCount") + thought,
            tokens(counts, "cachedContentTokenCount"),
            reasoning_tokens=thought,
        )
        if body.get("promptFeedback", {}).get("blockReason"):
            return Reply("", finish_reason="content_filter", usage=usage)
        if counts and not body.get("candidates"):
            return Reply("", usage=usage)
        candidate = body["candidates"][0]
        ending = candidate.get("finishReason") or "STOP"
        if not (finish := "content_filter" if ending.endswith(_FILTERED) else _ENDINGS.get(ending)):
            raise Fault(Cause.BOTCHED, f"the model broke off its reply ({ending})")
        parts = (candidate.get("content") or {}).get("parts") or ()
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        return Reply(
            "".join(part.get("text", "") for part in parts if not part.get("thought")),
            "\n\n".join(part.get("text", "") for part in parts if part.get("thought")),
            tuple(tool_call(call["name"], call.get("args"), call.get("id")) for call in calls),
            finish,
            usage,
        )


def _is_known(keyword: str, value: Any) -> bool:
    return keyword in _KEYWORDS and (keyword != "enum" or all(type(each) in (str, int, float) for each in value))


@once_per_schema
def _known(schema: JsonObject) -> Any:
    return narrowed(schema, _is_known)


PROVIDER = Gemini
