"""What every provider does around one attempt: the deadline, retries, cleaning, latency and cost."""

import asyncio
from abc import ABC, abstractmethod
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from time import perf_counter

from msgspec.structs import replace

from promptjury.common.problems import Problem
from promptjury.common.values import clip, well_formed
from promptjury.model.messages import Reply, Request, Usage
from promptjury.providers.config import ProviderConfig
from promptjury.providers.environment import Secrets
from promptjury.providers.errors import Halted
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.prices import own_price
from promptjury.providers.replies import storable, without_thinking
from promptjury.providers.retries import Retrier


class Provider(ABC):
    """A service that hosts models, or an application. It serves one event loop, and is closed with `aclose`."""

    is_application = False

    def __init__(self, name: str, config: ProviderConfig, root: Path) -> None:
        self.name, self.config, self.root = name, config, root
        self.cacheable = not self.is_application if config.cache is None else config.cache
        self._retrier = Retrier(name, config.max_retries, self._explain)

    @property
    @abstractmethod
    def endpoint(self) -> str:
        """Everything outside the request that shapes a reply, with no secret in clear."""

    @abstractmethod
    def missing_setup(self) -> Problem | None:
        """What keeps this provider from making any call."""

    def refuses(self, request: Request) -> Problem | None:
        """What this provider could not carry of the request."""
        return None

    def price(self, model: str, usage: Usage | None) -> Decimal | None:
        """US dollars, or None where that is unknown."""
        return own_price(self.config.pricing, usage) if usage and self.config.pricing else None

    async def complete(self, request: Request) -> Reply:
        """Raises CallError, or Halted from the moment that no call can succeed."""
        if self._unfit:
            raise Halted(self._unfit)
        reply, retries = await self._retrier.call(request.model, lambda: self._timed_attempt(request))
        cost = self.price(request.model, reply.usage) if reply.cost_usd is None else reply.cost_usd
        return replace(reply, retries=retries, cost_usd=cost)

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

    @abstractmethod
    def _find_secrets(self) -> Secrets: ...

    def _remedy(self, fault: Fault) -> str:
        return "raise its `timeout` if it needs longer" if fault.cause is Cause.TIMEOUT else ""

    @cached_property
    def _secrets(self) -> Secrets:
        return self._find_secrets()

    @cached_property
    def _unfit(self) -> str:
        return str(self.missing_setup() or "")

    async def _timed_attempt(self, request: Request) -> Reply:
        await self._prepare()
        began = perf_counter()
        try:
            async with asyncio.timeout(self.config.timeout):
                reply = await self._attempt(request)
        except TimeoutError:
            raise Fault(Cause.TIMEOUT, f"timed out after {self.config.timeout:g} s") from None
        reply = replace(reply, latency_ms=max(1, round((perf_counter() - began) * 1000)))
        return storable(without_thinking(reply), self._secrets.from_reply)

    def _explain(self, fault: Fault) -> str:
        # Hide before clipping, which could leave half of a key.
        text = clip(self._secrets.from_error(well_formed(str(fault))), 1500)
        remedy = self._remedy(fault)
        return f"{text.rstrip('.')}; {remedy}" if remedy else text
