"""How well one assertion agrees with people's labels."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from promptjury.common.values import count, digest
from promptjury.gate.statistics import exact, wilson
from promptjury.model.calibration import Agreement, BestThreshold, CalibrationResult, ConfusionMatrix, Disagreement
from promptjury.model.figures import percent, rate, rounded
from promptjury.model.results import CaseResult
from promptjury.model.summary import Check

_FOLDS = 5
"""The cases are split into this many parts, and each part is decided by the threshold that the others chose."""


class _Graded(NamedTuple):
    case_id: str
    human_passed: bool
    passed: bool
    score: float


class CalibrationTally:
    def __init__(self, calibration: CalibrationResult) -> None:
        self._calibration = calibration
        self._graded: list[_Graded] = []
        self._threshold: float | None = None
        self._unlabelled = 0
        self._errored = 0

    def add(self, result: CaseResult) -> None:
        """Counts the first attempt that has a verdict. Further samples of one case are not further evidence."""
        human_passed = result.attempts[0].human_passed
        if human_passed is None:
            self._unlabelled += 1
            return
        for attempt in result.attempts:
            grade = next((each for each in attempt.assertions if each.label == self._calibration.assertion), None)
            if grade is not None and grade.score is not None:
                self._graded.append(_Graded(result.id, human_passed, grade.passed, grade.score))
                self._threshold = grade.threshold if grade.threshold is not None else self._threshold
                return
        self._errored += 1

    def result(self) -> CalibrationResult:
        matrix = _matrix([(case.human_passed, case.passed) for case in self._graded])
        disagreeing = [case for case in self._graded if case.passed != case.human_passed]
        return replace(
            self._calibration,
            matrix=matrix,
            on_passes=_on_passes(matrix),
            on_failures=_on_failures(matrix),
            kappa=_kappa(matrix),
            disagreements=[Disagreement(case.case_id, case.human_passed, case.score) for case in disagreeing],
            threshold=self._threshold,
            best_threshold=None if self._threshold is None else _best_threshold(self._graded, self._threshold),
            unlabelled=self._unlabelled,
            errored=self._errored,
        )


def calibration_check(calibration: CalibrationResult) -> Check | None:
    """Holds the lower of the two agreements against `minimum`. Without a minimum, there is no check."""
    if calibration.minimum is None:
        return None
    minimum = exact(calibration.minimum)
    sides = {"passed": calibration.on_passes, "failed": calibration.on_failures}
    check = Check(id="calibration", type="calibration", status="passed", minimum=calibration.minimum, reason="")
    for verb, side in sides.items():
        if not side.total:
            reason = f"`{calibration.assertion}` graded no case that people {verb}, so its agreement is unknown"
            return replace(check, status="inconclusive", reason=reason)

    verb, lower = min(sides.items(), key=lambda item: Fraction(item[1].agreed, item[1].total))
    check.measured = lower.rate
    check.reason = (
        f"`{calibration.assertion}` agrees with people on {lower.agreed:,} of the {count(lower.total, 'case')} that "
        f"they {verb} ({rate(lower.agreed, lower.total)}), against a minimum of {percent(calibration.minimum)}"
    )
    errored = calibration.errored
    if any(side.agreed + errored < minimum * (side.total + errored) for side in sides.values()):
        check.status = "failed"
    elif any(side.agreed < minimum * (side.total + errored) for side in sides.values()):
        check.status = "inconclusive"
        check.reason += f"; the {count(errored, 'case')} on which it errored could decide either way"
    return check


def _matrix(verdicts: Sequence[tuple[bool, bool]]) -> ConfusionMatrix:
    """Each pair is people's verdict, then the assertion's."""
    counts = Counter(verdicts)
    return ConfusionMatrix(
        both_pass=counts[True, True],
        both_fail=counts[False, False],
        wrongly_passed=counts[False, True],
        wrongly_failed=counts[True, False],
    )


def _on_passes(matrix: ConfusionMatrix) -> Agreement:
    return _agreement(matrix.both_pass, matrix.both_pass + matrix.wrongly_failed)


def _on_failures(matrix: ConfusionMatrix) -> Agreement:
    return _agreement(matrix.both_fail, matrix.both_fail + matrix.wrongly_passed)


def _agreement(agreed: int, total: int) -> Agreement:
    return Agreement(agreed, total, rounded(Fraction(agreed, total), 4) if total else None, wilson(agreed, total))


def _kappa(matrix: ConfusionMatrix) -> float | None:
    """Cohen's kappa: the agreement beyond chance, as a share of the most that there could be."""
    agreed = matrix.both_pass + matrix.both_fail
    total = agreed + matrix.wrongly_passed + matrix.wrongly_failed
    people_passed = matrix.both_pass + matrix.wrongly_failed
    assertion_passed = matrix.both_pass + matrix.wrongly_passed
    by_chance = people_passed * assertion_passed + (total - people_passed) * (total - assertion_passed)
    if by_chance == total**2:
        return None
    return rounded(Fraction(agreed * total - by_chance, total**2 - by_chance), 4)


def _best_threshold(cases: Sequence[_Graded], current: float) -> BestThreshold | None:
    """A threshold flatters the cases that chose it, so its agreement is measured by cross-validation."""
    folds: list[list[_Graded]] = [[] for _ in range(_FOLDS)]
    for human_passed in (True, False):
        alike = [case for case in cases if case.human_passed == human_passed]
        if len(alike) < _FOLDS:
            return None
        # The digest shuffles the cases in the same way on every run, whatever their order in the file.
        for number, case in enumerate(sorted(alike, key=lambda case: digest(case.case_id))):
            folds[number % _FOLDS].append(case)

    verdicts = []
    for held_out in folds:
        others = [case for fold in folds if fold is not held_out for case in fold]
        threshold = _choose_threshold(others, current)
        verdicts += [(case.human_passed, case.score >= threshold) for case in held_out]
    matrix = _matrix(verdicts)
    return BestThreshold(_choose_threshold(cases, current), _on_passes(matrix), _on_failures(matrix))


def _choose_threshold(cases: Sequence[_Graded], current: float) -> float:
    """Makes the lower of the two agreements as high as it can be, and then the higher. A tie keeps `current`."""
    passes = sorted(case.score for case in cases if case.human_passed)
    failures = sorted(case.score for case in cases if not case.human_passed)

    def merit(threshold: float) -> tuple[float, float, float]:
        on_passes = (len(passes) - bisect_left(passes, threshold)) / len(passes)
        on_failures = bisect_left(failures, threshold) / len(failures)
        return min(on_passes, on_failures), max(on_passes, on_failures), -abs(threshold - current)

    scores = sorted({*passes, *failures})
    midpoints = [rounded((low + high) / 2, 2) for low, high in pairwise(scores)]
    allowed = [threshold for threshold in midpoints if threshold > 1]  # a suite refuses a threshold up to 1
    return max([current, *allowed], key=merit)
