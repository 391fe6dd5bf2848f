"""Reads a suite's `dataset`: each entry's files or version, its schema, and the rows that it keeps."""

from collections.abc import Sequence
from typing import Any

from promptjury.common.problems import Problem, Source, suggest
from promptjury.grading.json_schema import Schema
from promptjury.loading.cases import CaseReader
from promptjury.loading.datasets.filters import sample, where
from promptjury.loading.datasets.globs import find_files
from promptjury.loading.datasets.rows import FORMATS, read_rows
from promptjury.loading.fields import fields_read_by
from promptjury.loading.manifest.dataset import DatasetSpec
from promptjury.loading.schemas import read_schema
from promptjury.model.suite import Case
from promptjury.project.findings import Findings
from promptjury.project.versions import Version, resolve
from promptjury.syntax.nodes import Node

SCHEMA = "schema.json"

JsonSchema = dict[str, Any]


def cases_file(version: Version) -> str:
    found = [version.path(f"cases.{suffix}") for suffix in FORMATS if version.has(f"cases.{suffix}")]
    if len(found) != 1:
        how_many = "several files" if found else "no file"
        hint = f"Keep one cases.jsonl, .json, .csv, .yaml or .xlsx in {version.path()}."
        raise Problem(f"{version.ref} has {how_many} of cases", hint)
    return found[0]


def version_schema(version: Version) -> JsonSchema | None:
    if not version.has(SCHEMA):
        return None
    return read_schema(version.project, Node(SCHEMA, Source(version.path(SCHEMA))))


def read_version(version: Version, findings: Findings) -> list[Case]:
    """A dataset version by itself, with no suite."""
    schema = version_schema(version)
    rows = read_rows(version.project.files, cases_file(version), schema=schema)
    return list(CaseReader(version.project, findings).read(rows, Schema(schema) if schema else None))


def read_datasets(
    reader: CaseReader, specs: Sequence[DatasetSpec], node: Node, wanted: set[str], variables: dict[str, Any]
) -> tuple[list[Case], JsonSchema | None]:
    """The cases that the entries keep, and a schema that names the fields which they declare.

    `wanted` are the fields that the suite reads, and `variables` are the prompt's.
    """
    cases: list[Case] = []
    schemas = []
    for index, spec in enumerate(specs):
        with reader.findings.at(node[index]):
            if spec.file is None and spec.ref is None:
                if len(specs) > 1:
                    raise Problem("this dataset names no cases", "Give it a `file` or a `ref`.")
                continue  # a new eval has no dataset yet
            entry = _Entry(reader, spec, node[index])
            paths, schema = entry.locate()
            cases += entry.narrow(entry.read(paths, schema, wanted), variables)
            if schema:
                schemas.append(schema)
    if len(schemas) > 1:
        declared = [name for schema in schemas for name in schema.get("properties", {})]
        return cases, {"properties": {name: {} for name in declared}}
    return cases, schemas[0] if schemas else None


class _Entry:
    """One entry of `dataset`. Each method raises Reported if it fails."""

    def __init__(self, reader: CaseReader, spec: DatasetSpec, node: Node) -> None:
        self._reader = reader
        self._project = reader.project
        self._findings = reader.findings
        self._spec = spec
        self._node = node
        self._origin = node["ref" if spec.ref else "file"]

    def locate(self) -> tuple[list[str], JsonSchema | None]:
        """Its files, and the schema that their rows must fit."""
        with self._findings.needing(self._node["schema"]):
            schema = read_schema(self._project, self._node["schema"])
        with self._findings.needing(self._origin):
            if self._spec.ref is None:
                written = (self._spec.file or "").removeprefix("file://")
                return find_files(self._project.files, written, self._node.source.file), schema
            version = resolve(self._project, "datasets", self._spec.ref)
            version.verify()
            return [cases_file(version)], schema or version_schema(version)

    def read(self, paths: list[str], schema: JsonSchema | None, wanted: set[str]) -> list[Case]:
        spec = self._spec
        wanted = wanted | set(spec.metadata)
        if spec.where:
            wanted |= fields_read_by(spec.where)
        if spec.sample and spec.sample.per:
            wanted.add(spec.sample.per)
        validator = Schema(schema) if schema else None
        cases: list[Case] = []
        for path in paths:
            errors_before = self._findings.errors
            with self._findings.at(self._origin):
                files = self._project.files
                rows = read_rows(files, path, wanted, schema, spec.sheet, select=spec.select, columns=spec.columns)
                in_file = list(self._reader.read(rows, validator, spec.metadata))
                if not in_file and self._findings.errors == errors_before:
                    raise Problem(f"`{path}` holds no case", "Add a row. A table needs a header above its rows.")
                cases += in_file
        return cases

    def narrow(self, cases: list[Case], variables: dict[str, Any]) -> list[Case]:
        spec = self._spec
        if not cases:
            return cases
        for index, name in enumerate(spec.metadata):
            if not any(name in case.fields for case in cases):
                source = self._node["metadata"][index].source
                self._findings.error(f"the dataset has no column `{name}`", suggest(name, cases[0].fields), source)
        if spec.where:
            with self._findings.needing(self._node["where"]):
                cases = where(cases, spec.where, variables)
                if not cases:
                    hint = "Loosen it. A table's cells are text, unless `dataset.schema` gives them a type."
                    raise Problem("`where` keeps no row", hint)
        if spec.sample:
            with self._findings.needing(self._node["sample"]):
                cases = sample(cases, spec.sample)
        return cases
