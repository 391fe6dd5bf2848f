"""When to try a call again, and when to stop calling a provider at all."""

import asyncio
import random
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import NamedTuple, TypeVar

from promptjury.common.values import count
from promptjury.providers.errors import CallError, Halted, Rejected
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.pacing import Pacer

T = TypeVar("T")


class Rule(NamedTuple):
    retries: int
    strikes: int | None
    """How many calls may fail so, with no success since they began, before the provider is stopped."""


FEW, MANY = 3, 20
RULES = {
    Cause.REJECTED: Rule(retries=0, strikes=None),
    Cause.TRANSIENT: Rule(retries=8, strikes=MANY),
    Cause.BOTCHED: Rule(retries=1, strikes=None),
    Cause.THROTTLED: Rule(retries=20, strikes=MANY),
    Cause.TIMEOUT: Rule(retries=1, strikes=10),
    Cause.UNREACHABLE: Rule(retries=8, strikes=FEW),
    Cause.DENIED: Rule(retries=0, strikes=FEW),
    Cause.UNKNOWN_MODEL: Rule(retries=0, strikes=FEW),
    Cause.FATAL: Rule(retries=0, strikes=0),
}
FIRST_WAIT = 0.05
LONGEST_BACKOFF = 4.0
LONGEST_WAIT = 120.0
THROTTLE_PATIENCE = 75.0
"""Longer than the minute in which most limits are counted."""
_EVERY_MODEL = None


class Retrier:
    """The retries, the pace and the circuit breaker of one provider."""

    def __init__(self, name: str, max_retries: int | None, explain: Callable[[Fault], str]) -> None:
        self._name, self._max_retries, self._explain = name, max_retries, explain
        self._pacer = Pacer()
        self._successes: Counter[str] = Counter()
        self._throttled_since: float | None = None
        self._strikes: defaultdict[str, Counter[Cause]] = defaultdict(Counter)
        self._halts: dict[str | None, str] = {}
        self._halted = asyncio.Event()

    async def call(self, model: str, attempt: Callable[[], Awaitable[T]]) -> tuple[T, int]:
        """The first result that `attempt` gives, and the retries that it took."""
        causes: list[Cause] = []
        successes_before = self._successes[model]
        while True:
            self._raise_if_halted(model)
            turn = await self._pacer.turn()
            self._raise_if_halted(model)
            try:
                result = await attempt()
            except Fault as fault:
                causes.append(fault.cause)
                if fault.cause is Cause.THROTTLED:
                    self._pacer.refuse(turn)
                    self._throttled_since = self._throttled_since or monotonic()
                if (wait := self._wait(fault, model, causes)) is None:
                    self._strikes[model][fault.cause] += self._successes[model] == successes_before
                    raise self._give_up(fault, model, len(causes)) from None
            else:
                self._successes[model] += 1
                self._strikes.pop(model, None)
                self._throttled_since = None
                return result, len(causes)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._halted.wait(), wait)

    def _raise_if_halted(self, model: str) -> None:
        if reason := self._halts.get(_EVERY_MODEL) or self._halts.get(model):
            raise Halted(reason)

    def _wait(self, fault: Fault, model: str, causes: list[Cause]) -> float | None:
        """The seconds before the next attempt, or None if there is to be none."""
        failures, allowed = causes.count(fault.cause), RULES[fault.cause].retries
        if self._max_retries is not None:
            allowed = allowed if allowed <= 1 else self._max_retries
            if len(causes) > self._max_retries:
                return None
        elif fault.cause is Cause.UNREACHABLE and not self._successes:
            allowed = 4  # more likely a wrong address than a restart
        if self._strikes[model][fault.cause] >= FEW:
            allowed = min(allowed, 2)  # others have waited in vain
        if failures > allowed or self._out_of_patience(fault):
            return None
        backoff = min(FIRST_WAIT * 2 ** min(failures - 1, 10), LONGEST_BACKOFF) * random.uniform(0.6, 1)
        if fault.retry_after is None:
            return backoff * 2 if fault.cause is Cause.THROTTLED else backoff
        return max(fault.retry_after * random.uniform(1, 1.02), min(backoff, 1))

    def _out_of_patience(self, fault: Fault) -> bool:
        if (fault.retry_after or 0) > LONGEST_WAIT:
            return True
        since = self._throttled_since if fault.cause is Cause.THROTTLED else None
        return since is not None and monotonic() - since > THROTTLE_PATIENCE

    def _give_up(self, fault: Fault, model: str, attempts: int) -> CallError:
        reason, strikes = self._explain(fault), RULES[fault.cause].strikes
        if (fault.retry_after or 0) > LONGEST_WAIT:
            reason += f" (it asks for a wait of {fault.retry_after:,.0f} s; the longest we wait is {LONGEST_WAIT:g} s)"
        if strikes and self._out_of_patience(fault):
            strikes = FEW
        elif fault.cause in (Cause.DENIED, Cause.UNKNOWN_MODEL) and self._successes[model]:
            strikes = MANY  # the key and the name have worked, so a firewall may be objecting to some cases
        if strikes is None or self._strikes[model][fault.cause] < strikes:
            tries = f" ({count(attempts, 'attempt')})" if attempts > 1 else ""
            return (Rejected if fault.cause is Cause.REJECTED else CallError)(f"{self._name}: {reason}{tries}")
        if model and fault.cause not in (Cause.UNREACHABLE, Cause.FATAL):
            # A provider may well deny, throttle or fail one of its models and serve the others.
            return Halted(self._halts.setdefault(model, f"stopped calling {self._name}/{model}: {reason}"))
        self._halted.set()
        self._pacer.open()
        return Halted(self._halts.setdefault(_EVERY_MODEL, f"stopped calling {self._name}: {reason}"))
