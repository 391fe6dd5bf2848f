"""What a suite's past runs add up to: its prompt versions, and the cases that keep flipping."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from promptjury.model.figures import rounded
from promptjury.model.history import Flipper, History, PastRun, PastVersion
from promptjury.model.run import Run
from promptjury.model.transcript import total_cost
from promptjury.storage.outcomes import CaseKey, Outcomes, case_id

_RUNS_FOR_FLIPS = 20
_FLIPPERS_KEPT = 15
_COST_PLACES = 12


class GradedRun(NamedTuple):
    run: Run
    outcomes: Outcomes


class _Version:
    """One model's runs in a row with the same prompt."""

    def __init__(self, members: list[GradedRun]) -> None:
        self.runs = [member.run for member in members]
        self._outcomes = [member.outcomes for member in members]
        passed: frozenset[CaseKey] = frozenset().union(*(each.passed for each in self._outcomes))
        failed: frozenset[CaseKey] = frozenset().union(*(each.failed for each in self._outcomes))
        self.cases = passed | failed
        self._failed = failed
        self._sometimes_passed = passed & failed

    def pass_rate_over(self, cases: frozenset[CaseKey]) -> float:
        """Each case counts once, with the share of its graded runs in which it passed."""
        passes = float(len(cases) - len(cases & self._failed))
        for key in sorted(cases & self._sometimes_passed):
            passes += _times_passed(key, self._outcomes) / _times_graded(key, self._outcomes)
        return passes / len(cases)


def _times_passed(key: CaseKey, runs: list[Outcomes]) -> int:
    return sum(key in outcomes.passed for outcomes in runs)


def _times_graded(key: CaseKey, runs: list[Outcomes]) -> int:
    return sum(key in outcomes.passed or key in outcomes.failed for outcomes in runs)


def summarize(suite: str, graded_runs: list[GradedRun]) -> History:
    """The runs are given oldest first."""
    versions = _group_into_versions(graded_runs)
    common_cases = _common_cases(versions)
    records = []
    previous_of_model: dict[str, _Version] = {}
    for version in versions:
        record = _past_version(version.runs)
        previous = previous_of_model.get(record.model)
        if previous:
            _compare(record, previous, version)
        if common_cases and common_cases <= version.cases:
            record.common_pass_rate = version.pass_rate_over(common_cases)
        previous_of_model[record.model] = version
        records.append(record)
    return History(
        suite=suite,
        runs=[_past_run(each.run) for each in graded_runs],
        flippers=_flippers(graded_runs),
        versions=records,
        common_cases=len(common_cases),
    )


def _prompt_digest(run: Run) -> str:
    if run.prompt_digest:
        return run.prompt_digest
    # Runs from the first release have no digest of the prompt alone, and only a draft changes under its name.
    return run.suite_digest if run.prompt_version == "draft" else run.prompt_version


def _group_into_versions(graded_runs: list[GradedRun]) -> list[_Version]:
    groups = []
    latest_of_model: dict[str, list[GradedRun]] = {}
    for each in graded_runs:
        group = latest_of_model.get(each.run.model)
        if group is None or _prompt_digest(group[-1].run) != _prompt_digest(each.run):
            group = []
            groups.append(group)
            latest_of_model[each.run.model] = group
        group.append(each)
    return [_Version(group) for group in groups]


def _compare(record: PastVersion, previous: _Version, version: _Version) -> None:
    cases = previous.cases & version.cases
    if cases:
        difference = version.pass_rate_over(cases) - previous.pass_rate_over(cases)
        record.change = rounded(100 * difference)
        record.compared_cases = len(cases)


def _common_cases(versions: list[_Version]) -> frozenset[CaseKey]:
    """The cases that the recent versions all graded. A version that would leave under half of them is passed over."""
    common: frozenset[CaseKey] = frozenset()
    least = 0.0
    for version in reversed(versions):
        if not common:
            common = version.cases
            least = len(common) / 2
        shared = common & version.cases
        if len(shared) >= least:
            common = shared
    return common


def _cost_for_each(runs: Sequence[Run], cases: int) -> Decimal | None:
    cost = total_cost(run.summary.total_cost_usd for run in runs)
    if cost is None or not cases:
        return None
    return round(cost / cases, _COST_PLACES)


def _scores(runs: Sequence[Run]) -> dict[str, float]:
    means = defaultdict(list)
    for run in runs:
        for tally in run.summary.assertions:
            if tally.mean_score is not None:
                means[tally.name or tally.label].append(tally.mean_score)
    return {name: rounded(fmean(values)) for name, values in means.items()}


def _past_run(run: Run) -> PastRun:
    summary = run.summary
    return PastRun(
        id=run.id,
        model=run.model,
        prompt_version=run.prompt_version,
        prompt_digest=_prompt_digest(run),
        commit=run.commit,
        started_at=run.started_at,
        status=run.status,
        total=summary.total,
        passed=summary.passed,
        errored=summary.errored,
        pass_rate=summary.pass_rate,
        pass_rate_interval=summary.pass_rate_interval,
        avg_score=summary.avg_score,
        avg_cost_usd=summary.avg_cost_usd,
        cost_per_pass_usd=_cost_for_each([run], summary.passed),
        avg_latency_ms=summary.avg_latency_ms,
        scores=_scores([run]),
    )


def _past_version(runs: list[Run]) -> PastVersion:
    summaries = [run.summary for run in runs]
    passed = sum(summary.passed for summary in summaries)
    answered = sum(summary.answered for summary in summaries)
    timed = sum(summary.timed for summary in summaries)
    latency = sum(summary.total_latency_ms for summary in summaries)
    return PastVersion(
        name=runs[-1].prompt_version,
        prompt_digest=_prompt_digest(runs[0]),
        model=runs[0].model,
        started_at=runs[0].started_at,
        runs=len(runs),
        passed=passed,
        graded=passed + sum(summary.failed for summary in summaries),
        errored=sum(summary.errored for summary in summaries),
        avg_cost_usd=_cost_for_each(runs, answered),
        cost_per_pass_usd=_cost_for_each(runs, passed),
        avg_latency_ms=rounded(latency / timed) if timed else None,
        scores=_scores(runs),
    )


def _flippers(graded_runs: list[GradedRun]) -> list[Flipper]:
    """Each model is taken on its own, because two models that disagree make no flip."""
    outcomes_of_model = defaultdict(list)
    for each in graded_runs:
        outcomes_of_model[each.run.model].append(each.outcomes)
    found = []
    for model, outcomes in outcomes_of_model.items():
        found += _flippers_of_model(model, outcomes[-_RUNS_FOR_FLIPS:])
    return found


def _flippers_of_model(model: str, runs: list[Outcomes]) -> list[Flipper]:
    flips: Counter[CaseKey] = Counter()
    for earlier, later in pairwise(runs):
        flips.update(earlier.passed & later.failed)
        flips.update(earlier.failed & later.passed)
    most_first = sorted(flips, key=lambda key: (-flips[key], key))
    return [Flipper(case_id(key), flips[key], _times_graded(key, runs), model) for key in most_first[:_FLIPPERS_KEPT]]
