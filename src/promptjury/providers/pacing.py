"""Finding the rate that a provider allows, from its refusals.

Calls go out freely until most of a stretch of them is refused. From then on they are spaced. A refusal widens the gap
between them, and a stretch with no refusal narrows it. The step grows while the gap keeps moving one way, and shrinks
when it turns, so the gap soon settles just above the provider's limit.
"""

import asyncio
from collections import deque
from contextlib import suppress
from typing import NamedTuple

FLOOD_REFUSALS = 12
FLOOD_CALLS = 20
"""Pacing starts when FLOOD_REFUSALS of this many calls in a row are refused."""

FIRST_GAP = 0.008
SHORTEST_GAP = 0.0005
LONGEST_GAP = 1.0
SMALLEST_STEP = 0.02
LARGEST_STEP = 1.0

STEADY_SECONDS = 0.5
STEADY_CALLS = 12
"""A settled gap is held for STEADY_SECONDS and for this many calls before a narrower one is tried."""
FEWEST_CALLS = 3
"""A limiter that allows no burst refuses every second call that is too early, so fewer calls prove nothing."""
MOST_WIDENINGS = 10
MOST_RETREAT = 2
"""The pace is not the cause of refusals that outlast so many widenings, or so many times a gap that has held."""
SHORTEST_PAUSE = 0.25
"""As a share of the gap."""


def now() -> float:
    return asyncio.get_running_loop().time()


class Turn(NamedTuple):
    """One call's permission to go out."""

    number: int
    time: float


class Pacer:
    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._refusal_came = asyncio.Event()
        self._last_turn = Turn(0, 0)
        self._refused: deque[int] = deque(maxlen=FLOOD_REFUSALS)
        """The numbers of the latest calls that were refused."""
        self._refusal_seconds = 0.0
        """How long the latest refusal took to arrive."""

        self._gap = 0.0
        """The seconds between calls. It is 0 while they go out freely."""
        self._pause = 0.0
        """The wait after a refused call. It is short, as that call used none of the limit, but grows in an outage."""
        self._step = LARGEST_STEP
        self._widenings = 0
        """Since the gap was last narrowed."""
        self._narrowest_held = LONGEST_GAP
        self._widened_after = 0
        """The number of the last call that went out before the gap was widened."""
        self._calm_since = Turn(0, 0)
        self._calm_calls = 0
        """The calls that waited out the gap since it changed or a call was refused. Only these put it to the test."""

    async def wait_for_turn(self) -> Turn:
        if self._gap or self._queue.locked():
            async with self._queue:
                await self._wait_out_gap()
        self._last_turn = Turn(self._last_turn.number + 1, now())
        return self._last_turn

    def record_refusal(self, turn: Turn) -> None:
        follows_a_refusal = turn.number - 1 in self._refused
        self._refused.append(turn.number)
        self._refusal_seconds = now() - turn.time
        if not self._gap:
            if self._is_flooded():
                self._start_pacing()
            return
        if turn.number <= self._widened_after:
            return  # it went out at a pace that has been given up already
        if follows_a_refusal:
            self._pause = min(max(self._pause, self._gap) * 1.5, LONGEST_GAP)
        else:
            self._widen(turn)
            self._pause = self._gap * max(self._step, SHORTEST_PAUSE)
        self._restart_calm()
        self._refusal_came.set()

    def stop_pacing(self) -> None:
        self._gap = 0
        self._pause = 0
        self._refused.clear()

    def _is_flooded(self) -> bool:
        return len(self._refused) == FLOOD_REFUSALS and max(self._refused) - min(self._refused) < FLOOD_CALLS

    def _start_pacing(self) -> None:
        self._gap = FIRST_GAP
        self._pause = FIRST_GAP
        self._step = LARGEST_STEP
        self._widenings = 1
        self._narrowest_held = LONGEST_GAP
        self._widened_after = self._last_turn.number
        self._restart_calm()

    async def _wait_out_gap(self) -> None:
        if self._gap and self._has_been_calm():
            self._narrow()
        if self._next_time() > now():
            self._calm_calls += 1
        while (remaining := self._next_time() - now()) > 0:
            self._refusal_came.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._refusal_came.wait(), remaining)

    def _next_time(self) -> float:
        was_refused = self._last_turn.number in self._refused
        wait = self._pause if was_refused else self._gap
        return self._last_turn.time + wait

    def _has_been_calm(self) -> bool:
        """Whether the gap has gone long enough with no refusal. The smaller the step, the longer that takes."""
        share = (SMALLEST_STEP / self._step) ** 2
        unanswered = int(self._refusal_seconds / self._gap)  # their refusals could still be on the way
        has_calls = self._calm_calls - unanswered >= max(STEADY_CALLS * share, FEWEST_CALLS)
        return has_calls and now() - self._calm_since.time >= STEADY_SECONDS * share

    def _restart_calm(self) -> None:
        self._calm_since = Turn(self._last_turn.number, now())
        self._calm_calls = 0

    def _widen(self, refused: Turn) -> None:
        is_still_too_fast = self._widenings > 0 and refused.number - self._calm_since.number <= FEWEST_CALLS
        self._resize_step(grow=is_still_too_fast)
        self._gap = min(self._gap * (1 + self._step), LONGEST_GAP)
        self._widenings += 1
        self._widened_after = self._last_turn.number
        if self._widenings > MOST_WIDENINGS or self._gap > self._narrowest_held * MOST_RETREAT:
            self.stop_pacing()

    def _narrow(self) -> None:
        self._narrowest_held = min(self._narrowest_held, self._gap)
        self._resize_step(grow=self._widenings == 0)
        self._gap /= 1 + self._step
        self._widenings = 0
        self._restart_calm()
        if self._gap < SHORTEST_GAP:
            self.stop_pacing()

    def _resize_step(self, *, grow: bool) -> None:
        step = self._step * (1.5 if grow else 0.5)
        self._step = min(max(step, SMALLEST_STEP), LARGEST_STEP)
