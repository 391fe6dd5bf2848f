"""`--max-cost`."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from decimal import Decimal

from promptjury.model.messages import Reply
from promptjury.providers.errors import Halted


class CapReached(Halted):
    """The run may spend no more."""


class Budget:
    """A call's cost is known only after it. So no call starts beside a model's first one, and from then on each call
    in flight is expected to cost as much as that model's most expensive one so far."""

    def __init__(self, cap: Decimal) -> None:
        self._cap = cap
        self._spent = Decimal(0)
        self._highest_costs: dict[str, Decimal] = {}
        self._in_flight: Counter[str] = Counter()
        self._met_unknown_cost = False
        self._changed = asyncio.Condition()

    async def spend(self, model: str, call: Callable[[], Awaitable[Reply]]) -> Reply:
        await self._reserve(model)
        try:
            reply = await call()
            self._charge(model, reply.cost_usd)
            return reply
        finally:
            self._in_flight -= Counter([model])
            async with self._changed:
                self._changed.notify_all()

    async def _reserve(self, model: str) -> None:
        async with self._changed:
            await self._changed.wait_for(self._can_decide)
            if self._met_unknown_cost:
                raise CapReached("a reply came with no token counts, so the cost cap cannot be kept")
            if self._spent >= self._cap:
                raise CapReached(f"the cost cap of ${self._cap:f} was reached")
            self._in_flight[model] += 1

    def _can_decide(self) -> bool:
        """Whether the calls in flight leave it certain that another may start, or that none may."""
        if not self._in_flight:
            return True
        if any(model not in self._highest_costs for model in self._in_flight):
            return False
        expected = sum(calls * self._highest_costs[model] for model, calls in self._in_flight.items())
        return self._spent + expected < self._cap

    def _charge(self, model: str, cost: Decimal | None) -> None:
        if cost is None:
            self._met_unknown_cost = True
            return
        self._spent += cost
        self._highest_costs[model] = max(self._highest_costs.get(model, cost), cost)
