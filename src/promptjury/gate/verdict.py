"""From a run's results to its verdict."""

from collections.abc import Iterable

from msgspec.structs import replace

from promptjury.common.values import count, some_of
from promptjury.gate.calibration import CalibrationTally, calibration_check
from promptjury.gate.classification import ClassTally
from promptjury.gate.known_failures import KnownFailureTally
from promptjury.gate.regression import ComparisonTally
from promptjury.gate.rules import Measured, RuleTally
from promptjury.gate.totals import Totals
from promptjury.model.calibration import CalibrationResult
from promptjury.model.comparison import Change, Comparison
from promptjury.model.gate import Gate, Rule
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.model.summary import Check, Status, Summary

_WORST_FIRST: tuple[Status, ...] = ("failed", "inconclusive", "passed", "ungated")
_THRESHOLD = "passing_threshold"
_REGRESSION = "regression"


def worst_status(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=_WORST_FIRST.index)


def decide(run: Run) -> tuple[Run, dict[int, Change]]:
    """The run with its totals, checks and status; and by position, each change that the first run did not settle."""
    run = replace(run, checks=[])
    tallies = _Tallies(run)
    for result in run.results:
        tallies.add(result)

    counted = tallies.fill_in_totals()
    changes: dict[int, Change] = {}
    if not run.shard:
        run.checks += tallies.rule_checks(counted)
        changes = tallies.fill_in_comparison(counted)
    run.status, run.reason = _status(run, counted, tallies.not_recorded)
    return run, changes


class _Tallies:
    """Everything that reads the results, so that they are read only once."""

    def __init__(self, run: Run) -> None:
        self.not_recorded: list[str] = []
        self._run = run
        self._finished = 0
        self._known_failures = KnownFailureTally(run)
        self._all = Totals()
        self._counted = Totals() if run.gate.known_failures else self._all
        """The totals without the known failures."""
        self._classes = ClassTally()
        self._rules = [RuleTally(rule) for rule in _rules_of(run.gate)]
        self._calibration = CalibrationTally(run.calibration) if run.calibration else None
        self._comparison = None
        if run.comparison and not run.comparison.exempt:
            self._comparison = ComparisonTally(run, run.comparison)

    def add(self, result: CaseResult) -> None:
        self._finished += 1
        self._all.add(result.status, result.score, result.attempts)
        if any(attempt.not_recorded for attempt in result.attempts):
            self.not_recorded.append(result.id)
        if self._known_failures.excuses(result):
            return
        if self._counted is not self._all:
            self._counted.add(result.status, result.score, result.attempts)
        if result.attempts[0].labels:
            self._classes.add(result)
        for rule in self._rules:
            rule.add(result)
        if self._calibration:
            self._calibration.add(result)
        if self._comparison:
            self._comparison.add(result)

    def fill_in_totals(self) -> Summary:
        """Returns the totals that the checks read."""
        run = self._run
        planned = run.summary.total
        run.summary = self._all.summary(planned)
        run.summary.known_failures = self._known_failures.results
        run.classification = self._classes.report()
        if self._calibration:
            run.calibration = self._calibration.result()
        if self._counted is self._all:
            return run.summary
        return self._counted.summary(planned - len(self._known_failures.excused_positions))

    def rule_checks(self, counted: Summary) -> list[Check]:
        run = self._run
        some_left_out = run.filtered or counted.total < run.summary.total
        measured = Measured(counted, self._counted.known_cost, self._classes, some_left_out)
        checks = [check for rule in self._rules for check in rule.checks(measured)]
        if run.calibration and (agreement := calibration_check(run.calibration)):
            if some_left_out and agreement.status == "inconclusive" and _lacks_a_label(run.calibration):
                agreement.status = "skipped"
                agreement.reason = "skipped, as the cases that count in this run do not have both labels"
            checks.append(agreement)
        for check in checks:
            # The pass rate counts unfinished cases as errored. No other rule knows what they would have added.
            if self._finished < run.summary.total and check.type != "overall_pass_rate":
                check.status = "inconclusive"
                check.reason = f"so far, {check.reason}"
            if check.id == _THRESHOLD:
                check.type = _THRESHOLD
        return checks

    def fill_in_comparison(self, counted: Summary) -> dict[int, Change]:
        run = self._run
        if not self._comparison:
            return {}
        comparison, changes = self._comparison.conclude()
        if excused := self._known_failures.excused_positions:
            comparison.not_compared["it is a known failure"] = len(excused)
            changes.update(dict.fromkeys(excused, "not_compared"))
        if not counted.total:
            comparison.status = "passed"
            comparison.reason = "every case is a known failure"
        elif comparison.gating:
            run.checks.append(_regression_check(run, comparison))
        run.comparison = comparison
        return changes


def _rules_of(gate: Gate) -> list[Rule]:
    if gate.passing_threshold is None:
        return list(gate.rules)
    return [Rule(_THRESHOLD, "overall_pass_rate", gate.passing_threshold, source=gate.source), *gate.rules]


def _lacks_a_label(calibration: CalibrationResult) -> bool:
    has_both = calibration.on_passes.total and calibration.on_failures.total
    return not (has_both or calibration.errored)


def _regression_check(run: Run, comparison: Comparison) -> Check:
    source = comparison.changed_at or run.source
    return Check(id=_REGRESSION, type=_REGRESSION, status=comparison.status, reason=comparison.reason, source=source)


def _status(run: Run, counted: Summary, not_recorded: list[str]) -> tuple[Status, str]:
    failed = [check for check in run.checks if check.status == "failed"]
    inconclusive = [check for check in run.checks if check.status == "inconclusive"]
    passed = [check for check in run.checks if check.status == "passed"]
    if failed:
        return "failed", _cause(failed)
    if run.stopped:
        return "inconclusive", f"the run stopped early: {run.stopped}"
    if not_recorded:
        cases = f"{count(len(not_recorded), 'case')} ({some_of(not_recorded)})"
        return "inconclusive", f"the recording has no reply for {cases}; record it again with `--record`"
    if inconclusive:
        return "inconclusive", _cause(inconclusive)
    if counted.errored and (not passed or counted.errored == counted.total):
        return "inconclusive", f"{counted.errored:,} of {count(counted.total, 'case')} errored"
    if passed:
        return "passed", _cause(passed)
    return "ungated", f"{run.summary.passed:,} of {run.summary.total:,} passed; {_why_ungated(run)}"


def _cause(checks: list[Check]) -> str:
    """The comparison's reason comes before any other."""
    first = min(checks, key=lambda check: check.type != _REGRESSION)
    cause = first.reason
    if first.id not in (_REGRESSION, _THRESHOLD, "calibration"):
        cause = f"rule {first.id}: {cause}"
    others = len(checks) - 1
    if others and first.status == "failed":
        cause += f" (and {count(others, 'more check')} failed)"
    elif others and first.status == "inconclusive":
        cause += f" (and {count(others, 'more check')} could not be decided)"
    return cause


def _why_ungated(run: Run) -> str:
    if run.shard:
        return "a shard decides no gate; `promptjury merge` does"
    if run.checks or (run.comparison and run.comparison.gating):
        return "no check applies to these cases"
    if run.gate.regression == "fail":
        return "there is no baseline to compare with, so nothing gates this run"
    return "nothing gates this suite"
