"""Turns the rows of a dataset or a manifest into cases."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from unicodedata import normalize

from msgspec.structs import replace

from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.common.settings import listed
from promptjury.common.values import as_text, digest
from promptjury.grading.definitions import runs_code
from promptjury.grading.json_schema import Schema
from promptjury.loading.assertions import ROW_ASSERTIONS, assertion_nodes, read_assertion, row_assertion
from promptjury.loading.datasets.tables import fold
from promptjury.loading.documents import describe_document
from promptjury.loading.manifest.dataset import FileFieldSpec
from promptjury.loading.misplaced import refuse_misplaced_assertions
from promptjury.loading.tools import read_case_tools
from promptjury.model.messages import Document, Message
from promptjury.model.suite import AssertionSpec, Case
from promptjury.project.findings import Findings, Reported
from promptjury.project.project import Project
from promptjury.providers.chat_logs import standard_turn
from promptjury.providers.message_forms import FormError, read_messages
from promptjury.syntax.nodes import Node

_ROW_ASSERTIONS = {fold(name) for name in ROW_ASSERTIONS}


@dataclass(frozen=True)
class CaseRules:
    """What a suite says about the fields of its cases."""

    manifest: str | None = None
    """The suite's own file. Only the cases that are written there may run code."""
    searched_for: Sequence[str] = ()
    """The fields that assertions look for in the output, as text."""
    files: Sequence[FileFieldSpec] = ()
    tools_field: str | None = None


class CaseReader:
    """Reads the cases of one suite, and gives each an id that no other has."""

    def __init__(self, project: Project, findings: Findings, rules: CaseRules | None = None) -> None:
        self.project = project
        self.findings = findings
        self._rules = rules or CaseRules()
        self._by_id: dict[str, Case] = {}
        self._copies: dict[str, int] = {}
        self._describe_document = cache(partial(describe_document, project))
        self._file_text = cache(partial(project.files.text, limit=limits.CELL_CHARACTERS))

    def read(
        self, rows: Iterable[Node | Problem], schema: Schema | None = None, copied: Sequence[str] = ()
    ) -> Iterator[Case]:
        """`copied` names the fields to copy into the metadata. A bad row is reported and left out."""
        findings = self.findings
        errors_before = findings.errors
        for row in rows:
            if len(self._by_id) >= limits.CASES:
                findings.error(f"a suite can hold at most {limits.CASES:,} cases", "Split it.", row.source)
                return
            if findings.errors - errors_before >= limits.BAD_ROWS:
                message = f"reading stopped here, after {limits.BAD_ROWS:,} errors"
                findings.error(message, "Correct the rows above.", row.source)
                return
            if isinstance(row, Problem):
                findings.add("error", row)
                continue
            try:
                if schema:
                    _check_schema(row, schema)
                yield self._with_unique_id(self.case(row, copied))
            except Problem as problem:
                findings.add("error", problem, row.source)
            except Reported:
                continue

    def case(self, row: Node, copied: Sequence[str] = ()) -> Case:
        """The case's id is empty if the row has none. Raises Problem or Reported."""
        if not isinstance(row.value, dict):
            hint = "Write it like {question: TEXT, expected: TEXT}, or name the values with `dataset.columns`."
            raise Problem("a case must be a mapping of fields to values", hint)
        fields = dict(row.value)
        has_id = fields.pop("id", None) is not None
        has_assertions = bool(fields.pop("assertions", None))
        name = _written_id(row["id"]) if has_id else ""
        assertions = self._assertions(row["assertions"]) if has_assertions else ()
        refuse_misplaced_assertions(row, fields)
        self._refuse_respelt_numbers(row)

        metadata = fields.pop("metadata", None) or {}
        if not isinstance(metadata, dict):
            raise Problem("`metadata` must be a mapping", 'Write it like {"priority": "high"}.', row["metadata"].source)
        if "assertion" in fields and _has_assertion_column(fields):
            assertion_type = fields.pop("assertion")
            if str(assertion_type or "").strip():
                assertions += (row_assertion(row),)
            notes = fields.pop("notes", None)
            if notes not in (None, ""):
                metadata = {"notes": notes} | metadata
        if copied:
            metadata = {column: fields[column] for column in copied if column in fields} | metadata

        for spec in self._rules.files:
            if fields.get(spec.field) not in (None, ""):
                fields[spec.field] = self._text_of_files(row[spec.field], spec)
        messages = _messages(row["messages"]) if "messages" in fields else ()
        documents = self._documents(row["documents"]) if fields.get("documents") else ()
        content = digest([_however_saved(fields), [document.digest for document in documents]], 16)
        if metadata:
            fields["metadata"] = metadata
        case = Case(name, content, row.source, fields, messages, documents, assertions)
        if self._rules.tools_field:
            toolset = read_case_tools(self.findings, row[self._rules.tools_field])
            case = replace(case, tools=tuple(toolset.tools.values()), handlers=toolset.handlers)
        return case

    def _assertions(self, node: Node) -> tuple[AssertionSpec, ...]:
        errors_before = self.findings.errors
        specs = []
        for written in assertion_nodes(node):
            with self.findings.at(written):
                if isinstance(written.value, dict) and "use" in written.value:
                    raise Problem("a case's own assertions cannot have `use`", "Move it to the suite's `assertions`.")
                spec = read_assertion(self.project, self.findings, written, templated=False)
                if runs_code(spec.definition) and written.source.file != self._rules.manifest:
                    hint = "Move it to the suite's `assertions`, or move this case to the suite's `cases`."
                    raise Problem("this assertion runs code, which a row of a dataset may not ask for", hint)
                specs.append(spec)
        if self.findings.errors > errors_before:
            raise Reported
        return tuple(specs)

    def _refuse_respelt_numbers(self, row: Node) -> None:
        for name in self._rules.searched_for:
            number = row.value.get(name)
            if type(number) is float and row[name].spelling != as_text(number):
                message = f"{row[name].spelling} is a number, so the output would be searched for {as_text(number)}"
                raise Problem(message, "Put it in quotes.", row[name].source)

    def _with_unique_id(self, case: Case) -> Case:
        if not case.id:
            case = replace(case, id=self._id_from_content(case))
        first = self._by_id.setdefault(case.id, case)
        if first is not case:
            message = f"the id `{case.id}` is also used at {first.source.file}:{first.source.line}"
            raise Problem(message, "Give each case its own.")
        return case

    def _id_from_content(self, case: Case) -> str:
        """Cases with the same content are numbered from the second on."""
        content = case.digest
        if case.assertions:
            content = digest([case.digest, [spec.definition for spec in case.assertions]])
        name = content[:10]
        copies = self._copies.get(name, 0) + 1
        self._copies[name] = copies
        return name if copies == 1 else f"{name}-{copies}"

    def _text_of_files(self, node: Node, spec: FileFieldSpec) -> Any:
        if isinstance(node.value, list):
            return [self._text_of_files(item, spec) for item in node]
        with self.findings.needing(node):
            path = _written_path(node.value)
            if path is None:
                message = f"`{spec.field}` must be a path, because the suite lists it under `files`"
                raise Problem(message, "Write the path, or take the field out of `files`.")
            text = self._file_text(self._find(path, node))
        return text.strip() if spec.trim else text

    def _find(self, path: str, node: Node) -> str:
        """A path is relative to the file that holds it. One that is relative to the suite is found too."""
        try:
            return self.project.files.find(path, node.source.file)
        except Problem as problem:
            try:
                return self.project.files.find(path, self._rules.manifest or node.source.file)
            except Problem:
                raise problem from None

    def _documents(self, node: Node) -> tuple[Document, ...]:
        documents = []
        for index, written in enumerate(listed(node.value)):
            with self.findings.needing(node[index]):
                path = _written_path(written)
                if path is None:
                    hint = "Write it like [invoice.pdf]. If the field holds other data, rename it."
                    raise Problem("`documents` must list the paths of files", hint)
                documents.append(self._describe_document(self.project.files.find(path, node.source.file)))
        return tuple(documents)


def _check_schema(row: Node, schema: Schema) -> None:
    if violation := schema.violation(row.value):
        message = f"the case does not fit the dataset's schema: {violation}"
        raise Problem(message, "Correct the case or the schema.", row.at(violation.path).source)


def _written_id(node: Node) -> str:
    if isinstance(node.value, list | dict):
        raise Problem("`id` must be text or a number", "Give the case a short name.", node.source)
    return node.spelling.strip()


def _written_path(value: Any) -> str | None:
    """A path may be written as `a.txt`, `file://a.txt`, `{file: a.txt}` or `{path: a.txt}`."""
    if isinstance(value, dict) and len(value) == 1:
        value = value.get("file", value.get("path"))
    return value.removeprefix("file://") if isinstance(value, str) else None


def _has_assertion_column(fields: dict[str, Any]) -> bool:
    """A dataset of claims to verify may have a field called `assertion` that is only data."""
    return "input" in fields or fold(str(fields["assertion"])) in _ROW_ASSERTIONS


def _however_saved(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields without what depends on how a file was saved: a header's spelling, and how accents are encoded."""
    folded = {fold(name): normalize("NFC", value) if type(value) is str else value for name, value in fields.items()}
    return folded if len(folded) == len(fields) else fields


def _messages(node: Node) -> tuple[Message, ...]:
    if not isinstance(node.value, list | None):
        hint = "Write each turn like {role: user, content: TEXT}. If the field holds other data, rename it."
        raise Problem("`messages` must be a list of turns", hint, node.source)
    turns = []
    for turn in node:
        is_number = isinstance(turn["content"].value, int | float)
        written = turn.value | {"content": turn["content"].spelling} if is_number else turn.value
        turns.append(standard_turn(written))
    try:
        return read_messages(turns)
    except FormError as error:
        raise Problem(error.message, error.hint, node.at(error.path).source) from None
