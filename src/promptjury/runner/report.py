"""From runs to the Report that every renderer reads."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from promptjury.gate.standings import standings
from promptjury.gate.verdict import worst_status
from promptjury.model.run import Report, Run
from promptjury.storage.history import histories
from promptjury.storage.store import Store


def assemble_report(runs: Sequence[Run], store: Store | None, notices: Sequence[str] = ()) -> Report:
    report = Report(status=worst_status(run.status for run in runs), notices=list(notices), runs=list(runs))
    report.standings = standings(runs)
    if store:
        report.history = histories(store, runs)
    _add_github_links(report)
    return report


def join_reports(reports: Sequence[Report]) -> Report:
    """One report for the runs of several projects."""
    return replace(
        reports[0],
        status=worst_status(report.status for report in reports),
        notices=[notice for report in reports for notice in report.notices],
        standings=[table for report in reports for table in report.standings],
        history=[history for report in reports for history in report.history],
        runs=[run for report in reports for run in report.runs],
    )


def _add_github_links(report: Report) -> None:
    repository = os.environ.get("GITHUB_REPOSITORY")
    if not repository:
        return
    server = os.environ.get("GITHUB_SERVER_URL", "https://github.com")
    commit = report.runs[0].commit or os.environ.get("GITHUB_SHA")
    if commit:
        report.source_url = f"{server}/{repository}/blob/{commit}/"
    workflow_run = os.environ.get("GITHUB_RUN_ID")
    if workflow_run:
        report.run_url = f"{server}/{repository}/actions/runs/{workflow_run}"
