"""The cases that could not be compared, and whether they could hide a regression."""

from collections import Counter

from promptjury.common.values import count
from promptjury.gate.statistics import chance_of_loss
from promptjury.model.attempt import Attempt
from promptjury.model.results import BaseResult, CaseResult

_SIGNIFICANCE = 0.025
_LONGEST_ERROR = 300


class Uncompared:
    def __init__(self) -> None:
        self.reasons: Counter[str] = Counter()
        self.base_error = ""
        """The end of the baseline's first error, which is where a traceback has its cause."""
        self._doubtful: Counter[str] = Counter()
        """Cases that may have regressed, by what happened to them. Any one of them is a reason not to pass."""
        self._lasting: Counter[str] = Counter()
        """Cases that no rerun would settle. A few must not block every change, but many could hide a bad one."""
        self._passed_with_base_error = 0

    def add(self, result: CaseResult, base: BaseResult, *, critical: bool) -> None:
        self.reasons[_reason(result, base)] += 1
        errors = [attempt.error for attempt in base.attempts if attempt.error]
        if errors and not self.base_error:
            self.base_error = _end_of(errors[0])
        if result.status == "passed" and base.status == "errored" and not base.skipped:
            self._passed_with_base_error += 1
        if result.status == "passed" or base.status == "failed" or base.same_request:
            return
        lasting = self._doubtful if critical else self._lasting
        if base.status == "passed":
            self._doubtful["passed on the baseline and errored now"] += 1
        elif base.edited:
            self._doubtful["changed since the baseline and did not pass"] += 1
        elif base.skipped:
            lasting["did not pass and had no result on the baseline"] += 1
        elif result.status == "failed":
            self._doubtful["failed now and errored on the baseline"] += 1
        elif all(map(_would_recur, result.attempts + base.attempts)):
            lasting["errored on both sides"] += 1
        else:
            self._doubtful["errored on both sides"] += 1

    def doubts(self, first_losses: list[float], compared: int) -> list[str]:
        """Why a regression cannot be ruled out. `first_losses` are those of the compared cases."""
        doubtful = self._doubtful
        lasting = self._lasting.total()
        if lasting:
            most_are_missing = self.reasons.total() > compared
            could_be_significant = chance_of_loss(first_losses + [1.0] * lasting) <= _SIGNIFICANCE
            if most_are_missing or could_be_significant:
                doubtful = doubtful + self._lasting
        return [f"{count(cases, 'case')} {what}" for what, cases in doubtful.items()]

    def doubts_about_figures(self, compared: int) -> list[str]:
        """A case that passes now did not break, but its score, cost or latency may still have got worse."""
        if self._passed_with_base_error <= compared:
            return []
        cases = count(self._passed_with_base_error, "case")
        return [f"the baseline errored on {cases}, which leaves too few to compare scores, cost or latency"]


def _reason(result: CaseResult, base: BaseResult) -> str:
    if base.skipped:
        return base.skipped
    return "it errored" if result.status == "errored" else "the baseline errored"


def _end_of(error: str) -> str:
    text = " ".join(error.split())
    return text if len(text) <= _LONGEST_ERROR else f"…{text[-_LONGEST_ERROR:]}"


def _would_recur(attempt: Attempt) -> bool:
    """The error belongs to the request, as a content filter or the token limit does, and is no outage."""
    return attempt.status != "errored" or attempt.rejected or attempt.truncated
