"""What `--baseline` names."""

from collections.abc import Sequence
from pathlib import Path

from promptjury.common.problems import Problem
from promptjury.comparison.revisions import GitRevision
from promptjury.comparison.sides import Baselines
from promptjury.comparison.stored import StoredRuns
from promptjury.comparison.versions import OtherVersion
from promptjury.model.suite import Suite
from promptjury.project.project import Project
from promptjury.project.revision import Revision
from promptjury.project.versions import is_ref, resolve
from promptjury.storage.formats import names_a_report, read_report
from promptjury.storage.store import Store


def find_baselines(project: Project, store: Store, name: str, suites: Sequence[Suite]) -> Baselines:
    if is_ref(name) and "/" in name:
        return OtherVersion(project, resolve(project, "prompts", name), suites)
    if names_a_report(name):
        return StoredRuns(name, read_report(Path(name)).runs, suites)
    stored_runs = store.lookup(name)
    if stored_runs:
        return StoredRuns(f"run {stored_runs[0].batch.id}", [stored.run() for stored in stored_runs], suites)
    try:
        revision = Revision(project.files.top, name)
    except Problem:
        hint = "Name a git revision that has been fetched, a version's ref, a run's id or a results.json."
        raise Problem(f"the baseline `{name}` was not found", hint) from None
    return GitRevision(project, revision, name, suites)
