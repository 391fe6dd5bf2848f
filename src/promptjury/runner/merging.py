"""Putting stored runs together with no call: shards into one run, or two runs side by side."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

from msgspec.structs import replace

from promptjury.common.problems import Problem
from promptjury.common.values import some_of
from promptjury.comparison.baselines import stored_counterpart
from promptjury.comparison.loosening import loosened_gate
from promptjury.gate.regression import first_change
from promptjury.gate.verdict import decide
from promptjury.model.comparison import Comparison
from promptjury.model.results import BaseResult, CaseResult
from promptjury.model.run import Calls, Run
from promptjury.model.summary import Summary


def group_shards(runs: Iterable[Run]) -> list[list[Run]]:
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.suite, run.model), []).append(run)
    return list(groups.values())


def joined(shards: Sequence[Run]) -> Run:
    """The header of the whole run. A missing, repeated or mismatched shard could hide a failure, so each is refused."""
    first = shards[0]
    name = f"{first.suite} ({first.model})"
    parts = [shard.shard for shard in shards if shard.shard]
    if len(parts) < len(shards):
        raise Problem(f"one report of {name} is not a shard", "Merge the reports of `run --shard I/N`, and no others.")
    settings = {(shard.suite_digest, shard.commit, shard.outputs_omitted) for shard in shards}
    if len(settings) > 1 or len({part.count for part in parts}) > 1:
        raise Problem(
            f"the shards of {name} do not match", "Run them all from one commit, with the same N, baseline and options."
        )
    times = Counter(part.index for part in parts)
    for state, wrong in (
        ("repeated", [n for n in times if times[n] > 1]),
        ("missing", [n for n in range(1, parts[0].count + 1) if not times[n]]),
    ):
        if wrong:
            raise Problem(
                f"shard {some_of([f'{n}/{parts[0].count}' for n in wrong])} of {name} is {state}",
                "Give each shard's results.json once.",
            )
    spent = [shard.calls.spent_usd for shard in shards]
    counts = {kind: sum(getattr(shard.calls, kind) for shard in shards) for kind in ("live", "cached", "replayed")}
    comparisons = [shard.comparison for shard in shards if shard.comparison]
    return replace(
        first,
        shard=None,
        started_at=min(shard.started_at for shard in shards),
        stopped=next((shard.stopped for shard in shards if shard.stopped), None),
        summary=Summary(total=sum(shard.summary.total for shard in shards)),
        calls=Calls(**counts, spent_usd=None if None in spent else sum(filter(None, spent), Decimal(0))),
        comparison=first.comparison
        and replace(
            first.comparison,
            redrawn=any(each.redrawn for each in comparisons),
            screen_only=any(each.screen_only for each in comparisons),
        ),
        thumbnails={digest: image for shard in shards for digest, image in shard.thumbnails.items()},
    )


def compared(label: str, before: Sequence[Run], after: Sequence[Run]) -> list[Run]:
    """Each later run, with its earlier counterpart as its baseline. The regression test is the only gate."""
    runs = []
    for run in after:
        models = [other.model for other in after if other.suite == run.suite]
        lone = before[0] if len(before) == len(after) == 1 else None
        if old := stored_counterpart(before, run.suite, run.model, models) or lone:
            by_content = {result.digest: result for result in old.results}
            by_id = {(result.id, result.digest): result for result in old.results}
            results = [
                _beside(result, by_id.get((result.id, result.digest)) or by_content.get(result.digest))
                for result in run.results
            ]
            comparison = Comparison(
                baseline=label,
                model=old.model,
                gating=True,
                screen_only=True,
                loosened=list(loosened_gate(old.gate, run.gate)),
            )
            gate = replace(run.gate, passing_threshold=None, policy=None, regression="fail")
            runs.append(decide(replace(run, results=results, comparison=comparison, gate=gate, shard=None))[0])
    if not runs:
        raise Problem("these runs have no suite in common", "Compare two runs of the same suite.")
    return runs


def _beside(result: CaseResult, old: CaseResult | None) -> CaseResult:
    if old is None:
        base = BaseResult(skipped="the earlier run has no case with the same content")
    elif old.grading != result.grading:
        base = BaseResult(skipped="the assertions differ; `run --baseline` regrades the earlier outputs")
    else:
        base = BaseResult(status=old.status, score=old.score, attempts=old.attempts)
    return replace(result, base=base, change=first_change(result.status, base))
