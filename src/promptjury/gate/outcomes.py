"""From assertions to an attempt's outcome, and from attempts to a case's."""

from collections.abc import Iterable, Sequence

from promptjury.gate.statistics import exact
from promptjury.model.attempt import Attempt, Outcome
from promptjury.model.grades import AssertionResult
from promptjury.model.suite import Sampling


def attempt_outcome(assertions: Sequence[AssertionResult]) -> Outcome:
    unmet = {assertion.status for assertion in assertions if not assertion.passed}
    return "failed" if "completed" in unmet else "errored" if unmet else "passed"


def case_outcome(attempts: Sequence[Attempt], sampling: Sampling) -> Outcome:
    """Errored where the errored attempts could have changed it."""
    statuses = [attempt.status for attempt in attempts]
    if _enough(statuses.count("passed"), len(statuses), sampling):
        return "passed"
    return "errored" if _enough(len(statuses) - statuses.count("failed"), len(statuses), sampling) else "failed"


def _enough(passed: int, total: int, sampling: Sampling) -> bool:
    match sampling.reducer:
        case "all":
            return passed == total
        case "any":
            return passed > 0
        case "majority":
            return 2 * passed > total
        case "minimum_pass_rate":
            return passed >= exact(sampling.minimum_pass_rate or 0) * total


def mean(scores: Iterable[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return sum(known) / len(known) if known else None
