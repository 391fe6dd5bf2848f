"""From the evidence of a comparison to its verdict, in words."""

from dataclasses import dataclass

from promptjury.common.values import count, some_of
from promptjury.gate.assessment import Assessment, Assessor
from promptjury.gate.concerns import Concern
from promptjury.gate.flips import FIRST_PAIRS, Flip
from promptjury.gate.trends import Losses
from promptjury.model import figures
from promptjury.model.comparison import BrokenRule, Comparison, ComparisonOutcome, ScoreChange
from promptjury.model.results import is_generated_id

_FIRST_RUN_ALPHA = 0.025
"""For the whole suite, and as much again for all other concerns together."""
_FEWEST_THAT_SUGGEST_DRIFT = 3


@dataclass
class Conclusion:
    """The rules as they stand once no more samples will come."""

    comparison: Comparison
    assessor: Assessor
    found: Assessment

    def worse_concerns(self) -> dict[Concern, Losses]:
        worse = {concern: trend.losses for concern, trend in self.found.trends.items() if trend.state == "worse"}
        if self.comparison.screen_only:
            for concern in self.assessor.suspects:
                if concern not in worse and self._first_run_shows(concern):
                    worse[concern] = concern.trend.first
        return worse

    def _first_run_shows(self, concern: Concern) -> bool:
        """Where no fresh samples can be drawn, the first run is all the evidence that there is."""
        trend = self.found.trends[concern]
        if trend.state == "clear" and trend.rounds and not concern.is_too_much(trend.losses):
            return False
        alpha = _FIRST_RUN_ALPHA / self.assessor.runs_compared
        if concern is not self.assessor.whole_suite:
            others = [each for each in self.assessor.concerns if each is not self.assessor.whole_suite]
            alpha /= max(sum(each.can_be_significant() for each in others), 1)
        return concern.is_too_much(concern.trend.first) and concern.chance_of_first_run() <= alpha

    def broken_rules(self) -> list[BrokenRule]:
        baseline = self.comparison.baseline
        found = self.found
        rules = []
        if critical := found.critical_regressed:
            reason = f"{count(len(critical), 'critical case')} regressed against {baseline}"
            rules.append(BrokenRule("critical", _naming(reason, critical)))

        worse = self.worse_concerns()
        whole_suite = self.assessor.whole_suite
        same_cases_broke_again = whole_suite in worse and not found.trends[whole_suite].ran_every_case
        if found.too_many_broke or (same_cases_broke_again and found.regressed):
            rules.append(BrokenRule("broken", self._too_many_broke()))
            worse.pop(whole_suite, None)
        for concern, losses in worse.items():
            rule = concern.broken_rule(losses, baseline)
            if concern is whole_suite and found.down:
                reason = f"{rule.reason}; {count(len(found.down), 'case')} went from pass to fail"
                rule = BrokenRule(rule.rule, _naming(reason, found.down))
            rules.append(rule)
        return rules

    def _too_many_broke(self) -> str:
        regressed = self.found.regressed
        reason = f"{count(len(regressed), 'case')} regressed against {self.comparison.baseline}"
        if self.comparison.unconfirmed:
            reason = f"at least {reason}"
        if fixed := self.comparison.fixed:
            reason += f", more than {count(fixed, 'fixed case')} can make up for"
        return _naming(reason, regressed)

    def doubts(self) -> list[str]:
        """Why missing samples or figures could hide a failure."""
        doubts = [
            f"{increase.subject} of some cases is unknown{increase.remedy}"
            for increase in self.assessor.increases
            if not increase.is_measured
        ]
        pending = self.found.pending
        if self.comparison.screen_only:
            if critical := [flip for flip in pending if flip.case.critical and flip.case.went_down]:
                cases = count(len(critical), "critical case")
                doubts.append(_naming(f"{cases} went from pass to fail and could not be run again", critical))
            return doubts

        if errored := [flip for flip in pending if flip.state == "errored"]:
            doubts.append(_naming(f"the fresh samples of {count(len(errored), 'changed case')} errored", errored))
        # Unless it is critical, a case that looked broken in only some of its samples is reported as unconfirmed.
        unfinished = [
            flip
            for flip in pending
            if flip.state == "open" and (flip.size == 1 or (flip.case.critical and flip.case.went_down))
        ]
        if unfinished:
            cases = count(len(unfinished), "changed case")
            doubts.append(_naming(f"`max_calls` left too few calls to confirm {cases}", unfinished))
        for concern, trend in self.found.trends.items():
            if trend.state == "errored" and not errored:
                doubts.append(f"too many of the fresh samples for {concern.subject} errored")
            elif not unfinished and self._ran_out_of_calls_for(concern):
                doubts.append(f"`max_calls` left too few calls to check {concern.subject}, which looks worse")
        return doubts

    def _ran_out_of_calls_for(self, concern: Concern) -> bool:
        """Its test wanted more samples, and those that it got leave it looking worse."""
        trend = self.found.trends[concern]
        if trend.state == "open" and not trend.rounds:
            return True
        if self.assessor.test_of(concern, final=False).state != "open":
            return False
        if self._first_run_shows(concern) and trend.state == "open":
            return True
        return concern.is_too_much(concern.trend.first) and concern.trend.first_run_repeats()

    def unchecked(self) -> list[str]:
        """What a reader must know to trust a comparison that did not fail."""
        notes = []
        comparison = self.comparison
        unfinished = [concern for concern, trend in self.found.trends.items() if trend.state in ("open", "errored")]
        if comparison.screen_only and (comparison.unconfirmed or unfinished):
            notes.append("The changed cases could not be run again, so a regression may have been missed.")
        elif unfinished:
            subjects = some_of([concern.subject for concern in unfinished])
            notes.append(f"Sampling ended before it had settled whether {subjects} got worse.")

        change = comparison.net_change
        is_close = comparison.unconfirmed or any(trend.ran_every_case for trend in self.found.trends.values())
        if change and change.points < 0 and is_close:
            notes.append(f"A drop in the pass rate of up to {-change.interval[0]:g} points cannot be ruled out.")
        return notes

    def signs_of_drift(self) -> list[str]:
        """The net change comes from the first run, so it misleads where the baseline's cached replies are stale."""
        down = self.found.down
        up = self.found.up
        now_fail = sum(flip.state == "cleared" and not flip.better_passes for flip in down)
        now_pass = sum(flip.worse_passes == flip.pairs >= FIRST_PAIRS for flip in up)
        if now_fail >= max(_FEWEST_THAT_SUGGEST_DRIFT, 2 * len(up)):
            sign = f"{count(now_fail, 'case')} that passed on the baseline at first failed there when run again."
        elif now_pass >= max(_FEWEST_THAT_SUGGEST_DRIFT, 2 * len(down)):
            sign = f"{count(now_pass, 'case')} that failed on the baseline at first passed there when run again."
        else:
            return []
        return [f"{sign} The model may have changed since its replies were cached; `--cache refresh` renews them."]

    def outcome_of_a_pass(self) -> ComparisonOutcome:
        comparison = self.comparison
        assert comparison.net_change
        lowest_change = comparison.net_change.interval[0]
        is_preferred = comparison.preference is not None and comparison.preference.outcome == "better"
        if lowest_change > 0:
            return "better"
        if comparison.regressed or (comparison.unconfirmed and comparison.fixed >= comparison.unconfirmed):
            return "mixed"
        if comparison.screen_only and (comparison.unconfirmed or self._unsettled_concerns()):
            return "unknown"
        return "better" if self._scores_that_rose() or is_preferred else "same"

    def _unsettled_concerns(self) -> list[Concern]:
        """Those whose loss would break a rule, if samples had shown that it is not chance."""
        return [
            concern
            for concern, trend in self.found.trends.items()
            if trend.state in ("open", "errored") and concern.is_too_much(concern.trend.first)
        ]

    def _scores_that_rose(self) -> list[ScoreChange]:
        """None of them count where another score clearly fell."""
        graded = [score for score in self.comparison.scores if score.graded]
        if any(score.change.interval[1] < 0 for score in graded):
            return []
        return [score for score in graded if score.change.interval[0] > 0]

    def reason_of_a_pass(self) -> str:
        comparison = self.comparison
        assert comparison.net_change
        baseline = comparison.baseline
        cases = self.assessor.cases
        if all(case.same_request for case in cases):
            return f"no regression against {baseline}; every request is the same"
        if comparison.outcome == "unknown":
            return f"no clear regression against {baseline}; {self._what_may_be_chance()}, but that may be chance"
        if not (comparison.regressed or comparison.unconfirmed or comparison.fixed):
            if not any(case.first.base.status == "passed" for case in cases):
                return f"no regression against {baseline}; it passes no case under today's assertions either"
            if comparison.outcome == "same":
                return f"no regression against {baseline} in {count(len(cases), 'case')}"
            if rose := self._scores_that_rose():
                return f"better than {baseline}; {rose[0].name} scores {figures.difference(rose[0].change)}"
            if comparison.preference:
                return f"better than {baseline}; {comparison.preference.reason}"

        counts = f"{comparison.fixed:,} fixed, {comparison.regressed:,} regressed"
        if comparison.unconfirmed:
            counts += f", {comparison.unconfirmed:,} unconfirmed"
        verdicts = {
            "better": "better than",
            "mixed": "a mixed result against",
        }
        verdict = verdicts.get(comparison.outcome, "no regression against")
        return f"{verdict} {baseline}; {figures.difference(comparison.net_change)}: {counts}"

    def _what_may_be_chance(self) -> str:
        if unconfirmed := self.comparison.unconfirmed:
            return f"{count(unconfirmed, 'case')} went from pass to fail"
        return f"{self._unsettled_concerns()[0].subject} looks worse"


def _naming(reason: str, flips: list[Flip]) -> str:
    """Only ids go into a reason, as it must quote no input. Reports list the cases by name beside it."""
    ids = [flip.case.id for flip in flips]
    if any(map(is_generated_id, ids)):
        return reason
    return f"{reason}: {some_of(ids)}"
