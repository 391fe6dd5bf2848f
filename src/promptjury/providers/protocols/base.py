"""What the wire protocols share: finding the host, checking a request, posting it and pricing the reply."""

import asyncio
from abc import abstractmethod
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import Any, ClassVar

import msgspec
from msgspec.structs import replace

from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.common.values import MISSING, dig
from promptjury.model.messages import Document, Message, Reply, Request, Tool, Usage
from promptjury.providers.address import Address, shown
from promptjury.providers.documents import PDF, delimited, document_base64, is_text
from promptjury.providers.environment import unset, variable
from promptjury.providers.errors import CallError
from promptjury.providers.faults import Cause, Fault, explanation, http_fault
from promptjury.providers.hosts import HOSTS, Host
from promptjury.providers.prices import listed_price, preload_price_lists
from promptjury.providers.remote import JSON, Remote

_RESERVED = {"model", "messages", "input", "contents", "stream", "stream_options", "background"}
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError)


class ModelProvider(Remote):
    """A protocol turns a Request into a body, and the body that comes back into a Reply."""

    protocol_headers: ClassVar[dict[str, str]] = {}
    models_path = "/models"

    @abstractmethod
    def _path(self, model: str) -> str: ...

    @abstractmethod
    def _encode(self, request: Request) -> JsonObject: ...

    @abstractmethod
    def _decode(self, body: Any, request: Request) -> Reply:
        """May raise whatever a body of the wrong shape causes."""

    def _model_names(self, body: Any) -> list[str]:
        return [model["id"] for model in (body if isinstance(body, list) else body["data"] or ())]

    def _base_url(self, url: str) -> str:
        """The API's root, from the URL as users write it."""
        bare = url.count("/") == 2
        return url + self._host.bare_path if bare else url.removesuffix(self._path(""))

    @cached_property
    def endpoint(self) -> str:
        return f"{self.config.type} {self._address.identity()}"

    def missing_setup(self) -> Problem | None:
        if not (self._address.url or self._address.variables):
            return unset(self.name, *self._host.url_variables)
        return self._address.problem(self.name, self._host.needs_key or bool(self.config.api_key_env))

    def refuses(self, request: Request) -> Problem | None:
        for name, value in request.parameters.items():
            if name in _RESERVED and value is not False:
                return Problem(f"`{name}` cannot be set as a parameter", "Remove it from `parameters`.")
            if name in ("n", "candidate_count", "candidateCount") and value != 1:
                return Problem(f"only one reply of `{name}: {value}` would be graded", "Use `sampling.samples`.")
        for message in request.messages:
            for document in message.documents:
                if document.media_type == PDF and not self._host.takes_pdf:
                    hint = "Attach its text or images of its pages, or use another provider."
                    return Problem(f"the provider `{self.name}` cannot take a PDF, such as {document.name}", hint)
                if message.role != "user" and not is_text(document):
                    return Problem(f"{document.name} is not in a user turn", "Add a user turn to carry it.")
        return None

    def price(self, model: str, usage: Usage | None) -> Decimal | None:
        if usage and self._is_listed:
            return listed_price(self._host.price_list, self._address.url, model, usage)
        return super().price(model, usage)

    async def complete(self, request: Request) -> Reply:
        if problem := self.refuses(request):
            raise CallError(str(problem))
        return await super().complete(request)

    async def models(self) -> list[str]:
        if self._unfit:
            raise CallError(self._unfit)
        try:
            async with asyncio.timeout(min(self.config.timeout, 20)):
                answer = await self._http().send("GET", self._url(self.models_path), self._headers)
            return sorted(self._secrets.from_reply(name) for name in self._model_names(answer.content))
        except Fault as fault:
            reason = self._explain(fault)
        except TimeoutError:
            reason = "timed out"
        except _MALFORMED:
            reason = "the reply is no list of models"
        raise CallError(f"{self.name}: {reason}")

    async def _prepare(self) -> None:
        await super()._prepare()
        if self._is_listed:
            preload_price_lists()

    async def _attempt(self, request: Request) -> Reply:
        url, data = self._url(self._path(request.model)), msgspec.json.encode(self._encode(request))
        answer = await self._http().send("POST", url, self._headers, data)
        body = answer.content
        for error in (dig(body, "error"), dig(body, "choices.0.error")):
            if error and error is not MISSING:  # gateways report a late failure under status 200
                code = dig(error, "code")
                raise http_fault(code if code in range(400, 600) else 502, answer.headers, {"error": error})
        try:
            reply = self._decode(body, request)
            if not isinstance(reply.text, str) or not isinstance(reply.thinking, str | None):
                raise TypeError
        except _MALFORMED:
            raise Fault(Cause.TRANSIENT, f"the reply is not what the API defines: {explanation(body)}") from None
        return replace(reply, cost_usd=None) if self.config.pricing else reply

    @cached_property
    def _host(self) -> Host:
        return HOSTS[self.config.type or ""]

    @cached_property
    def _is_listed(self) -> bool:
        """Whether a price list may cover this provider. No listed service is without TLS."""
        by_url = self.config.type == "openai-compatible" and self._address.url.startswith("https:")
        return not self.config.pricing and bool(self._host.price_list or by_url)

    @cached_property
    def _headers(self) -> dict[str, str]:
        return JSON | self.protocol_headers | self._address.headers

    def _find_address(self) -> Address:
        host, config = self._host, self.config
        url = config.base_url or next(filter(None, map(variable, host.url_variables)), host.base_url)
        keys = (config.api_key_env,) if config.api_key_env else host.key_variables
        address = Address(url, config.headers, keys, host.key_header)
        root, mark, query = address.url.partition("?")
        address.url = root and self._base_url(root.rstrip("/")) + mark + query
        return address

    def _url(self, path: str) -> str:
        root, _, query = self._address.url.partition("?")
        return root + path + (query and ("&" if "?" in path else "?") + query)

    def _remedy(self, fault: Fault) -> str:
        if fault.cause is Cause.UNKNOWN_MODEL:
            url = self._secrets.from_error(shown(self._address.url))
            return f"check the model's name (`promptjury providers --models` lists them) and the URL, {url}"
        return super()._remedy(fault)

    def _parameters(self, request: Request) -> JsonObject:
        """The parameters that were set, under this host's names."""
        named = {}
        for name, value in request.parameters.items():
            common = "max_tokens" if name == "maxTokens" else name
            if value is not None:
                named[self._host.renames.get(common, common)] = (
                    [value] if name == "stop" and isinstance(value, str) else value
                )
        return named

    def _text(self, message: Message) -> str:
        """A turn's words, after its text documents."""
        if not message.documents:
            return message.content
        texts = [delimited(self.root, document) for document in message.documents if is_text(document)]
        return "\n\n".join(filter(None, [*texts, message.content]))

    def _media(self, message: Message) -> Iterator[tuple[Document, str]]:
        """A turn's images and PDFs, each with its bytes in base64."""
        return ((each, document_base64(self.root, each)) for each in message.documents if not is_text(each))

    def _system_text(self, request: Request) -> str:
        return "\n\n".join(self._text(message) for message in request.messages if message.role == "system")


def present(**fields: Any) -> JsonObject:
    """The fields that have a value. APIs refuse an explicit null, and often an empty list."""
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def merged(body: JsonObject, extra: JsonObject) -> JsonObject:
    """The user's parameters over our fields: `text: {verbosity: low}` keeps `text.format`, and tools add up."""
    for name, value in extra.items():
        if isinstance(value, dict) and isinstance(ours := body.get(name), dict) and name != "response_format":
            value = ours | value
        elif isinstance(value, list) and name == "tools":
            value = body.get(name, []) + value
        body[name] = value
    return body


def function(tool: Tool, schema_field: str = "parameters") -> JsonObject:
    schema = tool.parameters or {"type": "object", "properties": {}}
    return present(name=tool.name, description=tool.description) | {schema_field: schema}
