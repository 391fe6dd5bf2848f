"""Rows to cases."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cache, lru_cache, partial
from typing import Any
from unicodedata import normalize

import msgspec
from msgspec.structs import replace

from promptjury.common import limits
from promptjury.common.problems import Problem, suggest
from promptjury.common.settings import listed
from promptjury.common.values import as_text, digest
from promptjury.grading.json_schema import Schema
from promptjury.grading.json_text import read_json
from promptjury.grading.registry import METRICS
from promptjury.loading.assertions import ROW_ASSERTIONS, read_assertions, row_assertion
from promptjury.loading.datasets.tables import fold
from promptjury.loading.documents import describe_document
from promptjury.loading.tools import Toolset, read_case_tools
from promptjury.model.messages import Document, Message
from promptjury.model.suite import Case
from promptjury.project.findings import Findings, Reported
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node

_ROW_ASSERTIONS = set(map(fold, ROW_ASSERTIONS))
_TURN_KEYS = {"role", "content", "tool_calls", "tool_call_id"}
_TURN_HINT = "Write each as {role: user, content: TEXT}; the roles are system, user, assistant and tool."


class CaseReader:
    """Reads the cases of one suite, and keeps their ids apart. `searched` are the fields that it looks for as text."""

    def __init__(
        self, project: Project, findings: Findings, searched: Iterable[str] = (), tools_field: str | None = None
    ) -> None:
        self._tools_field = tools_field
        self.project, self.findings, self._searched = project, findings, tuple(searched)
        self._by_id: dict[str, Case] = {}
        self._copies: dict[str, int] = {}
        self._describe = cache(partial(describe_document, project))

    def read(
        self, rows: Iterable[Node | Problem], schema: Schema | None = None, copied: Iterable[str] = ()
    ) -> Iterator[Case]:
        """`copied` names the fields to copy into the metadata. A bad row is reported and left out."""
        errors = self.findings.errors
        for row in rows:
            if len(self._by_id) >= limits.CASES:
                self.findings.error(f"a suite holds at most {limits.CASES:,} cases", "Split it.", row.source)
                return
            if self.findings.errors - errors >= limits.BAD_ROWS:
                message = f"reading stopped here, after {limits.BAD_ROWS:,} errors"
                self.findings.error(message, "Mend the rows above.", row.source)
                return
            if isinstance(row, Problem):
                self.findings.add("error", row)
                continue
            try:
                if schema and (violation := schema.violation(row.value)):
                    raise Problem(
                        f"the case does not fit the dataset's schema: {violation}",
                        "Mend the case or the schema.",
                        row.at(violation.path).source,
                    )
                yield self._named(self.case(row, copied))
            except Problem as problem:
                self.findings.add("error", problem, row.source)
            except Reported:
                pass

    def case(self, row: Node, copied: Iterable[str] = ()) -> Case:
        """With an empty id, if the row has none."""
        if not isinstance(row.value, dict):
            raise Problem("a case is a mapping of fields to values", "Write it like {question: TEXT, expected: TEXT}.")
        fields = dict(row.value)
        written_id, listed_assertions = fields.pop("id", None), fields.pop("assertions", None)
        if isinstance(written_id, list | dict):
            raise Problem("`id` must be text or a number", "Give it a short name.", row["id"].source)
        _refuse_misplaced_assertions(row, fields)
        for name in self._searched:
            if type(number := fields.get(name)) is float and row[name].spelling != as_text(number):
                message = f"{row[name].spelling} is a number, so the output would be searched for {as_text(number)}"
                raise Problem(message, "Put it in quotes.", row[name].source)
        errors = self.findings.errors
        assertions = (
            read_assertions(self.project, self.findings, row["assertions"], templated=False)
            if listed_assertions
            else ()
        )
        if self.findings.errors > errors:
            raise Reported
        metadata = fields.pop("metadata", None) or {}
        if not isinstance(metadata, dict):
            raise Problem("`metadata` must be a mapping", 'Write it like {"priority": "high"}.', row["metadata"].source)
        if "assertion" in fields and ("input" in fields or fold(str(fields["assertion"])) in _ROW_ASSERTIONS):
            if str(fields.pop("assertion") or "").strip():
                assertions += (row_assertion(row),)
            if (notes := fields.pop("notes", None)) not in (None, ""):
                metadata = {"notes": notes, **metadata}
        if copied:
            metadata = {name: fields[name] for name in copied if name in fields} | metadata
        messages = _messages(row["messages"]) if "messages" in fields else ()
        documents = self._documents(row["documents"]) if fields.get("documents") else ()
        content = digest([_however_saved(fields), [each.digest for each in documents]], 16)
        if metadata:
            fields["metadata"] = metadata
        name = "" if written_id is None else row["id"].spelling.strip()
        toolset = read_case_tools(self.findings, row[self._tools_field]) if self._tools_field else Toolset()
        tools = tuple(toolset.tools.values())
        return Case(name, content, row.source, fields, messages, documents, assertions, tools, toolset.handlers)

    def _named(self, case: Case) -> Case:
        if not case.id:
            name = (
                digest([case.digest, [each.definition for each in case.assertions]]) if case.assertions else case.digest
            )[:10]
            copy = self._copies[name] = self._copies.get(name, 0) + 1
            case = replace(case, id=name if copy == 1 else f"{name}-{copy}")
        if (first := self._by_id.setdefault(case.id, case)) is not case:
            raise Problem(
                f"the id `{case.id}` is also used at {first.source.file}:{first.source.line}", "Give each case its own."
            )
        return case

    def _documents(self, node: Node) -> tuple[Document, ...]:
        documents = []
        for index, written in enumerate(listed(node.value)):
            with self.findings.needing(node[index]):
                path = (
                    written.get("file", written.get("path"))
                    if isinstance(written, dict) and len(written) == 1
                    else written
                )
                if not isinstance(path, str):
                    raise Problem(
                        "`documents` lists the paths of files",
                        "Write it like [invoice.pdf]; for other data, rename the field.",
                    )
                documents.append(self._describe(self.project.files.find(path, node.source.file)))
        return tuple(documents)


def _however_saved(fields: dict[str, Any]) -> dict[str, Any]:
    """A header's spelling, and whether an accent is a character of its own, are no part of a case's content."""
    folded = {fold(name): normalize("NFC", value) if type(value) is str else value for name, value in fields.items()}
    return folded if len(folded) == len(fields) else fields


def _messages(node: Node) -> tuple[Message, ...]:
    if not isinstance(node.value, list | None):
        raise Problem("`messages` must be a list", _TURN_HINT, node.source)
    messages = []
    for turn in node:
        if not isinstance(turn.value, dict):
            raise Problem("a message must be a mapping", _TURN_HINT, turn.source)
        if unknown := turn.value.keys() - _TURN_KEYS:
            raise Problem(
                f"unknown key `{min(unknown)}` in a message",
                suggest(min(unknown), _TURN_KEYS),
                turn[min(unknown)].source,
            )
        content = turn["content"].spelling if isinstance(turn["content"].value, int | float) else turn["content"].value
        calls = [_tool_call(call) for call in listed(turn["tool_calls"].value or [])]
        written = turn.value | {"content": "" if calls and content is None else content, "tool_calls": calls}
        if turn["role"].value == "developer":  # OpenAI's newer name for it
            written["role"] = "system"
        try:
            messages.append(msgspec.convert(written, Message))
        except msgspec.ValidationError as error:
            raise Problem(f"this message cannot be sent: {error}", _TURN_HINT, turn.source) from None
    return tuple(messages)


def _tool_call(call: Any) -> Any:
    """Conversations are pasted from OpenAI's logs, which wrap a call and hold its arguments as JSON text."""
    if not (isinstance(call, dict) and isinstance(function := call.get("function"), dict)):
        return call
    arguments = function.get("arguments")
    with suppress(ValueError):
        arguments = read_json(arguments) if isinstance(arguments, str) else arguments
    return {"id": call.get("id"), "name": function.get("name"), "arguments": arguments}


def _refuse_misplaced_assertions(row: Node, fields: dict[str, Any]) -> None:
    """Any field is a variable, so a misspelt or over-indented `assertions` would silently check nothing."""
    for name, value in fields.items():
        lone = name == "assertion" and _looks_like_assertions([value])
        if lone or _near_assertions(name) or (_looks_like_assertions(value) and name != "expected"):
            raise Problem(
                f"unknown key `{name}`, which would only be a variable", "Did you mean `assertions`?", row[name].source
            )
        if (
            type(value) is dict
            and (key := next(filter(_near_assertions, value), None))
            and _looks_like_assertions(value[key])
        ):
            raise Problem(
                f"`{key}` under `{name}` would only be data",
                "Unindent it, so that the case has `assertions`.",
                row[name][key].source,
            )


@lru_cache(maxsize=4096)
def _near_assertions(name: str) -> bool:
    folded = name.casefold()
    return folded in ("assert", "asserts") or (
        folded != "assertion" and 7 < len(folded) < 13 and SequenceMatcher(None, folded, "assertions").ratio() > 0.87
    )


def _looks_like_assertions(value: Any) -> bool:
    if type(value) is not list or not value:
        return False
    return all(isinstance(item, dict) and str(item.get("type", item.get("kind"))) in METRICS for item in value)
