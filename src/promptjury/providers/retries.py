"""When to try a call again, and when to stop calling a provider at all."""

import asyncio
import random
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from promptjury.common.values import count
from promptjury.providers.errors import CallError, Halted, Rejected
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.pacing import Pacer, now

T = TypeVar("T")


class RetryPolicy(NamedTuple):
    retries: int
    failure_threshold: int | None
    """How many calls may fail for this cause, with no success since they began, before calls are stopped."""


FEW = 3
MANY = 20
POLICIES = {
    Cause.REJECTED: RetryPolicy(retries=0, failure_threshold=None),
    Cause.TRANSIENT: RetryPolicy(retries=8, failure_threshold=MANY),
    Cause.BOTCHED: RetryPolicy(retries=1, failure_threshold=None),
    Cause.THROTTLED: RetryPolicy(retries=20, failure_threshold=MANY),
    Cause.TIMEOUT: RetryPolicy(retries=1, failure_threshold=10),
    Cause.UNREACHABLE: RetryPolicy(retries=8, failure_threshold=FEW),
    Cause.DENIED: RetryPolicy(retries=0, failure_threshold=FEW),
    Cause.UNKNOWN_MODEL: RetryPolicy(retries=0, failure_threshold=FEW),
    Cause.FATAL: RetryPolicy(retries=0, failure_threshold=0),
}
FIRST_BACKOFF = 0.05
LONGEST_BACKOFF = 4.0
LONGEST_WAIT = 120.0
LONGEST_THROTTLING = 75.0
"""This is longer than the minute over which most rate limits are counted."""
WAIT_AFTER_TIMEOUT = 1.0
"""Calls that began together time out together. This lets all of them be counted before any is repeated."""


@dataclass
class _ModelHealth:
    successes: int = 0
    slowest_success: float = 0
    timeouts: int = 0
    failed_calls: Counter[Cause] = field(default_factory=Counter)
    """Since the last success."""
    stop_reason: str = ""

    @property
    def never_answers(self) -> bool:
        return not self.successes and self.timeouts >= FEW


class Retrier:
    """The retries, the pace and the circuit breaker of one provider."""

    def __init__(self, name: str, max_retries: int | None, explain: Callable[[Fault], str]) -> None:
        self._name = name
        self._max_retries = max_retries
        self._explain = explain
        self._pacer = Pacer()
        self._health: defaultdict[str, _ModelHealth] = defaultdict(_ModelHealth)
        self._throttled_since: float | None = None
        self._stop_reason = ""
        self._stopped = asyncio.Event()

    async def call(self, model: str, attempt: Callable[[], Awaitable[T]]) -> tuple[T, int]:
        """The first result that `attempt` gives, and the number of retries that it took."""
        health = self._health[model]
        successes_before = health.successes
        causes: list[Cause] = []
        while True:
            self._raise_if_stopped(health)
            turn = await self._pacer.wait_for_turn()
            self._raise_if_stopped(health)
            try:
                result = await attempt()
            except Fault as fault:
                causes.append(fault.cause)
                if fault.cause is Cause.THROTTLED:
                    self._pacer.record_refusal(turn)
                    self._throttled_since = self._throttled_since or now()
                elif fault.cause is Cause.TIMEOUT:
                    health.timeouts += 1
                seconds = now() - turn.time
                if not self._should_retry(fault, health, causes, seconds):
                    if health.successes == successes_before:
                        health.failed_calls[fault.cause] += 1
                    raise self._give_up(fault, model, len(causes)) from None
                await self._wait(_backoff(fault, causes.count(fault.cause), seconds))
            else:
                self._record_success(health, now() - turn.time)
                return result, len(causes)

    def _raise_if_stopped(self, health: _ModelHealth) -> None:
        reason = self._stop_reason or health.stop_reason
        if reason:
            raise Halted(reason)

    def _record_success(self, health: _ModelHealth, seconds: float) -> None:
        health.successes += 1
        health.slowest_success = max(health.slowest_success, seconds)
        health.failed_calls.clear()
        self._throttled_since = None

    async def _wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)

    def _should_retry(self, fault: Fault, health: _ModelHealth, causes: list[Cause], seconds: float) -> bool:
        if self._max_retries is not None and len(causes) > self._max_retries:
            return False
        if fault.cause is Cause.TIMEOUT:
            # If other replies took nearly as long, the model was still at work, and would be paid for twice.
            was_at_work = health.slowest_success > seconds / 2
            if was_at_work or health.never_answers:
                return False
        if self._is_throttled_for_too_long(fault):
            return False
        return causes.count(fault.cause) <= self._allowed_retries(fault.cause, health)

    def _allowed_retries(self, cause: Cause, health: _ModelHealth) -> int:
        allowed = POLICIES[cause].retries
        if self._max_retries is not None:
            if allowed > 1:
                allowed = self._max_retries
        elif cause is Cause.UNREACHABLE and not any(each.successes for each in self._health.values()):
            allowed = 4  # the address is more likely wrong than the server is restarting
        if health.failed_calls[cause] >= FEW:
            allowed = min(allowed, 2)  # other calls have already waited in vain
        return allowed

    def _is_throttled_for_too_long(self, fault: Fault) -> bool:
        if _asks_too_long_a_wait(fault):
            return True
        if fault.cause is not Cause.THROTTLED or self._throttled_since is None:
            return False
        return now() - self._throttled_since > LONGEST_THROTTLING

    def _give_up(self, fault: Fault, model: str, attempts: int) -> CallError:
        health = self._health[model]
        reason = self._explain(fault)
        if _asks_too_long_a_wait(fault):
            reason += f" (it asks for a wait of {fault.retry_after:,.0f} s, and the limit is {LONGEST_WAIT:g} s)"
        if not self._should_stop(fault, health):
            kind = Rejected if fault.cause is Cause.REJECTED else CallError
            tries = f" ({count(attempts, 'attempt')})" if attempts > 1 else ""
            return kind(f"{self._name}: {reason}{tries}")
        if model and fault.cause not in (Cause.UNREACHABLE, Cause.FATAL):
            # A provider may well deny, throttle or fail one of its models and serve the others.
            health.stop_reason = health.stop_reason or f"stopped calling {self._name}/{model}: {reason}"
            return Halted(health.stop_reason)
        self._stop_reason = self._stop_reason or f"stopped calling {self._name}: {reason}"
        self._stopped.set()
        self._pacer.stop_pacing()
        return Halted(self._stop_reason)

    def _should_stop(self, fault: Fault, health: _ModelHealth) -> bool:
        threshold = POLICIES[fault.cause].failure_threshold
        if threshold is None:
            return False
        if fault.cause is Cause.TIMEOUT and health.never_answers:
            return True
        if self._is_throttled_for_too_long(fault):
            threshold = min(threshold, FEW)
        elif fault.cause in (Cause.DENIED, Cause.UNKNOWN_MODEL) and health.successes:
            threshold = MANY  # the key and the name have worked, so a firewall may be objecting to some cases
        return health.failed_calls[fault.cause] >= threshold


def _asks_too_long_a_wait(fault: Fault) -> bool:
    return fault.retry_after is not None and fault.retry_after > LONGEST_WAIT


def _backoff(fault: Fault, failures: int, attempt_seconds: float) -> float:
    """The seconds to wait before the next attempt."""
    if fault.cause is Cause.TIMEOUT:
        return min(WAIT_AFTER_TIMEOUT, attempt_seconds)
    doubled = FIRST_BACKOFF * 2.0 ** min(failures - 1, 10)
    backoff = min(doubled, LONGEST_BACKOFF) * random.uniform(0.6, 1)
    if fault.retry_after is not None:
        return max(fault.retry_after * random.uniform(1, 1.02), min(backoff, 1))
    return backoff * 2 if fault.cause is Cause.THROTTLED else backoff
