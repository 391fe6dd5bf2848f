"""What a suite's past runs add up to: its prompt versions, and the cases that keep flipping."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from statistics import fmean

from promptjury.model.figures import rounded
from promptjury.model.history import Flipper, History, PastRun, PastVersion
from promptjury.model.run import Run
from promptjury.model.transcript import total_cost
from promptjury.storage.outcomes import CaseKey

_RUNS_FOR_FLIPS = 20
_FLIPPERS_KEPT = 15
_COST_PLACES = 12


@dataclass
class GradedRun:
    run: Run
    outcomes: dict[CaseKey, bool]


@dataclass
class _Version:
    members: list[GradedRun] = field(default_factory=list)

    @property
    def runs(self) -> list[Run]:
        return [member.run for member in self.members]

    @cached_property
    def pass_rates(self) -> dict[CaseKey, float]:
        """For each case, the share of the runs that graded it in which it passed."""
        graded: Counter[CaseKey] = Counter()
        passed: Counter[CaseKey] = Counter()
        for member in self.members:
            graded.update(member.outcomes.keys())
            passed.update(key for key, outcome in member.outcomes.items() if outcome)
        return {key: passed[key] / times for key, times in graded.items()}

    def pass_rate_over(self, cases: Collection[CaseKey]) -> float:
        return fmean(self.pass_rates[key] for key in cases)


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
        if common_cases and common_cases <= version.pass_rates.keys():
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
    versions = []
    latest_of_model: dict[str, _Version] = {}
    for each in graded_runs:
        version = latest_of_model.get(each.run.model)
        if version is None or _prompt_digest(version.members[-1].run) != _prompt_digest(each.run):
            version = _Version()
            versions.append(version)
            latest_of_model[each.run.model] = version
        version.members.append(each)
    return versions


def _compare(record: PastVersion, previous: _Version, version: _Version) -> None:
    cases = previous.pass_rates.keys() & version.pass_rates.keys()
    if cases:
        difference = version.pass_rate_over(cases) - previous.pass_rate_over(cases)
        record.change = rounded(100 * difference)
        record.compared_cases = len(cases)


def _common_cases(versions: list[_Version]) -> set[CaseKey]:
    """The cases that the recent versions all graded. A version that would leave under half of them is passed over."""
    common: set[CaseKey] = set()
    least = 0.0
    for version in reversed(versions):
        if not common:
            common = set(version.pass_rates)
            least = len(common) / 2
        shared = common & version.pass_rates.keys()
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


def _flippers_of_model(model: str, runs: list[dict[CaseKey, bool]]) -> list[Flipper]:
    flips: Counter[CaseKey] = Counter()
    for earlier, later in pairwise(runs):
        flips.update(key for key, passed in later.items() if earlier.get(key, passed) != passed)
    most_first = sorted(flips, key=lambda key: (-flips[key], key))
    flippers = []
    for key in most_first[:_FLIPPERS_KEPT]:
        graded = sum(key in outcomes for outcomes in runs)
        flippers.append(Flipper(id=key[0], flips=flips[key], runs=graded, model=model))
    return flippers
