"""Opening a project and checking its suites."""

import os
from collections.abc import Sequence
from pathlib import Path

from promptjury.authoring.evals import check_eval
from promptjury.common.problems import Diagnostic, Problem
from promptjury.common.secrets import register_environment
from promptjury.project.discovery import root_of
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
    register_environment()
    project = Project(root_of(names_of(targets)))
    load_plugins(project)
    return project


def validate(*targets: SuitePath, file: SuitePath | None = None) -> list[Diagnostic]:
    """Everything that is wrong with the suites, found with no call. `file` is tried as the eval of one version."""
    try:
        project = open_project(*targets)
        if file:
            if len(targets) != 1:
                raise Problem("a file is checked as the eval of one version", "Name that version's ref.")
            return check_eval(resolve(project, "prompts", os.fspath(targets[0])), Path(file))
    except Problem as problem:
        return problem.diagnostics
    findings = Findings(project.files)
    with findings.at(None):
        project.recording()
    load_targets(project, names_of(targets), findings, Selection(live=not project.config.replay))
    for version in () if targets else all_versions(project):  # also those that no suite uses today
        with findings.at(None):
            version.verify()
    return findings.diagnostics()
