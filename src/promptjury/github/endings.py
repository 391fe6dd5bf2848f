"""The two ways in which a step ends: with a report, or with no case run."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from promptjury.common.problems import Aborted, Diagnostic, Problem
from promptjury.github import runner
from promptjury.model import figures
from promptjury.model.run import EXIT_CODES, Report
from promptjury.model.transcript import total_cost
from promptjury.reports import render
from promptjury.reports.annotations import annotate, annotate_diagnostics
from promptjury.reports.diagnostics import describe
from promptjury.reports.markdown import markdown, markdown_diagnostics


@dataclass(frozen=True)
class Reported:
    report: Report
    folder: Path
    exit_code: int

    @property
    def cancelled(self) -> bool:
        """A signal ended the run, so the exit code is not the verdict's."""
        return self.exit_code != self.report.exit_code

    def log(self) -> Iterable[str]:
        yield from annotate(self.report)
        yield from render(self.report, "console")

    def markdown(self, limit: int) -> str:
        return markdown(self.report, limit)

    def outputs(self) -> dict[str, object]:
        summaries = [run.summary for run in self.report.runs]
        passed = sum(summary.passed for summary in summaries)
        total = sum(summary.total for summary in summaries)
        cost = total_cost(summary.total_cost_usd for summary in summaries)
        return {
            "status": self.report.status,
            "pass-rate": figures.rounded(passed / total, 4) if total else "",
            "passed": passed,
            "failed": sum(summary.failed for summary in summaries),
            "errored": sum(summary.errored for summary in summaries),
            "regressed": sum(run.comparison.regressed for run in self.report.runs if run.comparison),
            "cost-usd": "" if cost is None else f"{cost:f}",
            "report-dir": _from_workspace(self.folder),
        }


@dataclass(frozen=True)
class NotRun:
    status: str
    diagnostics: list[Diagnostic]
    cancelled = False

    @classmethod
    def because_of(cls, problem: Problem) -> "NotRun":
        status = "inconclusive" if isinstance(problem, Aborted) else "invalid"
        return cls(status, problem.causes)

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    @property
    def lacks_only_keys(self) -> bool:
        return all(found.code == "provider_setup" for found in self.diagnostics)

    def log(self) -> Iterable[str]:
        yield from annotate_diagnostics(self.diagnostics)
        yield describe(self.diagnostics)

    def markdown(self, limit: int) -> str:
        return markdown_diagnostics(self.status, self.diagnostics, limit)

    def outputs(self) -> dict[str, object]:
        return {"status": self.status}


Ending = Reported | NotRun


def _from_workspace(folder: Path) -> Path:
    """Later steps run outside the container, where the workspace has another path."""
    workspace = runner.workspace()
    return folder.relative_to(workspace) if folder.is_relative_to(workspace) else folder
