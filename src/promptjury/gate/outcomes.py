"""From the outcomes of a case's attempts to the outcome of the case."""

from collections.abc import Sequence

from promptjury.gate.statistics import exact
from promptjury.model.attempt import Attempt, Outcome
from promptjury.model.suite import Sampling


def case_outcome(attempts: Sequence[Attempt], sampling: Sampling) -> Outcome:
    return reduce_outcomes([attempt.status for attempt in attempts], sampling)


def reduce_outcomes(outcomes: Sequence[Outcome], sampling: Sampling) -> Outcome:
    """The result is `errored` where the errored samples could have changed it."""
    passed = outcomes.count("passed")
    if _is_enough(passed, len(outcomes), sampling):
        return "passed"
    if _is_enough(passed + outcomes.count("errored"), len(outcomes), sampling):
        return "errored"
    return "failed"


def _is_enough(passed: int, total: int, sampling: Sampling) -> bool:
    match sampling.reducer:
        case "all":
            return passed == total
        case "any":
            return passed > 0
        case "majority":
            return 2 * passed > total
        case "minimum_pass_rate":
            return passed >= exact(sampling.minimum_pass_rate or 0) * total
