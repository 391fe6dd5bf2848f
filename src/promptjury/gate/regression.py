"""A run against its baseline: it gathers both sides of each case, and fills in the Comparison."""

from collections import Counter

from msgspec.structs import replace

from promptjury.gate.assessment import Assessment, Assessor
from promptjury.gate.changes import net_change, part_changes, score_changes
from promptjury.gate.conclusion import Conclusion
from promptjury.gate.evidence import Evidence
from promptjury.gate.flips import FIRST_PAIRS
from promptjury.gate.preference import DEFAULT_ALPHA, PreferenceTally
from promptjury.gate.totals import Totals
from promptjury.gate.uncompared import Uncompared
from promptjury.model.attempt import Outcome
from promptjury.model.comparison import BrokenRule, Change, Comparison
from promptjury.model.results import BaseResult, CaseResult
from promptjury.model.run import Run


def first_change(status: Outcome, base: BaseResult) -> Change:
    """What the first run alone says about a case."""
    if base.status in (None, "errored") or status == "errored":
        return "not_compared"
    if status == base.status:
        return "unchanged"
    return "fixed" if status == "passed" else "unconfirmed"


class ComparisonTally:
    def __init__(self, run: Run, comparison: Comparison) -> None:
        self._run = run
        self._comparison = comparison
        self._evidence = Evidence(run)
        self._uncompared = Uncompared()
        self._before = Totals()
        self._after = Totals()
        self._preference = None
        if comparison.preference:
            self._preference = PreferenceTally(comparison.preference, DEFAULT_ALPHA / comparison.runs_compared)

    def add(self, result: CaseResult) -> None:
        base = result.base
        if base is None:
            return
        if self._preference:
            self._preference.add(result)
        if self._evidence.add(result) and base.status:
            self._before.add(base.status, base.score, base.attempts or result.attempts)
            self._after.add(result.status, result.score, result.attempts)
        else:
            self._uncompared.add(result, base, critical=self._evidence.is_critical(result.id))

    def conclude(self) -> tuple[Comparison, dict[int, Change]]:
        """The finished record, and by position what each flipped case turned out to be."""
        cases = self._evidence.cases
        assessor = Assessor(cases, self._run.gate.regression_rules, self._comparison.runs_compared)
        found = assessor.assess(final=True)
        changes = _changes_of_flips(found)
        counts = Counter(changes.values())
        comparison = replace(
            self._comparison,
            regressed=counts["regressed"],
            unconfirmed=counts["unconfirmed"],
            flaky=counts["flaky"],
            fixed=counts["fixed"],
            unchanged=len(cases) - len(changes),
            not_compared=dict(self._uncompared.reasons),
            base_error="" if cases else self._uncompared.base_error,
            fresh_pairs=sum(len(case.fresh) for case in cases),
            net_change=net_change(assessor) if cases else None,
            before=self._before.summary() if cases else None,
            after=self._after.summary() if cases else None,
            preference=self._preference.result() if self._preference else None,
            unchecked=[],
        )
        conclusion = Conclusion(comparison, assessor, found)
        worse = list(conclusion.worse_concerns())
        comparison.scores = score_changes(assessor.scores, worse)
        comparison.parts = part_changes(assessor.parts, worse)
        self._give_verdict(conclusion)
        return comparison, changes

    def _give_verdict(self, conclusion: Conclusion) -> None:
        comparison = conclusion.comparison
        comparison.broken_rules = conclusion.broken_rules()
        preference = comparison.preference
        if preference and preference.outcome == "worse":
            comparison.broken_rules.append(BrokenRule("prefer", preference.reason))

        if comparison.broken_rules:
            comparison.status = "failed"
            comparison.outcome = "worse"
            comparison.reason = comparison.broken_rules[0].reason
        elif reason := self._why_inconclusive(conclusion):
            comparison.status = "inconclusive"
            comparison.outcome = "unknown"
            comparison.reason = reason
        else:
            comparison.status = "passed"
            comparison.outcome = conclusion.outcome_of_a_pass()
            comparison.reason = conclusion.reason_of_a_pass()
            comparison.unchecked = conclusion.unchecked()
        comparison.unchecked += conclusion.signs_of_drift()

    def _why_inconclusive(self, conclusion: Conclusion) -> str | None:
        comparison = conclusion.comparison
        against = f"against {comparison.baseline}"
        if self._run.stopped:
            return f"the comparison {against} was not finished"

        compared = len(self._evidence.cases)
        if not compared:
            return self._why_nothing_was_compared(comparison)

        first_losses = list(conclusion.assessor.whole_suite.trend.first.by_case.values())
        doubts = self._uncompared.doubts(first_losses, compared) + conclusion.doubts()
        if conclusion.assessor.compares_more_than_passes:
            doubts += self._uncompared.doubts_about_figures(compared)
        if comparison.preference and comparison.preference.outcome == "unknown":
            doubts.append(comparison.preference.reason)
        if doubts:
            return f"a regression {against} cannot be ruled out: {'; '.join(doubts)}"
        return None

    def _why_nothing_was_compared(self, comparison: Comparison) -> str:
        reason = f"no case could be compared against {comparison.baseline}"
        for cause, _ in self._uncompared.reasons.most_common(1):
            reason += f": {cause}"
        if comparison.base_error:
            reason += f" ({comparison.base_error})"
        if comparison.base_error and comparison.base_hint:
            return f"{reason}. {comparison.base_hint.removesuffix('.')}"
        if comparison.gating:
            reason += "; `--regression report` accepts that"
        return reason


def _changes_of_flips(found: Assessment) -> dict[int, Change]:
    changes: dict[int, Change] = {}
    for flip in found.down + found.up:
        position = flip.case.position
        if flip.state == "cleared":
            changes[position] = "flaky"
        elif flip.case.went_up:
            changes[position] = "fixed" if flip.size or flip.pairs < FIRST_PAIRS else "flaky"
        else:
            changes[position] = "regressed" if flip.state == "confirmed" else "unconfirmed"
    return changes
