"""Loading and checking the suites, and the cases, that the user asked for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from promptjury.common.problems import Problem, suggest
from promptjury.loading.datasets.dataset import where
from promptjury.loading.loader import SuiteReader
from promptjury.model.suite import Suite
from promptjury.project.discovery import SuiteFile, discover, overlooked
from promptjury.project.findings import Findings, Reported
from promptjury.project.project import Project
from promptjury.validation.checks import SuiteChecks


@dataclass(frozen=True)
class Selection:
    models: Sequence[str] = ()
    samples: int | None = None
    cases: Sequence[str] = ()
    where: str | None = None
    project: str | None = None
    live: bool = True
    """False for a replay, which needs no provider to be set up."""


def load_targets(project: Project, targets: Sequence[str], findings: Findings, selection: Selection) -> list[Suite]:
    """As `load_suites`, for what the user named; with no name, for everything."""
    for doubt in () if targets else overlooked(project):
        findings.add("warning", doubt)
    with findings.at(None):
        return load_suites(project, discover(project, targets), findings, selection)
    return []


def load_suites(
    project: Project, entries: Sequence[SuiteFile], findings: Findings, selection: Selection
) -> list[Suite]:
    """The suites are fit to run unless a finding stops it."""
    suites, groups, ids = [], set(), set[str]()
    for entry in entries:
        with suppress(Reported):
            reader = SuiteReader(project, findings, entry)
            groups.add(reader.manifest.project or "")
            if selection.project not in (None, reader.manifest.project):
                continue
            whole = reader.suite(selection.models)
            ids.update(case.id for case in whole.cases if selection.cases)
            with findings.needing(None):
                suite = _narrowed(whole, selection)
            if suite.cases or not whole.cases:
                SuiteChecks(project, whole, findings, reader.unread).run(suite.cases, live=selection.live)
                suites.append(suite)
    if not findings.stops:
        with findings.at(None):
            if selection.project is not None and selection.project not in groups:
                raise Problem(f"no suite has `project: {selection.project}`", suggest(selection.project, groups - {""}))
            if unknown := [name for name in selection.cases if name not in ids]:
                raise Problem(f"there is no case `{unknown[0]}`", suggest(unknown[0], ids))
            if not suites:
                raise Problem(
                    "`--where` selects no case", "Loosen it. CSV cells are strings, unless a schema types them."
                )
    return suites


def _narrowed(suite: Suite, selection: Selection) -> Suite:
    cases = suite.cases
    if named := set(selection.cases):
        cases = tuple(case for case in cases if case.id in named)
    if selection.where and cases:
        cases = tuple(where(cases, selection.where, suite.prompt.vars, sparse=True))
    sampling = replace(suite.sampling, samples=selection.samples or suite.sampling.samples)
    return replace(suite, cases=cases, sampling=sampling, filtered=len(cases) < len(suite.cases))
