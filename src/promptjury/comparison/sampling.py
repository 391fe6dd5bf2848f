"""What to sample next: a pure function of the evidence so far. The runner only carries out the draws."""

from collections.abc import Iterable, Sequence

from promptjury.gate.assessment import CASES_ALPHA, FIXES_ALPHA, MANY_FLIPS, Assessor
from promptjury.gate.evidence import WantedPairs
from promptjury.gate.flips import FIRST_PAIRS, Flip, next_pairs, settle
from promptjury.gate.trends import TrendResult, TrendTest
from promptjury.model.gate import RegressionRules
from promptjury.model.run import Run

FIRST_RUN_CALLS = 2
"""One plain run for each side. A `max_calls` of this asks for no fresh samples."""
DEFAULT_MAX_CALLS = 12
SMALLEST_BUDGET_CASES = 20
"""By default a smaller suite may make as many calls as one of this size, as a case needs the same samples in any."""

_NAMED_AMONG_MANY = 10
_PAIRS_TO_NAME = 7
_PAIRS_IN_A_SHARD = 8


def share_false_alarms(runs: Iterable[Run]) -> None:
    """Tell each comparison how many of them could fail this pull request."""
    comparisons = [run.comparison for run in runs if run.comparison]
    could_fail = sum(comparison.gating and not comparison.identical for comparison in comparisons)
    for comparison in comparisons:
        comparison.runs_compared = max(could_fail, 1)


def most_fresh_pairs(rules: RegressionRules, cases: int) -> int:
    """What `max_calls` leaves after the first run of both sides. Cached replies count, so a rerun decides alike."""
    if rules.max_calls is None:
        return (DEFAULT_MAX_CALLS - FIRST_RUN_CALLS) * max(cases, SMALLEST_BUDGET_CASES) // 2
    return int((rules.max_calls - FIRST_RUN_CALLS) * cases / 2)


def next_draws(assessor: Assessor, most_pairs: int, shards: int = 1) -> WantedPairs:
    """One batch, to be drawn at the same time. It is empty when sampling is over."""
    wanted = _wanted_by_shard(assessor, shards) if shards > 1 else _wanted(assessor)
    drawn = {case.position: len(case.fresh) for case in assessor.cases if case.fresh}
    left = most_pairs - sum(drawn.values())
    batch: WantedPairs = {}
    for draws in wanted:
        for position, pairs in draws.items():
            planned = batch.get(position, drawn.get(position, 0))
            more = min(pairs - planned, left)
            if more > 0:
                batch[position] = planned + more
                left -= more
    return batch


def _wanted(assessor: Assessor) -> list[WantedPairs]:
    """Most urgent first. Calls go to what could change the verdict, and only then to naming cases."""
    found = assessor.assess()
    if not found.failed:
        to_decide = _cheap_before_dear([next_pairs(found.pending), found.probes], found.trends.values())
        if to_decide:
            return to_decide
    return [next_pairs(_worth_naming(found.down))]


def _cheap_before_dear(for_flips: list[WantedPairs], trends: Iterable[TrendResult]) -> list[WantedPairs]:
    """A round over every case waits until the changed cases have said all that they can."""
    cheap = [draws for draws in for_flips if draws]
    dear = []
    for trend in trends:
        if trend.state == "open" and trend.ran_every_case:
            dear.append(trend.wanted)
        elif trend.state == "open":
            cheap.append(trend.wanted)
    return cheap or dear


def _worth_naming(down: Sequence[Flip]) -> list[Flip]:
    """Where many cases broke, confirming every one would cost more than it tells."""
    if len(down) <= _NAMED_AMONG_MANY:
        return list(down)
    if len(down) > MANY_FLIPS:
        down = sorted(down, key=lambda flip: not flip.case.critical)[:_NAMED_AMONG_MANY]
    return [flip for flip in down if flip.pairs < _PAIRS_TO_NAME or flip.size == 1]


def _wanted_by_shard(assessor: Assessor, shards: int) -> list[WantedPairs]:
    """A shard does not know what the others found, so it draws what the merge may need whatever that is."""
    strictness = assessor.runs_compared * shards
    flips = settle(assessor.down, CASES_ALPHA / strictness) + settle(assessor.up, FIXES_ALPHA / shards)
    # Other shards' flips raise the bar for these, so a case that is confirmed here is given some pairs to spare.
    spare = {
        flip.case.position: min(len(flip.case.fresh) + FIRST_PAIRS, _PAIRS_IN_A_SHARD)
        for flip in flips
        if flip.state == "confirmed" and len(flip.case.fresh) < _PAIRS_IN_A_SHARD
    }
    trends = [
        TrendTest(concern.trend, assessor.alpha_of(concern) / shards, lambda _: True, shards=shards).run()
        for concern in assessor.concerns
        if concern.is_suspect_in_shard()
    ]
    return _cheap_before_dear([next_pairs(flips), spare], trends)
