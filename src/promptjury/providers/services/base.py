"""What the services share: finding the host, posting a request, and reading and pricing the reply."""

import asyncio
from abc import abstractmethod
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec
from msgspec.structs import replace

from promptjury.common.problems import Problem
from promptjury.common.secrets import hide_secrets, hide_secrets_in_error
from promptjury.common.settings import JsonObject
from promptjury.common.values import digest
from promptjury.model.messages import Reply, Request, Usage
from promptjury.providers.address import Address, shown
from promptjury.providers.batching import Batcher, share_tokens
from promptjury.providers.config import ProviderConfig
from promptjury.providers.environment import first_variable, unset, variable
from promptjury.providers.errors import CallError
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.hosts import HOSTS
from promptjury.providers.prices import listed_price, preload_price_lists
from promptjury.providers.protocols.base import EmbeddingProtocol, Protocol
from promptjury.providers.provider import milliseconds_since
from promptjury.providers.remote import JSON, Remote
from promptjury.providers.services.bodies import checked_vectors, reading, successful_body
from promptjury.providers.services.checks import unsendable
from promptjury.providers.sign_in.base import SignIn

if TYPE_CHECKING:
    from promptjury.providers.transport import HttpReply

LONG_THINKING_SECONDS = 600
BATCHES_IN_FLIGHT = 8
_LISTING_SECONDS = 20
_HIGH_EFFORTS = ("high", "xhigh", "max")
_THINKING_PARAMETERS = {"thinking", "reasoning", "thinking_config", "thinkingConfig"}


class ModelService(Remote):
    protocol_type: ClassVar[type[Protocol]]
    """The protocol of most requests."""
    fixed_headers: ClassVar[dict[str, str]] = {}
    keyless_hint = ""
    """How to sign in with no key."""

    def __init__(self, name: str, config: ProviderConfig, root: Path) -> None:
        super().__init__(name, config, root)
        self.host = HOSTS[config.type or ""]
        self._usual_protocol = self.protocol_type(self.host, root)
        self._batchers: dict[str, Batcher] = {}
        self._batches_in_flight = asyncio.Semaphore(config.concurrency or BATCHES_IN_FLIGHT)

    @abstractmethod
    def _api_root(self, url: str) -> str:
        """The root of the API, from a URL as users write it."""

    @abstractmethod
    async def _list_models(self) -> list[str]: ...

    def _protocol(self, request: Request) -> Protocol:
        return self._usual_protocol

    def _default_url(self) -> str:
        return self.host.base_url

    def _find_sign_in(self) -> SignIn | None:
        """A way to sign in with no key, if the environment offers one."""
        return None

    def _charged(self, reply: "HttpReply", body: Any, usage: Usage | None) -> Decimal | None:
        """The cost of a call, where the reply says more about it than the model's name does."""
        return None

    @cached_property
    def endpoint(self) -> str:
        return f"{self.config.type} {self._address.identity()}"

    def missing_setup(self) -> Problem | None:
        address = self._address
        if not address.url and not address.variables:
            return unset(self.name, *self.host.setting_variables.values())
        if self._sign_in:
            return address.problem(self.name, needs_key=False) or self._sign_in.problem(self.name)
        problem = address.problem(self.name, needs_key=bool(self.config.api_key_env))
        if not problem and self.host.needs_key and not address.has_key:
            return unset(self.name, *self.host.key_variables, alternative=self.keyless_hint)
        return problem

    def refuses(self, request: Request) -> Problem | None:
        if request.embed is None:
            return unsendable(request, self.name, self._protocol(request))
        return None if self._embedding_protocol(request) else super().refuses(request)

    def price(self, model: str, usage: Usage | None) -> Decimal | None:
        if usage and self._has_price_list:
            return listed_price(self.host.price_list, self._address.url, model, usage)
        return super().price(model, usage)

    async def complete(self, request: Request) -> Reply:
        problem = self.refuses(request)
        if problem:
            raise CallError(str(problem))
        return await super().complete(request)

    async def models(self) -> list[str]:
        if self._unfit:
            raise CallError(self._unfit)
        try:
            async with asyncio.timeout(min(self.config.timeout, _LISTING_SECONDS)):
                return sorted(map(hide_secrets, await self._list_models()))
        except Fault as fault:
            reason = self._explain(fault)
        except TimeoutError:
            reason = "timed out"
        except (LookupError, TypeError, AttributeError):
            reason = "the reply is no list of models"
        raise CallError(f"{self.name}: {reason}")

    async def aclose(self) -> None:
        while self._batchers:
            _, batcher = self._batchers.popitem()
            await batcher.aclose()
        await super().aclose()

    async def _prepare(self) -> None:
        await super()._prepare()
        if self._has_price_list:
            preload_price_lists()

    async def _call(self, request: Request) -> Reply:
        if request.embed is None:
            return await super()._call(request)
        key = digest([request.model, request.parameters])
        if key not in self._batchers:
            self._batchers[key] = Batcher(partial(self._embed, request))
        return await self._batchers[key].embed(request.embed)

    def _timeout(self, request: Request) -> float:
        has_high_effort = request.parameters.get("reasoning_effort") in _HIGH_EFFORTS
        asks_for_thinking = has_high_effort or not _THINKING_PARAMETERS.isdisjoint(request.parameters)
        if asks_for_thinking and "timeout" not in self.config.model_fields_set:
            return LONG_THINKING_SECONDS
        return self.config.timeout

    async def _attempt(self, request: Request) -> Reply:
        protocol = self._protocol(request)
        url = self._url(protocol.path(request.model))
        http_reply, latency_ms = await self._post(url, protocol.encode(request), self._timeout(request))
        body = successful_body(http_reply)
        with reading(body):
            reply = protocol.decode(body, request)
            if not isinstance(reply.text, str) or not isinstance(reply.thinking, str | None):
                raise TypeError
        cost = None if self.config.pricing else self._charged(http_reply, body, reply.usage)
        return replace(reply, latency_ms=latency_ms, cost_usd=cost)

    def _with_output_only(self, reply: Reply, request: Request) -> Reply:
        reply = super()._with_output_only(reply, request)
        if request.output_schema is None:
            return reply
        text = self._protocol(request).restore_output(reply.text, request.output_schema, request.model)
        return replace(reply, text=text)

    def _embedding_protocol(self, request: Request) -> EmbeddingProtocol | None:
        protocol = self._protocol(request)
        return protocol if self.host.has_embeddings and isinstance(protocol, EmbeddingProtocol) else None

    async def _embed(self, request: Request, texts: list[str]) -> list[Reply]:
        attempt = partial(self._attempt_embedding, request, texts)
        timed_attempt = partial(self._timed, attempt, self.config.timeout)
        async with self._batches_in_flight:
            (replies, _), retries = await self._retrier.call(request.model, timed_attempt)
        return [replace(replies[0], retries=retries), *replies[1:]]

    async def _attempt_embedding(self, request: Request, texts: list[str]) -> list[Reply]:
        protocol = self._embedding_protocol(request)
        assert protocol
        url = self._url(protocol.embedding_path(request.model))
        sent = protocol.encode_embedding(request.model, texts, request.parameters)
        http_reply, latency_ms = await self._post(url, sent, self.config.timeout)
        body = successful_body(http_reply)
        replies = []
        with reading(body):
            embeddings = protocol.decode_embedding(body)
            shares = share_tokens(embeddings.input_tokens, texts)
            for vector, tokens in zip(checked_vectors(embeddings), shares, strict=True):
                usage = Usage(input_tokens=tokens) if tokens else None
                cost = self._share_of_charge(http_reply, body, usage, embeddings.input_tokens)
                replies.append(Reply("", embedding=vector, usage=usage, cost_usd=cost, latency_ms=latency_ms))
        return replies

    def _share_of_charge(self, reply: "HttpReply", body: Any, share: Usage | None, tokens: int) -> Decimal | None:
        if self.config.pricing or not share:
            return None
        charged = self._charged(reply, body, Usage(input_tokens=tokens))
        return None if charged is None else charged * share.input_tokens / tokens

    async def _post(self, url: str, body: JsonObject, timeout: float) -> tuple["HttpReply", int]:
        """The reply and its latency in milliseconds, which leaves out the time that signing in takes."""
        headers = await self._signed_in_headers()
        sign = self._sign_in.signer if self._sign_in else None
        began = perf_counter()
        reply = await self._http().send("POST", url, headers, msgspec.json.encode(body), timeout=timeout, sign=sign)
        return reply, milliseconds_since(began)

    async def _get(self, url: str) -> Any:
        headers = await self._signed_in_headers()
        sign = self._sign_in.signer if self._sign_in else None
        reply = await self._http().send("GET", url, headers, sign=sign)
        return reply.content

    async def _signed_in_headers(self) -> dict[str, str]:
        if self._sign_in:
            return self._headers | await self._sign_in.headers(self._http())
        return self._headers

    @cached_property
    def _headers(self) -> dict[str, str]:
        optional = {header: variable(name) for header, name in self.host.header_variables.items() if variable(name)}
        return JSON | self.fixed_headers | optional | self._address.headers

    @cached_property
    def _sign_in(self) -> SignIn | None:
        """An entry that names its key never falls back on other credentials."""
        if self.config.api_key_env or self._address.has_key:
            return None
        return self._find_sign_in()

    @cached_property
    def _has_price_list(self) -> bool:
        if self.config.pricing:
            return False
        # A compatible server is priced by its URL, and every listed service uses TLS.
        may_be_listed = self.config.type == "openai-compatible" and self._address.url.startswith("https:")
        return may_be_listed or self.host.price_list is not None

    def _find_address(self) -> Address:
        host = self.host
        url = self.config.base_url or first_variable(*host.url_variables) or self._default_url()
        if self.config.api_key_env:
            address = Address(url, self.config.headers, (self.config.api_key_env,), host.key_header)
        elif first_variable(*host.token_variables) and not first_variable(*host.key_variables):
            address = Address(url, self.config.headers, host.token_variables, "authorization")
        else:
            address = Address(url, self.config.headers, host.key_variables, host.key_header)
        if address.url:
            root, question_mark, query = address.url.partition("?")
            address.url = self._api_root(root.rstrip("/")) + question_mark + query
        return address

    def _url(self, path: str) -> str:
        """The URL of a path, with the query of the base URL."""
        root, _, query = self._address.url.partition("?")
        if not query:
            return root + path
        separator = "&" if "?" in path else "?"
        return root + path + separator + query

    def _remedy(self, fault: Fault) -> str:
        if fault.cause is Cause.UNKNOWN_MODEL:
            url = hide_secrets_in_error(shown(self._address.url))
            return f"check the model's name (`promptjury providers --models` lists them) and the URL, {url}"
        if fault.cause is Cause.DENIED and self._sign_in:
            return self._sign_in.remedy
        return super()._remedy(fault)


def has_path(url: str) -> bool:
    return url.count("/") > 2
