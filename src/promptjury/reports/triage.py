"""What comes first where a format has room for only part of a report."""

from promptjury.model.results import CaseResult
from promptjury.model.run import Report, Run
from promptjury.reports.phrases import severity, worst

_URGENCY = {"failed": 0, "inconclusive": 1, "passed": 2, "ungated": 3}


def worst_runs(report: Report) -> list[Run]:
    return sorted(report.runs, key=lambda run: _URGENCY[run.status])


def worst_cases(report: Report, limit: int) -> list[tuple[Run, CaseResult]]:
    """At most `limit` cases of each run that did not pass, worst first across the runs."""
    cases = [(run, result) for run in report.runs for result in worst(run, limit)]
    return sorted(cases, key=lambda case: (_URGENCY[case[0].status], severity(case[1])))


def is_regression(run: Run, result: CaseResult) -> bool:
    """Confirmed, or one of the flips that together failed the screen."""
    screened = run.comparison is not None and run.comparison.screen_failed
    return result.change == "regressed" or (screened and result.change == "flaky")
