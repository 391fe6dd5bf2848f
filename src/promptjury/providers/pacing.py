"""Finding the rate that a provider allows, from its refusals."""

import asyncio
from collections import deque
from time import monotonic

from msgspec import Struct

WINDOW = 1.0
"""The seconds over which the accepted rate is measured."""
HEADROOM = 1.04
"""Sending a little above the limit keeps it fully used."""
LAPSE = 30.0
"""The seconds after which a limit has to show itself anew."""
CATCH_UP = 0.05


class Turn(Struct):
    number: int
    time: float
    refused: bool = False


class Pacer:
    """Lets calls through freely until most of a stretch is refused, then spaces them at the rate that was accepted.

    Stray refusals never lower the rate, and it climbs ever faster for as long as none comes.
    """

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._recent: deque[Turn] = deque()
        self._refused: deque[int] = deque(maxlen=12)
        self._sent = self._since_refusal = 0
        self._limit = self._began = self._paced_until = self._next = 0.0

    async def turn(self) -> Turn:
        if monotonic() < self._paced_until or self._queue.locked():
            async with self._queue:
                if (now := monotonic()) < self._paced_until:
                    await asyncio.sleep(self._next - now)
                    self._next = max(self._next, now - CATCH_UP) + 1 / self._rate()
        self._sent += 1
        self._since_refusal += 1
        self._recent.append(turn := Turn(self._sent, monotonic()))
        self._began = self._began or turn.time
        while self._recent[0].time < turn.time - WINDOW:
            self._recent.popleft()
        return turn

    def refuse(self, turn: Turn) -> None:
        turn.refused, self._since_refusal, now = True, 0, monotonic()
        self._refused.append(turn.number)
        if now - self._began < WINDOW:
            return  # too early to measure a rate
        flooded = len(self._refused) == self._refused.maxlen and max(self._refused) - min(self._refused) < 20
        if flooded:
            self._paced_until = now + LAPSE
        if now < self._paced_until:
            accepted = sum(not each.refused for each in self._recent)
            too_fast = flooded or accepted < len(self._recent) * 0.7
            self._limit = max(accepted / WINDOW, 1 if too_fast else self._limit)

    def open(self) -> None:
        """Let everyone who waits go."""
        self._paced_until = 0

    def _rate(self) -> float:
        calm = self._since_refusal / (self._limit * 1.5 * WINDOW)
        return self._limit * (HEADROOM + calm**4)
