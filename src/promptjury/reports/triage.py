"""TEMPORARY: an old name, until html/ has moved."""

from promptjury.model.run import Report, Run
from promptjury.reports.overview import Overview


def worst_runs(report: Report) -> list[Run]:
    return Overview(report).runs
