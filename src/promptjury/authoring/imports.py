"""`promptjury import`: rows that bring their own assertion, added to a suite or a dataset."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec.structs import replace

from promptjury.authoring.appending import appended
from promptjury.authoring.evals import writable
from promptjury.common import limits
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Diagnostic, Problem, Source
from promptjury.common.values import as_text, digest
from promptjury.grading.json_schema import Schema
from promptjury.loading.assertions import row_assertion
from promptjury.loading.cases import CaseReader
from promptjury.loading.datasets.dataset import cases_file, read_version, version_schema
from promptjury.loading.datasets.rows import FORMATS, read_rows
from promptjury.loading.datasets.tables import ROW_FIELDS, fold
from promptjury.loading.loader import SuiteReader
from promptjury.model.suite import AssertionSpec, Case
from promptjury.project.discovery import SuiteFile, is_suite
from promptjury.project.files import outside_file
from promptjury.project.findings import Findings, Reported
from promptjury.project.project import Project
from promptjury.project.versions import Version, is_ref, resolve
from promptjury.syntax.nodes import Node


@dataclass
class Import:
    """Checked in full; nothing is written until `write`."""

    path: Path
    old: bytes
    rows: list[dict[str, Any]] = field(default_factory=list)
    present: int = 0
    """Valid rows that the target has already."""
    rejected: list[Diagnostic] = field(default_factory=list)
    content: bytes = b""

    def write(self) -> None:
        mode = self.path.stat().st_mode if self.path.exists() else None
        if (self.path.read_bytes() if mode else b"") != self.old:
            raise Problem(f"`{self.path.name}` has changed since it was checked", "Run the import again.")
        write_atomically(self.path, [self.content])
        if mode:
            self.path.chmod(mode)


def prepare_import(project: Project, file: Path, target: str) -> Import:
    path, cases, schema = _target(project, target)
    old = project.files.read(path, limits.DATASET_BYTES) if project.files.exists(path) else b""
    job = Import(project.files.real(path), old)
    known = {_identity(case, spec) for case in cases for spec in case.assertions}
    ids, check = {case.id for case in cases}, Schema(schema) if schema else None
    for row in read_rows(*outside_file(file), schema=schema):
        try:
            fields = _fields(row, check)
            case = _as_case(project, Node(fields, Source(path)))
            if (identity := _identity(case, case.assertions[-1])) in known:
                job.present += 1
                continue
            if case.id and case.id in ids:
                raise Problem(f"the id `{case.id}` is taken", "Give this row another, or none.")
        except Problem as problem:
            source = row.source and replace(row.source, file=str(file))
            job.rejected.append(Diagnostic("error", problem.message, problem.hint, source))
            continue
        job.rows.append(fields)
        known.add(identity)
        ids.add(case.id)
    if not (job.rows or job.present or job.rejected):
        raise Problem(f"`{file}` holds no row", "It needs the columns input, expected and assertion.")
    if job.rows:
        job.content = appended(old, path, job.rows, under_cases=is_suite(path))
    return job


def _target(project: Project, target: str) -> tuple[str, list[Case], dict[str, Any] | None]:
    """The file to add to, the cases that it has, and the schema that they follow."""
    findings, cases, schema = Findings(project.files), [], None
    path = "" if is_ref(target) else project.files.relative(project.files.real(project.files.relative(Path(target))))
    if version := _version_of(project, path) if path else resolve(project, "datasets", target):
        writable(version, "")
        path, cases, schema = cases_file(version), read_version(version, findings), version_schema(version)
    elif is_suite(path):
        with suppress(Reported):  # what else is wrong with the suite may be just what the import mends
            return path, list(SuiteReader(project, findings, SuiteFile(path)).suite().cases), None
    elif path.rpartition(".")[2].lower() not in FORMATS or (project.files.top / path).is_dir():
        raise Problem(f"`{target}` is no suite or dataset", "Name a .eval.yaml file, a dataset file, or a draft's ref.")
    elif project.files.exists(path) and project.files.text(path, limits.DATASET_BYTES).strip():
        cases = list(CaseReader(project, findings).read(read_rows(project.files, path)))
    findings.raise_if_stopped()
    return path, cases, schema


def _version_of(project: Project, path: str) -> Version | None:
    folder = PurePosixPath(path).parent
    version = Version(project, "datasets", folder.parent.name, folder.name)
    return version if version.path() == str(folder) else None


def _fields(row: Node | Problem, schema: Schema | None) -> dict[str, Any]:
    """The row as it will be written."""
    if isinstance(row, Problem):
        raise row
    given = row.value if isinstance(row.value, dict) else {}
    for name in ROW_FIELDS[:3]:
        # An empty `expected` is for the assertion to refuse: an exact match may want one.
        if given.get(name) is None or (name != "expected" and not str(given[name]).strip()):
            raise Problem(f"this row has no `{name}`", "A row needs input, expected and assertion; notes is optional.")
    definition = row_assertion(row).definition
    fields = {name: value for name, value in given.items() if name != "notes" or value}
    if isinstance(given.get("id"), float):
        fields["id"] = row["id"].spelling
    fields |= {"expected": definition["value"], "assertion": definition["type"]}
    if schema and (violation := schema.violation(fields)):
        raise Problem(f"the row does not fit the dataset's schema: {violation}", "Mend the row or the schema.")
    return fields


def _as_case(project: Project, row: Node) -> Case:
    """As the target will read it, so that an import never leaves it broken."""
    findings = Findings(project.files)
    with suppress(Reported):
        return CaseReader(project, findings).case(row)
    raise Problem((first := findings.diagnostics()[0]).message, first.hint)


def _identity(case: Case, assertion: AssertionSpec) -> str:
    """What is asked and checked, in a form that survives being written to a table."""
    texts = {fold(name): as_text(value).replace("\r\n", "\n") for name, value in case.fields.items()}
    asked = {name: text for name, text in texts.items() if text and name not in ("expected", "metadata")}
    return digest([asked, assertion.definition])
