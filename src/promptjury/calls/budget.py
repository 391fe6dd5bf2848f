"""`--max-cost`."""

import asyncio
from collections.abc import Awaitable, Callable
from decimal import Decimal

from promptjury.model.messages import Reply
from promptjury.providers.errors import Halted


class CapReached(Halted):
    """The run may spend no more."""


class Budget:
    """A call's cost is known only after it. So the first call goes alone, and from then on each call in flight is
    expected to cost as much as the most expensive one so far."""

    def __init__(self, cap: Decimal) -> None:
        self._cap = cap
        self._spent = Decimal(0)
        self._highest_cost: Decimal | None = None
        self._in_flight = 0
        self._met_unknown_cost = False
        self._changed = asyncio.Condition()

    async def spend(self, call: Callable[[], Awaitable[Reply]]) -> Reply:
        await self._reserve()
        try:
            reply = await call()
            self._charge(reply.cost_usd)
            return reply
        finally:
            self._in_flight -= 1
            async with self._changed:
                self._changed.notify_all()

    async def _reserve(self) -> None:
        async with self._changed:
            await self._changed.wait_for(self._can_decide)
            if self._met_unknown_cost:
                raise CapReached("a reply came with no token counts, so the cost cap cannot be kept")
            if self._spent >= self._cap:
                raise CapReached(f"the cost cap of ${self._cap:f} was reached")
            self._in_flight += 1

    def _can_decide(self) -> bool:
        """Whether the calls in flight leave it certain that another may start, or that none may."""
        if not self._in_flight:
            return True
        if self._highest_cost is None:
            return False
        return self._spent + self._in_flight * self._highest_cost < self._cap

    def _charge(self, cost: Decimal | None) -> None:
        if cost is None:
            self._met_unknown_cost = True
            return
        self._spent += cost
        self._highest_cost = max(self._highest_cost or Decimal(0), cost)
