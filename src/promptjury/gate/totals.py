"""Adding cases up into a Summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

from msgspec.structs import replace

from promptjury.gate.statistics import mean_margin, pass_all_k, pass_at_k, wilson
from promptjury.model.attempt import Attempt, Outcome
from promptjury.model.figures import rounded
from promptjury.model.results import assertion_names
from promptjury.model.summary import AssertionTally, Reliability, Summary


@dataclass
class _Spending:
    known: Decimal = Decimal(0)
    is_complete: bool = True

    def add(self, cost: Decimal | None) -> None:
        if cost is None:
            self.is_complete = False
        else:
            self.known += cost

    @property
    def total(self) -> Decimal | None:
        return _without_trailing_zeros(self.known) if self.is_complete else None


@dataclass
class _AssertionTotals:
    counts: AssertionTally
    case_scores: list[float] = field(default_factory=list)

    def tally(self) -> AssertionTally:
        scores = self.case_scores
        if not scores:
            return self.counts
        mean = sum(scores) / len(scores)
        return replace(self.counts, mean_score=rounded(mean), score_interval=self._interval(mean), scored=len(scores))

    def _interval(self, mean: float) -> tuple[float, float] | None:
        scores = self.case_scores
        if set(scores) <= {0, 100}:
            low, high = wilson(scores.count(100), len(scores))
            return rounded(100 * low), rounded(100 * high)
        margin = mean_margin(scores)
        if margin is None:
            return None
        return rounded(max(mean - margin, 0)), rounded(min(mean + margin, 100))


class Totals:
    def __init__(self) -> None:
        self._counts = Summary()
        self._score_sum = 0.0
        self._assertions: dict[tuple[str, str], _AssertionTotals] = {}
        self._samples: Counter[tuple[int, int]] = Counter()
        """Cases by how many of their samples passed, and how many were graded."""
        self._all_costs = _Spending()
        self._judge_costs = _Spending()
        self._user_costs = _Spending()

    @property
    def known_cost(self) -> Decimal:
        """What is known to have been spent, even where some price is unknown."""
        return self._all_costs.known

    def add(self, status: Outcome, score: float | None, attempts: Sequence[Attempt]) -> None:
        counts = self._counts
        counts.total += 1
        counts.passed += status == "passed"
        counts.failed += status == "failed"
        if score is not None:
            counts.scored += 1
            self._score_sum += score
        counts.answered += any(attempt.latency_ms is not None for attempt in attempts)
        counts.truncated += any(attempt.truncated for attempt in attempts)
        counts.mixed += is_mixed(attempts)
        if len(attempts) > 1:
            statuses = Counter(attempt.status for attempt in attempts)
            self._samples[statuses["passed"], statuses["passed"] + statuses["failed"]] += 1
        for attempt in attempts:
            self._add_usage(attempt)
        self._add_assertions(attempts)

    def _add_usage(self, attempt: Attempt) -> None:
        counts = self._counts
        # A stored output took no step, and so no time.
        if attempt.steps and attempt.latency_ms is not None:
            counts.timed += 1
            counts.total_latency_ms += attempt.latency_ms
        if attempt.usage:
            counts.input_tokens += attempt.usage.input_tokens
            counts.output_tokens += attempt.usage.output_tokens
        self._all_costs.add(attempt.cost_usd)
        if attempt.user_cost_usd != 0:
            self._all_costs.add(attempt.user_cost_usd)
            self._user_costs.add(attempt.user_cost_usd)
        for assertion in attempt.assertions:
            for call in assertion.judges:
                self._all_costs.add(call.cost_usd)
                self._judge_costs.add(call.cost_usd)

    def _add_assertions(self, attempts: Sequence[Attempt]) -> None:
        scores: dict[tuple[str, str], list[float]] = {}
        for attempt in attempts:
            for name, assertion in zip(assertion_names(attempt.assertions), attempt.assertions, strict=True):
                key = name, assertion.type
                if key not in self._assertions:
                    self._assertions[key] = _AssertionTotals(AssertionTally(assertion.label, assertion.type, name=name))
                counts = self._assertions[key].counts
                if assertion.passed:
                    counts.passed += 1
                elif assertion.status == "completed":
                    counts.failed += 1
                else:
                    counts.errored += 1
                if assertion.score is not None:
                    counts.graded |= assertion.graded or 0 < assertion.score < 100
                    scores.setdefault(key, []).append(assertion.score)
        for key, each in scores.items():
            self._assertions[key].case_scores.append(sum(each) / len(each))

    def summary(self, planned: int = 0) -> Summary:
        """Cases that were planned but never finished count as errored."""
        counts = self._counts
        total = max(counts.total, planned)
        summary = replace(
            counts,
            total=total,
            errored=total - counts.passed - counts.failed,
            pass_rate_interval=wilson(counts.passed, total),
            total_cost_usd=self._all_costs.total,
            judge_cost_usd=self._judge_costs.total,
            user_cost_usd=self._user_costs.total,
            assertions=[totals.tally() for totals in self._assertions.values()],
            reliability=self._reliability(),
        )
        if total:
            summary.pass_rate = rounded(Fraction(counts.passed, total), 4)
        if counts.scored:
            summary.avg_score = rounded(self._score_sum / counts.scored, 2)
        if counts.answered and summary.total_cost_usd is not None:
            summary.avg_cost_usd = _without_trailing_zeros(round(summary.total_cost_usd / counts.answered, 12))
        if counts.timed:
            summary.avg_latency_ms = rounded(Fraction(counts.total_latency_ms, counts.timed))
        return summary

    def _reliability(self) -> list[Reliability]:
        most_samples = max((graded for _, graded in self._samples), default=0)
        entries = []
        for k in range(1, most_samples + 1):
            cases = 0
            some_pass = Fraction(0)
            all_pass = Fraction(0)
            for (passed, graded), number in self._samples.items():
                if graded >= k:
                    cases += number
                    some_pass += number * pass_at_k(passed, graded, k)
                    all_pass += number * pass_all_k(passed, graded, k)
            entries.append(Reliability(k, float(some_pass / cases), float(all_pass / cases), cases))
        return entries


def is_mixed(attempts: Sequence[Attempt]) -> bool:
    return len(attempts) > 1 and {"passed", "failed"} <= {attempt.status for attempt in attempts}


def _without_trailing_zeros(amount: Decimal) -> Decimal:
    return Decimal(f"{amount.normalize():f}")
