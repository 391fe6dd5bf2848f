"""The regression rules, applied to the evidence so far: which are broken, and which cases could still matter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import sqrt

from promptjury.gate.concerns import Concern, WholeSuite, exceeds_allowance, find_increases, find_parts, find_scores
from promptjury.gate.evidence import CaseEvidence, WantedPairs
from promptjury.gate.flips import Flip, settle, total_size
from promptjury.gate.hidden_fixes import find_hidden_fixes
from promptjury.gate.trends import TrendResult, TrendTest
from promptjury.model.gate import RegressionRules

# The chance of a false alarm is at most the sum of these three, over all the runs that are compared together.
CASES_ALPHA = 0.02
WHOLE_SUITE_ALPHA = 0.02
OTHER_ALPHA = 0.01

FIXES_ALPHA = 0.02
MANY_FLIPS = 30
_CLEARLY = 2.5
"""In standard errors."""
_SPOT_CHECKS = 4
_SMALL_SUITE = 60
_NARROW = 1.5
"""A loss is narrow if this many more fixed cases would account for it."""


@dataclass
class Assessment:
    down: list[Flip]
    """The cases that went from pass to fail."""
    up: list[Flip]
    """The cases that went from fail to pass."""
    trends: dict[Concern, TrendResult]
    """What fresh samples say about each concern that the first run raised."""
    final: bool
    """No more samples will come."""
    too_many_broke: bool = False
    pending: list[Flip] = field(default_factory=list)
    """The flips that are not settled, and that could change the verdict."""
    probes: WantedPairs = field(default_factory=dict)
    """Pairs that show whether it is worth settling the flips one by one."""

    @property
    def regressed(self) -> list[Flip]:
        return [flip for flip in self.down if flip.state == "confirmed"]

    @property
    def critical_regressed(self) -> list[Flip]:
        return [flip for flip in self.regressed if flip.case.critical]

    @property
    def failed(self) -> bool:
        got_worse = any(trend.state == "worse" for trend in self.trends.values())
        return self.too_many_broke or got_worse or bool(self.critical_regressed)


class Assessor:
    """Holds what the first run of one comparison decides. `assess` reads the fresh samples as they stand."""

    def __init__(self, cases: Sequence[CaseEvidence], rules: RegressionRules, runs_compared: int = 1) -> None:
        self.cases = cases
        self.runs_compared = runs_compared
        self.down = [case for case in cases if case.went_down]
        self.up = [case for case in cases if case.went_up]
        self.whole_suite = WholeSuite(cases)
        self.parts = find_parts(cases)
        self.scores = find_scores(cases, rules)
        self.increases = find_increases(cases, rules)
        self.concerns: list[Concern] = [self.whole_suite, *self.parts, *self.scores, *self.increases]
        self.suspects = [concern for concern in self.concerns if concern.is_suspect()]

    @property
    def compares_more_than_passes(self) -> bool:
        return bool(self.increases) or any(score.can_fail for score in self.scores)

    def alpha_of(self, concern: Concern) -> float:
        """Its share of the false alarms. A concern that the first run did not raise is not tested, and needs none."""
        if concern is self.whole_suite:
            return WHOLE_SUITE_ALPHA / self.runs_compared
        others = sum(suspect is not self.whole_suite for suspect in self.suspects)
        return OTHER_ALPHA / self.runs_compared / max(others, 1)

    def test_of(self, concern: Concern, *, final: bool) -> TrendResult:
        return TrendTest(concern.trend, self.alpha_of(concern), concern.is_too_much, final).run()

    def assess(self, *, final: bool = False) -> Assessment:
        """With `final`, no more samples will come."""
        trends = {concern: self.test_of(concern, final=final) for concern in self.suspects}
        down = settle(self.down, CASES_ALPHA / self.runs_compared)
        found = Assessment(down, settle(self.up, FIXES_ALPHA), trends, final)
        if not self._is_clearly_better() or self._fixes_look_like_drift():
            self._weigh_broken_against_fixed(found)
        elif found.regressed:
            found.probes = {case.position: 1 for case in self._spot_checks() if not case.fresh}
        critical = _unsettled(flip for flip in found.down if flip.case.critical)
        found.pending = critical + [flip for flip in found.pending if not (flip.case.critical and flip.case.went_down)]
        return found

    def _is_clearly_better(self) -> bool:
        return self.whole_suite.trend.first.standard_errors <= -_CLEARLY

    def _spot_checks(self) -> list[CaseEvidence]:
        """A few fixed cases from all over the suite, which are run again before the fixes may excuse a broken case."""
        step = max(len(self.up) // _SPOT_CHECKS, 1)
        return self.up[::step][:_SPOT_CHECKS]

    def _fixes_look_like_drift(self) -> bool:
        """The baseline now passes the cases too, so the model has improved since its failures were cached."""
        passes = sum(case.fresh[0].base.status == "passed" for case in self._spot_checks() if case.fresh)
        return passes >= _SPOT_CHECKS - 1

    def _weigh_broken_against_fixed(self, found: Assessment) -> None:
        lost = total_size(found.down, "confirmed")
        gained = total_size(found.up, "confirmed")
        # A fix that is not settled yet counts for as much as its samples show, or in full if it has none.
        at_most_gained = gained + total_size(found.up, "open", "errored")
        if exceeds_allowance(lost, at_most_gained):
            self._fail_unless_fixes_hide(found, lost, at_most_gained)
        elif len(found.down) + len(found.up) > MANY_FLIPS and self._is_left_to_the_trend(found):
            return
        elif exceeds_allowance(lost, gained):
            found.pending = _unsettled([*found.down, *found.up])
        elif exceeds_allowance(lost + len(_unsettled(found.down)), gained):
            found.pending = _unsettled(found.down)

    def _fail_unless_fixes_hide(self, found: Assessment, lost: float, gained: float) -> None:
        is_narrow = not exceeds_allowance(lost, gained + _NARROW)
        if not is_narrow or len(self.cases) > _SMALL_SUITE:
            found.too_many_broke = True
            return
        counted = {flip.case for flip in found.up if flip.state in ("confirmed", "open", "errored")}
        failing = [case for case in self.cases if case.first.base.status == "failed" and not case.same_request]
        hidden = find_hidden_fixes([case for case in failing if case not in counted])
        if hidden.wanted and not found.final:
            found.probes = hidden.wanted
        elif exceeds_allowance(lost, gained + hidden.size):
            found.too_many_broke = True
        else:
            found.pending = _unsettled(found.down)

    def _is_left_to_the_trend(self, found: Assessment) -> bool:
        """Where an edit changes many cases, one pair for each settles the balance for far fewer calls."""
        trend = found.trends.get(self.whole_suite)
        if len(found.down) > MANY_FLIPS and trend and trend.state == "open" and not trend.ran_every_case:
            return True
        found.probes = {case.position: 1 for case in self.up if not case.fresh}
        return bool(found.probes) or self._many_fixes_repeat()

    def _many_fixes_repeat(self) -> bool:
        """If they do not, the flips are mostly noise, and a single broken case among them still has to be found."""
        loss_in = self.whole_suite.trend.loss
        gains = [-(loss_in(pair) or 0) for case in self.up for pair in case.fresh[:2]]
        standard_error = sqrt(sum(map(abs, gains)) + 1)
        return len(self.up) >= MANY_FLIPS / 3 and sum(gains) >= _CLEARLY * standard_error


def _unsettled(flips: Iterable[Flip]) -> list[Flip]:
    return [flip for flip in flips if flip.state in ("open", "errored")]
