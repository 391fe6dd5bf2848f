"""`promptjury accept`: listing one case under its suite's `known_failures`."""

from collections.abc import Sequence
from datetime import UTC, date, datetime

from promptjury.authoring.appending import appended
from promptjury.authoring.evals import check_is_draft
from promptjury.common import limits
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Problem, suggest
from promptjury.common.values import some_of
from promptjury.loading.loader import SuiteReader
from promptjury.model.suite import Suite
from promptjury.project.discovery import SuiteFile, discover
from promptjury.project.findings import Findings
from promptjury.project.project import Project


def accept(project: Project, targets: Sequence[str], case_id: str, reason: str, until: date | None) -> str:
    """Returns the path of the manifest that was changed. Its comments and layout stay as they were."""
    if not reason.strip():
        raise Problem("the reason is empty", "Say why the case may fail, for whoever reviews the change.")
    if until and until < datetime.now(UTC).date():
        raise Problem(f"{until} is in the past, so the entry would have no effect", "Give a later date, or none.")

    suite_file, suite = _suite_with_case(project, targets, case_id)
    if suite_file.version:
        check_is_draft(suite_file.version)
    for known in suite.gate.known_failures:
        if known.id == case_id:
            hint = "To change its reason or its date, edit this entry."
            raise Problem(f"`{case_id}` is listed as a known failure already", hint, known.source)

    entry = {"id": case_id, "reason": reason.strip()}
    if until:
        entry["until"] = until.isoformat()
    old_content = project.files.read(suite_file.path, limits.DATASET_BYTES)
    key = "knownFailures" if "knownFailures" in project.parse(suite_file.path).value else "known_failures"
    new_content = appended(old_content, suite_file.path, [entry], key=key)
    path = project.files.real(suite_file.path)
    mode = path.stat().st_mode
    write_atomically(path, [new_content])
    path.chmod(mode)
    return suite_file.path


def _suite_with_case(project: Project, targets: Sequence[str], case_id: str) -> tuple[SuiteFile, Suite]:
    findings = Findings(project.files)
    matches = []
    all_ids: set[str] = set()
    for suite_file in discover(project, targets):
        with findings.at(None):
            suite = SuiteReader(project, findings, suite_file).suite()
            ids = {case.id for case in suite.cases}
            all_ids |= ids
            if case_id in ids:
                matches.append((suite_file, suite))
    findings.raise_if_stopped()

    if not matches:
        raise Problem(f"there is no case `{case_id}`", suggest(case_id, all_ids))
    if len(matches) > 1:
        paths = some_of([suite_file.path for suite_file, _ in matches])
        raise Problem(f"several suites have a case `{case_id}`: {paths}", "Name one of them with --suite.")
    return matches[0]
