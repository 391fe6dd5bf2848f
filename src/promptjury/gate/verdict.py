"""From a run's results to its verdict."""

from collections.abc import Iterable

from msgspec.structs import replace

from promptjury.common.values import count
from promptjury.gate.classification import ClassTally
from promptjury.gate.regression import Screen
from promptjury.gate.rules import RuleTally, pass_rate_check
from promptjury.gate.totals import Totals
from promptjury.model.comparison import Change
from promptjury.model.gate import Rule
from promptjury.model.run import Run
from promptjury.model.summary import Check, Status

_WORST_FIRST: tuple[Status, ...] = ("failed", "inconclusive", "passed", "ungated")


def worst_status(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=_WORST_FIRST.index)


def decide(run: Run) -> tuple[Run, dict[int, Change]]:
    """The run with its totals, checks and status; and by position, what each flip turned out to be."""
    totals, classes, screen = Totals(), ClassTally(), Screen()
    rules = [RuleTally(rule) for rule in run.gate.rules]
    finished = 0
    for result in run.results:
        finished += 1
        totals.add(result.status, result.score, result.attempts)
        screen.add(result)
        if result.attempts[0].labels:
            classes.add(result)
        for rule in rules:
            rule.add(result)
    summary = totals.summary(planned=run.summary.total)
    run = replace(run, summary=summary, classification=classes.report(), checks=[])
    if run.shard:
        return _with_status(run, "a shard decides no gate; `promptjury merge` does"), {}
    if (threshold := run.gate.passing_threshold) is not None:
        as_rule = Rule("passing_threshold", "overall_pass_rate", threshold, source=run.gate.source)
        run.checks.append(
            replace(pass_rate_check(as_rule, summary.passed, summary.errored, summary.total), type=as_rule.id)
        )
    for rule in rules:
        for check in rule.checks(summary, totals.known_cost, classes):
            if finished < summary.total and check.type != "overall_pass_rate":
                check.status, check.reason = "inconclusive", f"so far, {check.reason}"
            run.checks.append(check)
    if run.comparison and not run.comparison.exempt:
        run.comparison = comparison = screen.conclude(run.comparison, complete=not run.stopped)
        if comparison.gating:
            source = comparison.changed_at or run.source
            run.checks.append(
                Check(
                    id="regression",
                    type="regression",
                    status=comparison.status,
                    reason=comparison.reason,
                    source=source,
                )
            )
    answers = screen.answers()
    changes: dict[int, Change] = {at: "regressed" if answers.get(at) == "regressed" else "flaky" for at in screen.flips}
    nothing = (
        "there is no baseline to compare with, so nothing gates this run"
        if run.gate.regression == "fail"
        else "nothing gates this suite"
    )
    return _with_status(run, nothing), changes


def _with_status(run: Run, why_ungated: str) -> Run:
    def cause(checks: list[Check]) -> str:
        first = min(checks, key=lambda check: check.type != "regression")
        named = "" if first.type in ("regression", "passing_threshold") else f"rule {first.id}: "
        return named + first.reason + (f" (and {count(len(checks) - 1, 'more check')})" if len(checks) > 1 else "")

    summary = run.summary
    if failed := [check for check in run.checks if check.status == "failed"]:
        run.status, run.reason = "failed", cause(failed)
    elif run.stopped:
        run.status, run.reason = "inconclusive", f"the run stopped early: {run.stopped}"
    elif unsure := [check for check in run.checks if check.status == "inconclusive"]:
        run.status, run.reason = "inconclusive", cause(unsure)
    elif summary.errored and (not run.checks or summary.errored == summary.total):
        run.status, run.reason = "inconclusive", f"{summary.errored:,} of {count(summary.total, 'case')} errored"
    elif run.checks:
        run.status, run.reason = "passed", cause(run.checks)
    else:
        run.status, run.reason = "ungated", f"{summary.passed:,} of {summary.total:,} passed; {why_ungated}"
    return run
