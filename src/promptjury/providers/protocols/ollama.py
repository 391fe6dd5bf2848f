"""Ollama's own chat API."""

import re
from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.model.messages import Message, Reply, Request, Usage
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.protocols.base import ModelProvider, function, merged, present
from promptjury.providers.protocols.turns import arguments_object, linked
from promptjury.providers.replies import function_call, tokens

_BODY_FIELDS = {"options", "think", "format", "keep_alive", "tools", "logprobs", "top_logprobs", "truncate", "shift"}


class Ollama(ModelProvider):
    models_path = "/api/tags"

    def _path(self, model: str) -> str:
        return "/api/chat"

    def _base_url(self, url: str) -> str:
        """OLLAMA_HOST may lack the scheme, the host or the port."""
        if "://" not in url:
            host, slash, path = url.partition("/")
            host = "127.0.0.1" * host.startswith(":") + host
            url = f"http://{host}{'' if re.search(r':[0-9]+$', host) else ':11434'}{slash}{path}"
        return re.sub(r"(?<!/)/(v1|api|api/chat)$", "", url)

    def _model_names(self, body: Any) -> list[str]:
        return [model["name"].removesuffix(":latest") for model in body["models"]]

    def _encode(self, request: Request) -> JsonObject:
        parameters = self._parameters(request)
        body = present(
            model=request.model,
            messages=[self._message(message, tool) for message, tool in linked(request.messages)],
            tools=[{"type": "function", "function": function(tool)} for tool in request.tools],
            format=request.output_schema,
            think=parameters.pop("reasoning_effort", None),
            options={name: parameters.pop(name) for name in [*parameters] if name not in _BODY_FIELDS} or None,
            stream=False,
            truncate=False,  # else a prompt that overflows the context loses a part, with no word of it
        )
        return merged(body, parameters)

    def _message(self, message: Message, tool: str) -> JsonObject:
        return {"role": message.role, "content": self._text(message)} | present(
            images=[data for _, data in self._media(message)],
            tool_calls=[{"function": {"name": c.name, "arguments": arguments_object(c)}} for c in message.tool_calls],
            tool_name=tool,
        )

    def _decode(self, body: Any, request: Request) -> Reply:
        message = body["message"]
        if body.get("done") is False:
            raise Fault(Cause.BOTCHED, "the model broke off its reply")
        return Reply(
            message.get("content") or "",
            message.get("thinking"),
            tuple(map(function_call, message.get("tool_calls") or ())),
            "length" if body.get("done_reason") == "length" else "stop",
            Usage(tokens(body, "prompt_eval_count"), tokens(body, "eval_count")),
        )


PROVIDER = Ollama
