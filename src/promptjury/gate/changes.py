"""The figures of a comparison. They come from the first run alone, as fresh samples are chosen by their outcome."""

from collections.abc import Sequence

from promptjury.gate.assessment import Assessor
from promptjury.gate.concerns import Concern, Part, Score
from promptjury.gate.statistics import rate_difference, score_difference
from promptjury.model.comparison import Difference, PartChange, ScoreChange
from promptjury.model.figures import rounded


def net_change(assessor: Assessor) -> Difference:
    cases = assessor.cases
    if all(case.same_request for case in cases):
        return Difference(0.0, (0.0, 0.0), len(cases))
    return rate_difference(len(assessor.up), len(assessor.down), len(cases))


def score_changes(scores: Sequence[Score], worse: Sequence[Concern]) -> list[ScoreChange]:
    changes = []
    for score in scores:
        before, after = zip(*score.first_scores, strict=True)
        change = ScoreChange(
            name=score.name,
            graded=score.is_graded,
            before=rounded(sum(before) / len(before)),
            after=rounded(sum(after) / len(after)),
            change=_score_change(score, [new - old for old, new in score.first_scores]),
            worse=score in worse,
        )
        changes.append(change)
    return changes


def _score_change(score: Score, changes: list[float]) -> Difference:
    if score.is_graded or all(case.same_request for case in score.trend.cases):
        return score_difference(changes)
    return rate_difference(changes.count(100), changes.count(-100), len(changes))


def part_changes(parts: Sequence[Part], worse: Sequence[Concern]) -> list[PartChange]:
    """Worst first."""
    shown = [part for part in parts if part.kind == "slice" or part.trend.first.by_case]
    changes = [_part_change(part, worse=part in worse) for part in shown]
    return sorted(changes, key=lambda change: (not change.worse, change.fixed - change.broken))


def _part_change(part: Part, *, worse: bool) -> PartChange:
    trend = part.trend
    broken = sum(loss > 0 for loss in trend.first.by_case.values())
    fixed = len(trend.first.by_case) - broken
    passed_before = sum(bool(trend.measure(case.first.base)) for case in trend.cases)
    return PartChange(
        kind=part.kind,
        name=part.name,
        passed_before=passed_before,
        passed_after=passed_before - broken + fixed,
        broken=broken,
        fixed=fixed,
        change=rate_difference(fixed, broken, len(trend.cases)),
        worse=worse,
    )
