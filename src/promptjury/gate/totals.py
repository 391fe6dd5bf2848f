"""Adding cases up into a Summary."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec.structs import replace

from promptjury.gate.statistics import wilson
from promptjury.model.attempt import Attempt, Outcome
from promptjury.model.summary import AssertionTally, Summary


class Totals:
    def __init__(self) -> None:
        self._counts = Summary()
        self._score = 0.0
        self._tallies: dict[tuple[str, str], AssertionTally] = {}
        self._costs = {"candidate": Decimal(0), "judge": Decimal(0)}
        self._unpriced: set[str] = set()

    @property
    def known_cost(self) -> Decimal:
        return self._costs["candidate"] + self._costs["judge"]

    def add(self, status: Outcome, score: float | None, attempts: Sequence[Attempt]) -> None:
        counts = self._counts
        counts.total += 1
        counts.passed += status == "passed"
        counts.failed += status == "failed"
        if score is not None:
            counts.scored += 1
            self._score += score
        counts.answered += any(attempt.latency_ms is not None for attempt in attempts)
        counts.truncated += any(attempt.truncated for attempt in attempts)
        counts.mixed += is_mixed(attempts)
        for attempt in attempts:
            self._add_attempt(attempt)

    def _add_attempt(self, attempt: Attempt) -> None:
        counts = self._counts
        self._spend("candidate", attempt.cost_usd)
        if attempt.latency_ms is not None:
            counts.timed += 1
            counts.total_latency_ms += attempt.latency_ms
        if attempt.usage:
            counts.input_tokens += attempt.usage.input_tokens
            counts.output_tokens += attempt.usage.output_tokens
        for assertion in attempt.assertions:
            key = assertion.label, assertion.type
            tally = self._tallies.get(key) or self._tallies.setdefault(key, AssertionTally(*key))
            if assertion.passed:
                tally.passed += 1
            elif assertion.status == "completed":
                tally.failed += 1
            else:
                tally.errored += 1
            for call in assertion.judges:
                self._spend("judge", call.cost_usd)

    def _spend(self, role: str, cost: Decimal | None) -> None:
        if cost is None:
            self._unpriced.add(role)
        else:
            self._costs[role] += cost

    def summary(self, planned: int = 0) -> Summary:
        """Cases that were planned but never finished count as errored."""
        counts, total = self._counts, max(self._counts.total, planned)
        cost = None if self._unpriced else _plain(self.known_cost)
        return replace(
            counts,
            total=total,
            errored=total - counts.passed - counts.failed,
            pass_rate=round(counts.passed / total, 4) if total else 0.0,
            pass_rate_interval=wilson(counts.passed, total),
            avg_score=round(self._score / counts.scored, 2) if counts.scored else None,
            total_cost_usd=cost,
            judge_cost_usd=None if "judge" in self._unpriced else _plain(self._costs["judge"]),
            avg_cost_usd=_plain(round(cost / counts.answered, 12)) if cost is not None and counts.answered else None,
            avg_latency_ms=round(counts.total_latency_ms / counts.timed, 1) if counts.timed else None,
            assertions=list(self._tallies.values()),
        )


def is_mixed(attempts: Sequence[Attempt]) -> bool:
    return len(attempts) > 1 and {"passed", "failed"} <= {attempt.status for attempt in attempts}


def _plain(amount: Decimal) -> Decimal:
    """Without trailing zeros."""
    return Decimal(f"{amount.normalize():f}")
