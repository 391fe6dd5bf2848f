"""Reading the baseline's manifest. A mistake in it matters only if the baseline's prompt cannot be run."""

from typing import NamedTuple

from promptjury.common.problems import Diagnostic
from promptjury.loading.loader import SuiteReader
from promptjury.model.suite import Suite
from promptjury.project.discovery import SuiteFile
from promptjury.project.findings import Findings, Reported
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node


class OldSuites(NamedTuple):
    suites: list[Suite]
    """One for each of the manifest's prompts, or none if the manifest cannot be read at all."""
    error: str | None
    """Why its prompt cannot be run."""


def read_old_suites(project: Project, file: SuiteFile, node: Node | None = None) -> OldSuites:
    """`node` stands in for the manifest's own content."""
    findings = Findings(project.files)
    try:
        reader = SuiteReader(project, findings, file, node)
        reader.prompt()
    except Reported:
        return OldSuites([], _first_error(findings.diagnostics()) or "its manifest is not valid")
    error = _first_error(findings.diagnostics())
    try:
        return OldSuites(reader.suites(), error)
    except Reported:
        return OldSuites([], error or _first_error(findings.diagnostics()))


def _first_error(diagnostics: list[Diagnostic]) -> str | None:
    for diagnostic in diagnostics:
        if diagnostic.severity == "error":
            return str(diagnostic).rstrip(".")
    return None
