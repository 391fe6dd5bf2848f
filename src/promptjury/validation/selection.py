"""Loads and checks the suites, and the cases, that the user asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from promptjury.common.problems import Problem, suggest
from promptjury.loading.datasets.filters import where
from promptjury.loading.loader import SuiteReader
from promptjury.model.suite import Suite
from promptjury.project.discovery import SuiteFile, discover, overlooked
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.validation.checks import check_suite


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
    """As `load_suites`, for the paths and refs that the user named. With none, it loads every suite."""
    with findings.at(None):
        if not targets:
            for problem in overlooked(project):
                findings.add("warning", problem)
        return load_suites(project, discover(project, targets), findings, selection)
    return []


def load_suites(
    project: Project, entries: Sequence[SuiteFile], findings: Findings, selection: Selection
) -> list[Suite]:
    """The suites are fit to run, unless one of the findings stops the run."""
    suites = []
    projects: set[str | None] = set()
    case_ids: set[str] = set()
    for entry in entries:
        with findings.at(None):
            reader = SuiteReader(project, findings, entry)
            projects.add(reader.manifest.project)
            if selection.project not in (None, reader.manifest.project):
                continue
            loaded = reader.load(selection.models)
            for whole in loaded.suites:
                if selection.cases:
                    case_ids.update(case.id for case in whole.cases)
                suite = _narrowed(whole, selection)
                if suite.cases or not whole.cases:
                    check_suite(project, findings, whole, suite.cases, loaded.complete_through, live=selection.live)
                    suites.append(suite)
    if not findings.stops:
        with findings.at(None):
            _check_something_is_selected(selection, suites, projects, case_ids)
    return suites


def _narrowed(suite: Suite, selection: Selection) -> Suite:
    cases = suite.cases
    if named := set(selection.cases):
        cases = tuple(case for case in cases if case.id in named)
    if selection.where and cases:
        cases = tuple(where(cases, selection.where, suite.prompt.vars, sparse=True))
    sampling = replace(suite.sampling, samples=selection.samples or suite.sampling.samples)
    return replace(suite, cases=cases, sampling=sampling, filtered=len(cases) < len(suite.cases))


def _check_something_is_selected(
    selection: Selection, suites: list[Suite], projects: set[str | None], case_ids: set[str]
) -> None:
    if selection.project is not None and selection.project not in projects:
        raise Problem(
            f"no suite has `project: {selection.project}`", suggest(selection.project, filter(None, projects))
        )
    for name in selection.cases:
        if name not in case_ids:
            raise Problem(f"there is no case `{name}`", suggest(name, case_ids))
    if not suites:
        hint = "Loosen it. A table's cells are text, unless `dataset.schema` gives them a type."
        raise Problem("`--where` selects no case", hint)
