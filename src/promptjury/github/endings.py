"""The two ways in which a step ends: with a report, or before any call."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from promptjury.common.problems import Diagnostic
from promptjury.model.run import EXIT_CODES, Report
from promptjury.reports import render
from promptjury.reports.annotations import annotate, annotate_diagnostics
from promptjury.reports.diagnostics import describe
from promptjury.reports.markdown import markdown, markdown_diagnostics


@dataclass(frozen=True)
class Reported:
    report: Report
    folder: Path
    exit_code: int

    def log(self) -> Iterable[str]:
        yield from annotate(self.report)
        yield from render(self.report, "console")

    def markdown(self, limit: int) -> str:
        return markdown(self.report, limit)

    def outputs(self) -> dict[str, object]:
        summaries = [run.summary for run in self.report.runs]
        passed, total = sum(each.passed for each in summaries), sum(each.total for each in summaries)
        costs = [each.total_cost_usd for each in summaries if each.total_cost_usd is not None]
        return {
            "status": self.report.status,
            "pass-rate": round(passed / total, 4) if total else "",
            "passed": passed,
            "failed": sum(each.failed for each in summaries),
            "errored": sum(each.errored for each in summaries),
            "regressed": sum(run.comparison.regressed for run in self.report.runs if run.comparison),
            "cost-usd": f"{sum(costs, Decimal(0)):f}" if len(costs) == len(summaries) else "",
            "report-dir": self.folder,
        }


@dataclass(frozen=True)
class NotRun:
    status: str
    diagnostics: list[Diagnostic]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    @property
    def needs_keys(self) -> bool:
        """And nothing else."""
        return all(found.code == "provider_setup" for found in self.diagnostics)

    def log(self) -> Iterable[str]:
        yield from annotate_diagnostics(self.diagnostics)
        yield describe(self.diagnostics)

    def markdown(self, limit: int) -> str:
        return markdown_diagnostics(self.status, self.diagnostics, limit)

    def outputs(self) -> dict[str, object]:
        return {"status": self.status}


Ending = Reported | NotRun
