"""`group`: several assertions that count as one."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from promptjury.common.values import clip
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.fields import Members, ScoreBound, Verbatim
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric
from promptjury.model.grades import AssertionResult

_FAILURES_IN_REASON = 3


class MemberResult(NamedTuple):
    result: AssertionResult
    bad_answer: bool
    """It failed because the output could not be compared at all, which `negate` must not turn into a pass."""


def weighted_score(results: Sequence[AssertionResult]) -> float | None:
    """The weighted mean of the scores that there are. It is None where they have no weight."""
    total = 0.0
    weight = 0.0
    for result in results:
        if result.score is not None:
            total += result.score * result.weight
            weight += result.weight
    return min(total / weight, 100.0) if weight else None


@metric("group", quick=True)
class Group(Metric):
    """All of its assertions pass, or their weighted mean score meets a threshold."""

    assertions: Members = Field(min_length=1, description="The assertions in the group.")
    threshold: Verbatim[ScoreBound | None] = Field(
        None, description="The lowest weighted mean score that passes. Without it, every assertion must pass."
    )

    @model_validator(mode="after")
    def _check_can_decide(self) -> Self:
        if self.weight and all(member.get("weight") == 0 for member in self.assertions):
            raise ValueError("every assertion in this group has a weight of 0, so it cannot fail. Give one a weight.")
        return self

    @property
    def lowest_passing_score(self) -> float | None:
        return self.threshold

    @property
    def reads_transcript(self) -> bool:
        return True

    def grade(self, context: Context) -> Grade:
        raise Unavailable("a group is graded through its assertions; pass it to `evaluate`")

    def combine(self, results: Sequence[MemberResult]) -> Grade:
        for member, bad_answer in results:
            if self.negate and bad_answer and member.weight:
                raise BadAnswer(f"{member.label}: {member.reason}")
        members = [member for member, _ in results if member.weight]
        failed = [member for member in members if member.status == "completed" and not member.passed]
        ungraded = [member for member in members if member.status != "completed"]
        already_lost = self.threshold is None and failed
        if ungraded and not already_lost:
            error = GradingError if ungraded[0].status == "errored" else Unavailable
            raise error(f"{ungraded[0].label}: {ungraded[0].reason}")

        passed = sum(member.passed for member in members)
        findings = [f"{passed} of {len(members)} assertions passed"]
        findings += [f"{member.label}: {clip(member.reason, 200)}" for member in failed[:_FAILURES_IN_REASON]]
        score = weighted_score(members)
        if self.threshold is None or score is None:
            return Grade(not failed, "; ".join(findings), score)
        findings[0] += f", and their score is {round(score, 2):g} against a threshold of {self.threshold:g}"
        return Grade(round(score, 9) >= self.threshold, "; ".join(findings), score)
