"""`promptjury import`: checking rows, and adding them to a suite or a dataset."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from msgspec.structs import replace

from promptjury.authoring.appending import appended
from promptjury.authoring.evals import check_is_draft
from promptjury.authoring.reshaping import Reshaping
from promptjury.authoring.unsaved import as_if_saved
from promptjury.common import limits
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Diagnostic, Invalid, Problem, Source
from promptjury.common.values import as_text, digest
from promptjury.grading.json_schema import Schema
from promptjury.loading.assertions import row_assertion
from promptjury.loading.cases import CaseReader
from promptjury.loading.datasets.dataset import cases_file, read_version, version_schema
from promptjury.loading.datasets.rows import FORMATS, read_rows
from promptjury.loading.datasets.tables import fold
from promptjury.loading.loader import SuiteReader
from promptjury.model.suite import Case
from promptjury.project.discovery import SuiteFile, is_suite
from promptjury.project.files import outside_file
from promptjury.project.findings import Findings, Reported
from promptjury.project.project import Project
from promptjury.project.versions import Version, is_ref, resolve
from promptjury.syntax.nodes import Node
from promptjury.validation.selection import Selection, load_targets

_USUAL_COLUMNS = "A row needs `input`, `expected` and `assertion`. For rows of another shape, use --map FIELD=CEL."


class Destination(NamedTuple):
    path: str
    cases: list[Case]
    """Those that it has already."""
    schema: dict[str, Any] | None


@dataclass
class Import:
    """An import that has been checked in full. Nothing is written until `write`."""

    path: Path
    old_content: bytes
    new_content: bytes = b""
    rows: list[dict[str, Any]] = field(default_factory=list)
    rejected: list[Diagnostic] = field(default_factory=list)
    already_there: int = 0
    left_out: int = 0
    """Rows that `--where` did not choose."""

    def write(self) -> None:
        exists = self.path.exists()
        if (self.path.read_bytes() if exists else b"") != self.old_content:
            raise Problem(f"`{self.path.name}` has changed since it was checked", "Run the import again.")
        mode = self.path.stat().st_mode if exists else None
        write_atomically(self.path, [self.new_content])
        if mode:
            self.path.chmod(mode)


def prepare_import(project: Project, file: Path, into: str, reshaping: Reshaping) -> Import:
    """Raises Invalid if the accepted rows would stop a suite from running."""
    destination = _destination(project, into)
    path = destination.path
    old_content = project.files.read(path, limits.DATASET_BYTES) if project.files.exists(path) else b""
    job = Import(project.files.real(path), old_content)
    _sort_rows(job, project, file, destination, reshaping)
    if job.left_out and not (job.rows or job.already_there or job.rejected):
        raise Problem(f"`--where` chooses no row of `{file}`", "Loosen it. The cells of a table are strings.")
    if not (job.rows or job.already_there or job.rejected):
        raise Problem(f"`{file}` holds no row", "A table needs a header above its rows.")
    if job.rows:
        job.new_content = appended(old_content, path, job.rows, key="cases" if is_suite(path) else None)
        _check_suites(project, path, job.new_content)
    return job


def _sort_rows(job: Import, project: Project, file: Path, destination: Destination, reshaping: Reshaping) -> None:
    known = {identity for case in destination.cases for identity in _identities(case)}
    ids = {case.id for case in destination.cases}
    schema = Schema(destination.schema) if destination.schema else None
    files, name = outside_file(file)
    for row in read_rows(files, name, reshaping.columns, destination.schema, select=reshaping.select):
        try:
            if isinstance(row, Problem):
                raise row
            if not reshaping.keeps(row):
                job.left_out += 1
                continue
            fields = _fields(reshaping.apply(row), schema, any_shape=reshaping.is_asked_for)
            case = _as_case(project, Node(fields, Source(destination.path)))
            if known.issuperset(_identities(case)):
                job.already_there += 1
                continue
            if case.id and case.id in ids:
                raise Problem(f"another case has the id `{case.id}`", "Give this row another id, or none.")
        except Problem as problem:
            source = replace(row.source, file=str(file)) if row.source else None
            job.rejected.append(Diagnostic("error", problem.message, problem.hint, source))
            continue
        job.rows.append(fields)
        known.update(_identities(case))
        ids.add(case.id)


def _destination(project: Project, into: str) -> Destination:
    files = project.files
    if is_ref(into):
        return _dataset_version(resolve(project, "datasets", into))
    path = files.relative(files.real(files.relative(Path(into))))
    folder = PurePosixPath(path).parent
    version = Version(project, "datasets", folder.parent.name, folder.name)
    if version.path() == str(folder):
        return _dataset_version(version)
    findings = Findings(files)
    cases: list[Case] = []
    if is_suite(path):
        with suppress(Reported):  # the suite's other mistakes may be just what the import mends
            return Destination(path, list(SuiteReader(project, findings, SuiteFile(path)).suite().cases), None)
    elif path.rpartition(".")[2].lower() not in FORMATS or (files.top / path).is_dir():
        hint = "Name a .eval.yaml file, a dataset file, or the ref of a dataset's draft."
        raise Problem(f"`{into}` is neither a suite nor a dataset", hint)
    elif files.exists(path) and files.text(path, limits.DATASET_BYTES).strip():
        cases = list(CaseReader(project, findings).read(read_rows(files, path)))
    findings.raise_if_stopped()
    return Destination(path, cases, None)


def _dataset_version(version: Version) -> Destination:
    check_is_draft(version)
    findings = Findings(version.project.files)
    cases = read_version(version, findings)
    findings.raise_if_stopped()
    return Destination(cases_file(version), cases, version_schema(version))


def _fields(row: Node, schema: Schema | None, *, any_shape: bool) -> dict[str, Any]:
    """The row as it will be written."""
    if any_shape and not isinstance(row.value, dict):
        raise Problem("this row has no named fields", "Name them with --map, as in --map question=row[0].")
    fields = dict(row.value) if isinstance(row.value, dict) else {}
    if not any_shape:
        _check_usual_columns(fields)
    if isinstance(fields.get("id"), float):
        fields["id"] = row["id"].spelling  # 1.10 is not the id 1.1
    if fields.get("assertion"):
        definition = row_assertion(row).definition
        fields["expected"] = definition["value"]
        fields["assertion"] = definition["type"]
        if not fields.get("notes"):
            fields.pop("notes", None)
    if schema and (violation := schema.violation(fields)):
        raise Problem(f"the row does not fit the dataset's schema: {violation}", "Correct the row or the schema.")
    return fields


def _check_usual_columns(fields: dict[str, Any]) -> None:
    for name in ("input", "expected", "assertion"):
        value = fields.get(name)
        # An empty `expected` is for the assertion to refuse, since an exact match may want one.
        if value is None or (name != "expected" and not str(value).strip()):
            raise Problem(f"this row has no `{name}`", _USUAL_COLUMNS)


def _as_case(project: Project, row: Node) -> Case:
    """The case as the destination will read it."""
    findings = Findings(project.files)
    try:
        return CaseReader(project, findings).case(row)
    except Reported:
        first = findings.diagnostics()[0]
        raise Problem(first.message, first.hint) from None


def _identities(case: Case) -> Iterator[str]:
    """What is asked, paired with each check of it. They stay the same when the case is written to a table."""
    texts = {fold(name): as_text(value).replace("\r\n", "\n") for name, value in case.fields.items()}
    content = {name: text for name, text in texts.items() if text and name != "metadata"}
    if not case.assertions:
        yield digest(content)
    for assertion in case.assertions:
        asked = {name: text for name, text in content.items() if name != "expected"}
        yield digest([asked, assertion.definition])


def _check_suites(project: Project, path: str, new_content: bytes) -> None:
    """Any suite may read a dataset. Mistakes that a suite has without the new rows are not held against them."""
    suites = [str(project.files.top / path)] if is_suite(path) else []
    mistakes = _mistakes(as_if_saved(project, path, new_content), suites)
    if not mistakes:
        return
    old_messages = {found.message for found in _mistakes(project, suites)}
    new_mistakes = [found for found in mistakes if found.message not in old_messages]
    if new_mistakes:
        message = f"nothing was written, because the new rows of `{path}` would stop a suite from running"
        hint = "Give the rows the fields that the suite reads, with --map FIELD=CEL, or leave some out with --where."
        raise Invalid([*new_mistakes, Diagnostic("error", message, hint)])


def _mistakes(project: Project, suites: list[str]) -> list[Diagnostic]:
    findings = Findings(project.files)
    load_targets(project, suites, findings, Selection(live=False))
    return [found for found in findings.diagnostics() if found.stops_run]
