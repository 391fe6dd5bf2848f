"""`promptjury import`: rows that bring their own assertion, added to a suite or a dataset."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from promptjury.authoring.appending import appended
from promptjury.authoring.evals import writable
from promptjury.common import limits
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Diagnostic, Problem
from promptjury.common.values import digest
from promptjury.metrics.json_schema import Schema
from promptjury.workspace.assertions import row_assertion
from promptjury.workspace.cases import CaseReader
from promptjury.workspace.datasets import cases_file, read_version, version_schema
from promptjury.workspace.discovery import Entry, is_suite
from promptjury.workspace.files import outside_file
from promptjury.workspace.findings import Findings, Reported
from promptjury.workspace.loader import SuiteReader
from promptjury.workspace.nodes import Node
from promptjury.workspace.project import Project
from promptjury.workspace.rows import ROW_FIELDS, read_rows
from promptjury.workspace.suite import Case
from promptjury.workspace.versions import is_ref, resolve


@dataclass
class Import:
    """Checked in full; nothing is written until `write`."""

    path: Path
    rows: list[dict[str, Any]] = field(default_factory=list)
    present: int = 0
    """Valid rows that the target has already."""
    rejected: list[Diagnostic] = field(default_factory=list)
    content: bytes = b""

    def write(self) -> None:
        write_atomically(self.path.resolve(), [self.content])


def prepare_import(project: Project, file: Path, target: str) -> Import:
    path, cases, schema = _target(project, target)
    job = Import(project.files.top / path)
    known = {_identity(case.fields, spec.definition) for case in cases for spec in case.assertions}
    ids = {case.id for case in cases}
    for row in read_rows(*outside_file(file)):
        try:
            fields, identity = _checked(row, schema)
            if identity not in known and "id" in fields and str(fields["id"]) in ids:
                raise Problem(f"the id `{fields['id']}` is taken", "Give this row another, or none.")
        except Problem as problem:
            source = problem.source or (row.source if isinstance(row, Node) else None)
            job.rejected.append(
                Diagnostic("error", problem.message, problem.hint, source and replace(source, file=str(file)))
            )
            continue
        job.present += identity in known
        job.rows += [fields] * (identity not in known)
        known.add(identity)
        ids.add(str(fields.get("id")))
    if not (job.rows or job.present or job.rejected):
        raise Problem(f"`{file}` holds no row", "It needs the columns input, expected and assertion.")
    if job.rows:
        old = project.files.read(path, limits.DATASET_BYTES) if project.files.exists(path) else b""
        job.content = appended(old, path, job.rows, under_cases=is_suite(path))
    return job


def _target(project: Project, target: str) -> tuple[str, list[Case], Schema | None]:
    findings, cases, schema = Findings(project.files), [], None
    if is_ref(target):
        version = resolve(project, "datasets", target)
        writable(version, "")
        path, cases, schema = cases_file(version), read_version(version, findings), version_schema(version)
    elif is_suite(path := project.files.relative(Path(target))):
        with suppress(Reported):  # what else is wrong with the suite may be just what the import mends
            return path, list(SuiteReader(project, findings, Entry(path)).suite().cases), None
    else:
        if Path(target).parent.parent.parent.name == "datasets" and Path(target).parent.name != "draft":
            raise Problem(f"`{target}` belongs to a frozen version", "Import into a draft of the dataset.")
        cases = (
            list(CaseReader(project, findings).read(read_rows(project.files, path)))
            if project.files.exists(path)
            else []
        )
    findings.raise_if_stopped()
    return path, cases, Schema(schema) if schema else None


def _checked(row: Node | Problem, schema: Schema | None) -> tuple[dict[str, Any], str]:
    if isinstance(row, Problem):
        raise row
    given = row.value if isinstance(row.value, dict) else {}
    # An empty `expected` is for the assertion to refuse: an exact match may want one.
    if absent := [
        name
        for name in ROW_FIELDS[:3]
        if given.get(name) is None or (name != "expected" and not str(given[name]).strip())
    ]:
        raise Problem(f"this row has no `{absent[0]}`", "A row needs input, expected and assertion; notes is optional.")
    definition = row_assertion(row).definition
    fields = {name: value for name, value in given.items() if name != "notes" or value}
    fields |= {"expected": definition["value"], "assertion": definition["type"]}
    if schema and (violation := schema.violation(fields)):
        raise Problem(f"the row does not fit the dataset's schema: {violation}", "Mend the row or the schema.")
    return fields, _identity(fields, definition)


def _identity(fields: dict[str, Any], assertion: dict[str, Any]) -> str:
    return digest([fields.get("input"), assertion])
