"""Which of a suite's prompts or models is ahead, and whether that is more than noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from promptjury.common.values import count
from promptjury.gate.statistics import chance_of_loss, rate_difference, score_difference
from promptjury.model import figures
from promptjury.model.run import Run
from promptjury.model.standings import Standing, Standings

Measure = Literal["pass_rate", "score"]
_SIGNIFICANCE = 0.05


@dataclass
class _Entrant:
    run: Run
    values: list[float]
    """From 0 to 100, for each case that every run graded."""

    @property
    def mean(self) -> float:
        return sum(self.values) / len(self.values)


def standings(runs: Sequence[Run]) -> list[Standings]:
    """One for each suite that was run with several prompts or models."""
    by_suite: dict[str, list[Run]] = {}
    for run in runs:
        if not run.shard:
            suite = run.suite.removesuffix(f"[{run.label}]") if run.label else run.suite
            by_suite.setdefault(suite, []).append(run)
    tables = (_standings(suite, rivals) for suite, rivals in by_suite.items() if len(rivals) > 1)
    return [table for table in tables if table]


def _standings(suite: str, runs: Sequence[Run]) -> Standings | None:
    is_graded = any(tally.graded for run in runs for tally in run.summary.assertions)
    measure: Measure = "score" if is_graded else "pass_rate"
    values = [_values_by_case(run, measure) for run in runs]
    # A run that graded nothing, as in an outage, would leave the others with no case in common.
    graded = [(run, by_case) for run, by_case in zip(runs, values, strict=True) if by_case]
    if len(graded) < 2:
        return None
    shared = [case for case in graded[0][1] if all(case in by_case for _, by_case in graded)]
    if not shared:
        return None

    entrants = [_Entrant(run, [by_case[case] for case in shared]) for run, by_case in graded]
    entrants.sort(key=lambda entrant: -entrant.mean)
    # The leader was picked for being ahead, so any run could have been set against any other, either way round.
    alpha = _SIGNIFICANCE / (len(entrants) * (len(entrants) - 1))
    entries = [_standing(entrant, entrants[0], measure, alpha) for entrant in entrants]
    conclusion = _conclusion(entries, measure, len(shared))
    return Standings(suite=suite, measure=measure, cases=len(shared), entries=entries, conclusion=conclusion)


def _values_by_case(run: Run, measure: Measure) -> dict[str, float]:
    values = {}
    for result in run.results:
        if result.status == "errored":
            continue
        if measure == "pass_rate":
            values[result.id] = 100.0 if result.status == "passed" else 0.0
        elif result.score is not None:
            values[result.id] = result.score
    return values


def _standing(entrant: _Entrant, leader: _Entrant, measure: Measure, alpha: float) -> Standing:
    run = entrant.run
    standing = Standing(run_id=run.id, label=run.label, model=run.model, value=figures.rounded(entrant.mean))
    if entrant is leader:
        return standing
    changes = [own - leading for own, leading in zip(entrant.values, leader.values, strict=True)]
    if measure == "score":
        standing.behind = score_difference(changes)
    else:
        standing.behind = rate_difference(changes.count(100), changes.count(-100), len(changes))
    standing.significant = chance_of_loss([-change for change in changes]) <= alpha
    return standing


def _conclusion(entries: Sequence[Standing], measure: Measure, cases: int) -> str:
    leader, runner_up, *_ = entries
    assert runner_up.behind
    first = _name(leader, entries)
    second = _name(runner_up, entries)
    basis = f"{'mean score' if measure == 'score' else 'pass rate'} over {count(cases, 'case')}"
    if not runner_up.behind.points:
        return f"{first} and {second} are level on {basis}."
    lead = f"{first} is ahead of {second} by {-runner_up.behind.points:g} points of {basis}"
    if runner_up.significant:
        return f"{lead}, which is more than noise."
    return f"{lead}, but that could be noise."


def _name(entry: Standing, entries: Sequence[Standing]) -> str:
    if entry.label is None:
        return entry.model
    has_several_models = len({other.model for other in entries}) > 1
    return f"{entry.label} on {entry.model}" if has_several_models else entry.label
