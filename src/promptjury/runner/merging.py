"""Putting stored runs together with no call: shards into one run, or two runs side by side."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from promptjury.common.problems import Problem
from promptjury.common.values import some_of
from promptjury.comparison.gate_changes import loosened_gate
from promptjury.comparison.sampling import share_false_alarms
from promptjury.comparison.stored import stored_counterpart
from promptjury.gate.regression import first_change
from promptjury.gate.verdict import decide
from promptjury.model.comparison import Comparison
from promptjury.model.results import BaseResult, CaseResult
from promptjury.model.run import Calls, Run, Shard
from promptjury.model.summary import Summary
from promptjury.model.transcript import total_cost


def group_shards(runs: Iterable[Run]) -> list[list[Run]]:
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.suite, run.model), []).append(run)
    return list(groups.values())


def joined(shards: Sequence[Run]) -> Run:
    """The header of the whole run."""
    _check_shards(shards)
    first = shards[0]
    calls = Calls(
        live=sum(shard.calls.live for shard in shards),
        cached=sum(shard.calls.cached for shard in shards),
        replayed=sum(shard.calls.replayed for shard in shards),
        spent_usd=total_cost(shard.calls.spent_usd for shard in shards),
    )
    comparison = first.comparison
    if comparison:
        screen_only = any(shard.comparison.screen_only for shard in shards if shard.comparison)
        comparison = replace(comparison, screen_only=screen_only)
    return replace(
        first,
        shard=None,
        started_at=min(shard.started_at for shard in shards),
        stopped=next((shard.stopped for shard in shards if shard.stopped), None),
        summary=Summary(total=sum(shard.summary.total for shard in shards)),
        calls=calls,
        comparison=comparison,
        thumbnails={digest: image for shard in shards for digest, image in shard.thumbnails.items()},
    )


def _check_shards(shards: Sequence[Run]) -> None:
    """A missing, repeated or mismatched shard could hide a failure, so each is refused."""
    name = f"{shards[0].suite} ({shards[0].model})"
    parts = [shard.shard for shard in shards if shard.shard]
    if len(parts) < len(shards):
        raise Problem(f"one report of {name} is not a shard", "Merge the reports of `run --shard I/N`, and no others.")

    settings = {(shard.suite_digest, shard.commit, shard.outputs_omitted) for shard in shards}
    if len(settings) > 1 or len({part.count for part in parts}) > 1:
        hint = "Run them all from one commit, with the same N, baseline and options."
        raise Problem(f"the shards of {name} do not match", hint)

    given = Counter(parts)
    expected = [Shard(index, parts[0].count) for index in range(1, parts[0].count + 1)]
    hint = "Give each shard's results.json once."
    if repeated := [part for part in expected if given[part] > 1]:
        raise Problem(f"shard {_listed(repeated)} of {name} is repeated", hint)
    if missing := [part for part in expected if not given[part]]:
        raise Problem(f"shard {_listed(missing)} of {name} is missing", hint)


def _listed(shards: Iterable[Shard]) -> str:
    return some_of([f"{shard.index}/{shard.count}" for shard in shards])


def compared(
    label: str, before: Sequence[Run], after: Sequence[Run], judge_pairs: Callable[[Run], Run] | None = None
) -> list[Run]:
    """Each later run, with its earlier counterpart as its baseline. The comparison is the only gate.

    `judge_pairs` adds a judge's preferences to a run before it is decided.
    """
    runs = []
    for run in after:
        models = [other.model for other in after if other.suite == run.suite]
        earlier = stored_counterpart(before, run.suite, run.model, models)
        if earlier is None and len(before) == len(after) == 1:
            earlier = before[0]
        if earlier:
            runs.append(_against(run, earlier, label))
    if not runs:
        raise Problem("these runs have no suite in common", "Compare two runs of the same suite.")
    share_false_alarms(runs)
    if judge_pairs:
        runs = [judge_pairs(run) for run in runs]
    return [_decided(run) for run in runs]


def _against(run: Run, earlier: Run, label: str) -> Run:
    earlier_results = list(earlier.results)
    by_id = {result.id: result for result in earlier_results}
    by_content = {result.digest: result for result in earlier_results}
    results = []
    for result in run.results:
        old = by_id.get(result.id)
        if old is None or old.digest != result.digest:
            old = by_content.get(result.digest, old)
        base = _base_result(result, old)
        results.append(replace(result, base=base, change=first_change(result.status, base), preference=None))

    loosened = loosened_gate(earlier.gate, run.gate, every_case=not run.filtered)
    comparison = Comparison(baseline=label, model=earlier.model, gating=True, screen_only=True, loosened=loosened)
    gate = replace(run.gate, passing_threshold=None, policy=None, regression="fail")
    calibration = run.calibration and replace(run.calibration, minimum=None)
    return replace(run, results=results, comparison=comparison, gate=gate, calibration=calibration, shard=None)


def _base_result(result: CaseResult, old: CaseResult | None) -> BaseResult:
    if old is None or old.digest != result.digest:
        has_passed = old is not None and old.status == "passed"
        return BaseResult(skipped="the earlier run has no case with the same content", edited=has_passed)
    if old.grading != result.grading:
        reason = "the assertions differ; `run --baseline` regrades the earlier outputs"
        return BaseResult(skipped=reason, edited=old.status == "passed", attempts=old.attempts)
    return BaseResult(status=old.status, score=old.score, attempts=old.attempts)


def _decided(run: Run) -> Run:
    run, changes = decide(run)
    for result in run.results:
        result.change = changes.get(result.position, result.change)
    return run
