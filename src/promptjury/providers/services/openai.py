"""OpenAI, and gateways in front of it. They have two APIs, and some requests work on only one."""

from functools import cached_property

from promptjury.common.values import as_text, dig
from promptjury.model.messages import Reply, Request
from promptjury.providers.faults import Fault
from promptjury.providers.protocols.base import Protocol
from promptjury.providers.protocols.openai_responses import OpenAIResponses
from promptjury.providers.services.compatible import Compatible


class OpenAI(Compatible):
    """Uses Chat Completions until the server says that a model needs Responses, as current ones do for tools.

    No list of names could decide this: it would go stale, and the name of an Azure deployment says nothing.
    """

    @cached_property
    def _responses(self) -> OpenAIResponses:
        return OpenAIResponses(self.host, self.root)

    @cached_property
    def _moved_to_responses(self) -> set[tuple[str, bool]]:
        return set()

    def _protocol(self, request: Request) -> Protocol:
        began_there = any(self._responses.name in message.opaque for message in request.messages)
        if began_there or _kind_of(request) in self._moved_to_responses:
            return self._responses
        return self._usual_protocol

    async def _attempt(self, request: Request) -> Reply:
        was_chat = self._protocol(request) is self._usual_protocol
        try:
            return await super()._attempt(request)
        except Fault as fault:
            if not was_chat or not _asks_for_responses(fault, request):
                raise
        self._moved_to_responses.add(_kind_of(request))
        return await super()._attempt(request)


class OpenAIResponsesOnly(Compatible):
    protocol_type = OpenAIResponses


def _has_tools(request: Request) -> bool:
    return bool(request.tools or request.parameters.get("tools"))


def _kind_of(request: Request) -> tuple[str, bool]:
    return request.model, _has_tools(request)


def _asks_for_responses(fault: Fault, request: Request) -> bool:
    if fault.status not in (400, 404):
        return False
    if _has_tools(request) and dig(fault.body, "error.param") == "reasoning_effort":
        return True
    # A gateway drops `param`, and a model that has only Responses never sets it. Both still name the route.
    body = as_text(fault.body)
    return "v1/responses" in body or "Responses API" in body
