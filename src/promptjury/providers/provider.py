"""What every provider does around an attempt: the deadline, retries, cleaning the reply, its latency and its cost."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from promptjury.common.problems import Problem
from promptjury.common.secrets import hide_secrets_in_error
from promptjury.common.values import clip, well_formed
from promptjury.model.messages import Reply, Request, Usage
from promptjury.providers.config import ProviderConfig
from promptjury.providers.documents import document_text, is_text
from promptjury.providers.errors import Halted
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.prices import own_price
from promptjury.providers.replies import storable
from promptjury.providers.retries import Retrier
from promptjury.providers.thinking import without_thinking

T = TypeVar("T")

_LONGEST_ERROR = 1_500


class Provider(ABC):
    """A service that hosts models, or an application. It serves one event loop, and is closed with `aclose`."""

    is_application = False

    def __init__(self, name: str, config: ProviderConfig, root: Path) -> None:
        self.name = name
        self.config = config
        self.root = root
        self.cacheable = not self.is_application if config.cache is None else config.cache
        self._retrier = Retrier(name, config.max_retries, self._explain)

    @property
    @abstractmethod
    def endpoint(self) -> str:
        """Everything outside the request that shapes a reply. No credential is part of it."""

    @property
    def code_version(self) -> str | None:
        """A digest of the code that answers, for an application that promptjury runs itself."""
        return None

    @abstractmethod
    def missing_setup(self) -> Problem | None:
        """What keeps this provider from making any call."""

    def refuses(self, request: Request) -> Problem | None:
        """What this provider could not carry of the request."""
        if request.embed is not None:
            hint = "Use an embedding model of `openai`, `azure`, `google`, `ollama` or an OpenAI-compatible server."
            return Problem(f"the provider `{self.name}` cannot make embeddings", hint)
        return None

    def price(self, model: str, usage: Usage | None) -> Decimal | None:
        """The cost of these tokens in US dollars, or None if it is unknown."""
        if usage and self.config.pricing:
            return own_price(self.config.pricing, usage)
        return None

    async def complete(self, request: Request) -> Reply:
        """Raises CallError, or Halted from the moment that no call can succeed."""
        if self._unfit:
            raise Halted(self._unfit)
        reply = await self._call(request)
        if reply.cost_usd is None:
            return replace(reply, cost_usd=self.price(request.model, reply.usage))
        return reply

    async def models(self) -> list[str]:
        """The models that the endpoint lists."""
        return []

    async def aclose(self) -> None:  # noqa: B027
        """End whatever `_prepare` set up."""

    async def _prepare(self) -> None:  # noqa: B027
        """Set up what attempts share, so that it counts toward no call's latency."""

    @abstractmethod
    async def _attempt(self, request: Request) -> Reply:
        """Raises Fault."""

    def _timeout(self, request: Request) -> float:
        return self.config.timeout

    def _remedy(self, fault: Fault) -> str:
        """What the user can do about a fault that does not say so itself."""
        return ""

    @cached_property
    def _unfit(self) -> str:
        """Why no call can be made, or an empty string."""
        return str(self.missing_setup() or "")

    async def _call(self, request: Request) -> Reply:
        reply, retries = await self._retrier.call(request.model, partial(self._clean_attempt, request))
        return replace(reply, retries=retries)

    async def _clean_attempt(self, request: Request) -> Reply:
        reply, latency_ms = await self._timed(partial(self._attempt, request), self._timeout(request))
        reply = self._with_output_only(reply, request)
        return storable(replace(reply, latency_ms=reply.latency_ms or latency_ms))

    async def _timed(self, attempt: Callable[[], Awaitable[T]], timeout: float) -> tuple[T, int]:
        """The result of one attempt, and the milliseconds that it took."""
        await self._prepare()
        began = perf_counter()
        try:
            async with asyncio.timeout(timeout):
                result = await attempt()
        except TimeoutError:
            remedy = "raise its `timeout` if it needs longer"
            raise Fault(Cause.TIMEOUT, f"timed out after {timeout:g} s", remedy=remedy) from None
        return result, milliseconds_since(began)

    def _with_output_only(self, reply: Reply, request: Request) -> Reply:
        """The reply with nothing in its text but what is to be graded."""
        return without_thinking(reply, partial(self._mentions, request))

    def _mentions(self, request: Request, tag: str) -> bool:
        if tag.encode() in msgspec.json.encode(request):
            return True
        documents = [*request.documents, *(each for message in request.messages for each in message.documents)]
        return any(tag in document_text(self.root, document) for document in documents if is_text(document))

    def _explain(self, fault: Fault) -> str:
        # Secrets are hidden first, because clipping could leave half of one.
        text = clip(hide_secrets_in_error(well_formed(str(fault))), _LONGEST_ERROR)
        remedy = fault.remedy or self._remedy(fault)
        return f"{text.rstrip('.')}; {remedy}" if remedy else text


def milliseconds_since(began: float) -> int:
    return max(1, round((perf_counter() - began) * 1000))
