"""`--max-cost`."""

import asyncio
from collections.abc import Awaitable, Callable
from decimal import Decimal

from promptjury.model.messages import Reply
from promptjury.providers.errors import Halted


class CapReached(Halted):
    pass


class Budget:
    """A cost is known only after its call. So calls in flight count as the dearest yet, and the first goes alone."""

    def __init__(self, cap: Decimal) -> None:
        self._cap = cap
        self._spent = Decimal(0)
        self._dearest: Decimal | None = None
        self._in_flight = 0
        self._stopped = ""
        self._changed = asyncio.Condition()

    async def spend(self, call: Callable[[], Awaitable[Reply]]) -> Reply:
        async with self._changed:
            await self._changed.wait_for(self._decided)
            if self._stopped or self._spent >= self._cap:
                raise CapReached(self._stopped or f"the cost cap of ${self._cap:f} was reached")
            self._in_flight += 1
        try:
            reply = await call()
            if reply.cost_usd is None:
                self._stopped = "a reply came with no token counts, so the cost cap cannot be kept"
            else:
                self._spent += reply.cost_usd
                self._dearest = max(self._dearest or Decimal(0), reply.cost_usd)
            return reply
        finally:
            self._in_flight -= 1
            async with self._changed:
                self._changed.notify_all()

    def _decided(self) -> bool:
        if not self._in_flight:
            return True
        return self._dearest is not None and self._spent + self._in_flight * self._dearest < self._cap
