"""What happens to a metric's grade on its way to becoming the assertion's result."""

from collections.abc import Sequence
from dataclasses import replace

from promptjury.grading.context import Context
from promptjury.grading.errors import GradingError
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.metrics.group import MemberResult

_SCORE_TOLERANCE = 0.01
"""Floating point can put a plugin's score this far outside 0 to 100."""


def checked(grade: object) -> Grade:
    """A plugin may give NumPy's booleans and numbers, or no Grade at all."""
    if not isinstance(grade, Grade):
        raise GradingError(f"the metric returned a {type(grade).__name__}, and must return a Grade")
    score = None if grade.score is None else float(grade.score)
    if score is not None:
        if not -_SCORE_TOLERANCE <= score <= 100 + _SCORE_TOLERANCE:
            raise GradingError(f"the metric gave the score {score:g}, which is not from 0 to 100")
        score = min(max(score, 0.0), 100.0)
    return Grade(bool(grade.passed), str(grade.reason), score, grade.leaves, grade.calls)


def negated(grade: Grade) -> Grade:
    score = None if grade.score is None else 100 - grade.score
    return replace(grade, passed=not grade.passed, reason=f"negated: {grade.reason}", score=score)


def require_whole_replies(metric: Metric, context: Context) -> None:
    """For a pass which says that something is absent, where a reply was cut off. Raises if the metric read that one."""
    if context.truncated:
        raise GradingError("the reply was cut off at the token limit, so it cannot show that something is absent")
    if metric.reads_transcript:
        raise GradingError(
            "an earlier reply was cut off at the token limit, so the transcript cannot show that something is absent"
        )


def worst_turn(turns: Sequence[MemberResult]) -> MemberResult:
    """The result of `turn: all`: a failure if there is one, or else an error, or else the lowest pass."""
    results = [turn.result for turn in turns]
    worst = min(turns, key=_rank)
    worst.result.judges = tuple(call for result in results for call in result.judges)
    worst.result.duration_ms = round(sum(result.duration_ms for result in results), 3)
    if worst.result.passed and len(turns) > 1:
        worst.result.reason = f"all {len(turns)} turns passed; in turn {worst.result.turn}, {worst.result.reason}"
        worst.result.turn = None
    return worst


def _rank(turn: MemberResult) -> tuple[bool, bool, float]:
    result = turn.result
    return result.passed, result.status != "completed", result.score or 0.0
