"""What a comparison knows: the first run of each case on both sides, and the fresh samples drawn since."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from promptjury.common.values import mean
from promptjury.gate.metadata import groups_of
from promptjury.gate.outcomes import reduce_outcomes
from promptjury.gate.statistics import SampleCounts
from promptjury.model.attempt import Attempt, Outcome
from promptjury.model.comparison import Confirmation, Draws, Sample, SamplePair
from promptjury.model.grades import AssertionResult
from promptjury.model.results import CaseResult, assertion_names
from promptjury.model.run import Run
from promptjury.model.suite import Sampling
from promptjury.model.transcript import total_cost

WantedPairs = dict[int, int]
"""By a case's position, how many fresh pairs it should have in all."""


@dataclass(slots=True, eq=False)
class CaseEvidence:
    """One case that both sides graded."""

    position: int
    id: str
    first: SamplePair
    """The first run. It may come from the cache, so it only chooses what to sample."""
    fresh: list[SamplePair] = field(default_factory=list)
    same_request: bool = False
    critical: bool = False
    expected_class: str | None = None
    slices: tuple[str, ...] = ()
    first_samples: SampleCounts | None = None
    """The attempts behind `first`, where a side had several."""

    @property
    def went_down(self) -> bool:
        return self.first.base.status == "passed" and self.first.head.status == "failed"

    @property
    def went_up(self) -> bool:
        return self.first.base.status == "failed" and self.first.head.status == "passed"


def is_graded(pair: SamplePair) -> bool:
    return pair.base.status != "errored" and pair.head.status != "errored"


class Evidence:
    """Gathers the cases of one run that can be compared."""

    def __init__(self, run: Run) -> None:
        self.cases: list[CaseEvidence] = []
        self._sampling = run.sampling
        self._rules = run.gate.regression_rules
        self._critical_ids = set(self._rules.critical_ids)

    def is_critical(self, case_id: str) -> bool:
        return self._rules.critical is True or case_id in self._critical_ids

    def add(self, result: CaseResult) -> bool:
        """Returns False, and adds nothing, unless both sides graded the case."""
        base = result.base
        if base is None or base.status is None or "errored" in (base.status, result.status):
            return False
        head_sample = sample_of(result.status, result.attempts, self._sampling)
        base_sample = head_sample if base.same_request else sample_of(base.status, base.attempts, self._sampling)
        labels = result.attempts[0].labels
        slices = [f"{key}={group}" for key in self._rules.slices for group in groups_of(result.metadata, key)]
        case = CaseEvidence(
            position=result.position,
            id=result.id,
            first=SamplePair(base_sample, head_sample),
            fresh=_fresh_pairs(base.confirmation) if base.confirmation else [],
            same_request=base.same_request,
            critical=self.is_critical(result.id),
            expected_class=labels.expected if labels else None,
            slices=tuple(slices),
        )
        if not base.same_request and len(base.attempts) + len(result.attempts) > 2:
            before = Draws.of([attempt.status for attempt in base.attempts])
            after = Draws.of([attempt.status for attempt in result.attempts])
            case.first_samples = SampleCounts(before.passed, before.failed, after.passed, after.failed)
        self.cases.append(case)
        return True


def _fresh_pairs(confirmation: Confirmation) -> list[SamplePair]:
    if confirmation.pairs:
        return list(confirmation.pairs)
    # The first release kept only the counts, which are all that a single case is judged by.
    return list(map(SamplePair, _samples_counted(confirmation.base), _samples_counted(confirmation.head)))


def _samples_counted(draws: Draws) -> list[Sample]:
    return [Sample("passed")] * draws.passed + [Sample("failed")] * draws.failed + [Sample("errored")] * draws.errored


def sample_of(status: Outcome, attempts: Sequence[Attempt], sampling: Sampling) -> Sample:
    """One side's attempts at a case, reduced to what the rules read."""
    outcomes: dict[str, list[Outcome]] = {}
    scores: dict[str, list[float]] = {}
    for attempt in attempts:
        for name, assertion in zip(assertion_names(attempt.assertions), attempt.assertions, strict=True):
            if assertion.weight:
                outcomes.setdefault(name, []).append(_outcome_of(assertion))
            if assertion.score is not None:
                scores.setdefault(name, []).append(assertion.score)

    verdicts = {name: reduce_outcomes(each, sampling) for name, each in outcomes.items()}
    costs = [attempt.cost_usd for attempt in attempts if attempt.latency_ms is not None]
    cost = total_cost(costs) if costs else None
    return Sample(
        status=status,
        passed={name: verdict == "passed" for name, verdict in verdicts.items() if verdict != "errored"},
        scores={name: sum(each) / len(each) for name, each in scores.items()},
        cost_usd=None if cost is None else float(cost) / len(costs),
        latency_ms=mean(attempt.latency_ms for attempt in attempts),
    )


def _outcome_of(assertion: AssertionResult) -> Outcome:
    if assertion.status != "completed":
        return "errored"
    return "passed" if assertion.passed else "failed"
