"""Opening projects and checking their suites."""

import os
from collections.abc import Sequence
from pathlib import Path

from promptjury.common.problems import Diagnostic, Problem
from promptjury.common.secrets import register_environment
from promptjury.project.discovery import projects_of, root_of
from promptjury.project.findings import Findings
from promptjury.project.plugins import load_plugins
from promptjury.project.project import Project
from promptjury.project.versions import all_versions, resolve
from promptjury.validation.selection import Selection, load_targets

SuitePath = str | os.PathLike[str]
"""A suite's file, a folder, a glob or a version's ref."""


def names_of(targets: Sequence[SuitePath]) -> list[str]:
    return [os.fspath(target) for target in targets]


def open_project(*targets: SuitePath) -> Project:
    """The one project that the targets belong to."""
    return _open(root_of(names_of(targets)))


def open_projects(targets: Sequence[SuitePath]) -> list[tuple[Project, list[str]]]:
    """Each project to run, with its targets. A folder that is named brings the projects inside it."""
    return [(_open(root), names) for root, names in projects_of(names_of(targets)).items()]


def validate(*targets: SuitePath, file: SuitePath | None = None) -> list[Diagnostic]:
    """Everything that is wrong with the suites, found with no call. `file` is tried as the eval of one version."""
    try:
        if file:
            return _validate_as_eval(Path(file), names_of(targets))
        projects = open_projects(targets)
    except Problem as problem:
        return problem.diagnostics
    return [diagnostic for project, names in projects for diagnostic in _validate_project(project, names)]


def _open(root: Path) -> Project:
    register_environment()
    project = Project(root)
    load_plugins(project)
    return project


def _validate_project(project: Project, targets: list[str]) -> list[Diagnostic]:
    findings = Findings(project.files)
    with findings.at(None):
        project.recording()
    load_targets(project, targets, findings, Selection(live=not project.config.replay))
    if not targets:
        for version in all_versions(project):  # those that no suite uses today too
            with findings.at(None):
                version.verify()
    return findings.diagnostics()


def _validate_as_eval(file: Path, refs: list[str]) -> list[Diagnostic]:
    from promptjury.authoring.evals import check_eval

    project = open_project(*refs)
    if len(refs) != 1:
        raise Problem("a file is checked as the eval of one version", "Name that version's ref.")
    return check_eval(resolve(project, "prompts", refs[0]), file)
