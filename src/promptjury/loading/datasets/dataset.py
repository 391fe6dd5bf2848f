"""A suite's `dataset`: its file or version, its schema, and which of its rows are kept."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from promptjury.cel import EvaluationError, compile_expression
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import MISSING, as_text, dig, digest, quote
from promptjury.grading.json_schema import Schema
from promptjury.loading.assertions import fields_read_by
from promptjury.loading.cases import CaseReader
from promptjury.loading.datasets.rows import FORMATS, read_rows
from promptjury.loading.manifest.dataset import DatasetSpec, SampleSpec
from promptjury.loading.prompts import read_schema
from promptjury.model.suite import Case
from promptjury.project.findings import Findings
from promptjury.project.versions import Version, resolve
from promptjury.syntax.nodes import Node
from promptjury.targets.bindings import case_bindings

SCHEMA = "schema.json"


def cases_file(version: Version) -> str:
    found = [version.path(f"cases.{suffix}") for suffix in FORMATS if version.has(f"cases.{suffix}")]
    if len(found) != 1:
        hint = f"Keep one cases.jsonl, .json, .csv, .yaml or .xlsx in {version.path()}."
        raise Problem(f"{version.ref} has {'several files' if found else 'no file'} of cases", hint)
    return found[0]


def version_schema(version: Version) -> dict[str, Any] | None:
    return read_schema(version.project, Node(SCHEMA if version.has(SCHEMA) else None, Source(version.path(SCHEMA))))


def read_version(version: Version, findings: Findings) -> list[Case]:
    """A dataset version by itself, with no suite."""
    schema = version_schema(version)
    rows = read_rows(version.project.files, cases_file(version), schema=schema)
    return list(CaseReader(version.project, findings).read(rows, Schema(schema) if schema else None))


def read_dataset(
    reader: CaseReader, spec: DatasetSpec, node: Node, wanted: set[str], shared: dict[str, Any]
) -> tuple[list[Case], dict[str, Any] | None]:
    """The cases that the suite keeps, and the schema that they follow."""
    project, findings = reader.project, reader.findings
    with findings.needing(node["schema"]):
        schema = read_schema(project, node["schema"])
    with findings.needing(node["where"]):
        wanted = {*wanted, *spec.metadata, *(fields_read_by(spec.where) if spec.where else ())}
        wanted |= {spec.sample.per} if spec.sample and spec.sample.per else set()
    with findings.needing(node["ref" if spec.ref else "file"]):
        if spec.ref:
            version = resolve(project, "datasets", spec.ref)
            version.verify()
            path, schema = cases_file(version), schema or version_schema(version)
        else:
            path = project.files.find(spec.file or "", node.source.file)
        rows = read_rows(project.files, path, wanted, schema, spec.sheet)
        errors = findings.errors
        cases = list(reader.read(rows, Schema(schema) if schema else None, spec.metadata))
        if not cases and findings.errors == errors:
            raise Problem(f"`{path}` holds no case", "Add a row; a CSV file needs a header above its rows.")
    for index, name in enumerate(spec.metadata):
        if cases and not any(name in case.fields for case in cases):
            findings.error(
                f"the dataset has no column `{name}`", suggest(name, cases[0].fields), node["metadata"][index].source
            )
    if spec.where and cases:
        with findings.needing(node["where"]):
            if not (cases := where(cases, spec.where, shared)):
                raise Problem("`where` keeps no row", "Loosen it. CSV cells are strings, unless a schema types them.")
    if spec.sample:
        with findings.needing(node["sample"]):
            cases = sample(cases, spec.sample)
    return cases, schema


def where(cases: Iterable[Case], condition: str, shared: dict[str, Any], *, sparse: bool = False) -> list[Case]:
    """With `sparse`, a case that lacks a field is left out, as one condition may be put to unlike suites."""
    expression, kept = compile_expression(condition), []
    for case in cases:
        place = f"the case at {case.source.file}:{case.source.line}"
        try:
            keep = expression.evaluate(case_bindings(case.fields_with(shared)))
        except EvaluationError as error:
            if sparse and any(
                dig(case.fields_with(shared), ".".join(path[path[0] == "case" :])) is MISSING
                for path in expression.paths
            ):
                continue
            raise Problem(
                f"`where` fails on {place}: {error}", "Guard a field that some cases lack with has(case.FIELD)."
            ) from None
        if not isinstance(keep, bool):
            raise Problem(f"`where` gives {quote(keep)} for {place}", "Write a comparison, which gives true or false.")
        if keep:
            kept.append(case)
    return kept


def sample(cases: list[Case], spec: SampleSpec) -> list[Case]:
    """Chosen by a digest of each id, so that reordering or adding rows leaves the rest of the choice alone."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        group = "" if spec.per is None else (case.metadata | case.fields).get(spec.per, dig(case.fields, spec.per))
        if group is MISSING:
            raise Problem(
                f"the case at {case.source.file}:{case.source.line} has no `{spec.per}`",
                suggest(str(spec.per), case.fields),
            )
        groups[as_text(group)].append(case)
    chosen = {
        case.id
        for group in groups.values()
        for case in sorted(group, key=lambda case: digest([spec.seed, case.id]))[: spec.n]
    }
    return [case for case in cases if case.id in chosen]
