"""Finding the rate that a provider allows, from its refusals.

Calls go out freely until most of a stretch of them is refused. From then on they are spaced. The gap between them
widens whenever refusals cluster, and narrows again, ever faster, for as long as they do not. Stray refusals, which
no pace would prevent, change nothing.
"""

import asyncio
from collections import deque

from msgspec import Struct

FLOOD = (12, 20)
"""Pacing starts when this many of so many calls in a row are refused."""
CLUSTER = (3, 6)
"""The gap widens when this many of so many calls in a row are refused."""

SHORTEST_GAP = 0.002
LONGEST_GAP = 1.0
MARGIN = 0.05
"""How much wider the gap is kept than one that was refused."""
STEADY_SECONDS = 2.0
STEADY_CALLS = (3, 80)
"""The gap is held for STEADY_SECONDS before it narrows, but for no fewer and no more calls than these."""
TIMER_SLACK = 0.001
"""Timers fire up to this late. The next call makes up for it."""


def now() -> float:
    return asyncio.get_running_loop().time()


class Turn(Struct):
    """One call's permission to go out."""

    number: int
    time: float
    gap: float
    """The gap that was in force."""
    earliest: float
    """When it was due."""


class Pacer:
    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._sent = 0
        self._refused: deque[int] = deque(maxlen=FLOOD[0])
        self._refused_gap = 0.0
        """The gap that was last found too narrow. It is 0 while calls go out freely."""
        self._widening = MARGIN
        self._widened_at = 0
        """The number of the last call that went out before the gap was widened."""
        self._last_due = 0.0

    async def wait_for_turn(self) -> Turn:
        if not self._refused_gap and not self._queue.locked():
            self._sent += 1
            return Turn(self._sent, now(), 0, 0)
        async with self._queue:
            while now() < self._last_due + self._gap():
                await asyncio.sleep(self._last_due + self._gap() - now())
            gap = self._gap()
            previous = self._last_due
            self._last_due = max(previous + gap, now() - TIMER_SLACK)
            self._sent += 1
            if gap < SHORTEST_GAP / 20:
                self.stop_pacing()
            return Turn(self._sent, now(), gap, previous)

    def record_refusal(self, turn: Turn) -> None:
        if turn.number <= self._widened_at:
            return
        self._refused.append(turn.number)
        if not self._refused_gap:
            if self._refused_lately(*FLOOD):
                self._last_due = now()
                self._widen(SHORTEST_GAP, 1)
            return
        if self._refused_lately(*CLUSTER):
            soon = turn.number - self._widened_at <= CLUSTER[1]
            self._widen(turn.gap, min(self._widening * 2, 1) if soon else MARGIN)

    def stop_pacing(self) -> None:
        self._refused_gap = 0

    def _refused_lately(self, refusals: int, calls: int) -> bool:
        newest = max(self._refused)
        return sum(newest - number < calls for number in self._refused) >= refusals

    def _widen(self, refused_gap: float, widening: float) -> None:
        self._refused_gap = min(refused_gap, LONGEST_GAP)
        self._widening = widening
        self._widened_at = self._sent

    def _gap(self) -> float:
        if not self._refused_gap:
            return 0
        calls = self._sent - self._widened_at
        steady_calls = min(max(STEADY_SECONDS / self._refused_gap, STEADY_CALLS[0]), STEADY_CALLS[1])
        excess = MARGIN + (self._widening - MARGIN) * 0.85**calls
        return min(self._refused_gap * (1 + excess) / (1 + MARGIN * (calls / steady_calls) ** 4), LONGEST_GAP)
