"""A dataset file of any format to rows."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.values import quote
from promptjury.workspace.files import Files
from promptjury.workspace.nodes import Node
from promptjury.workspace.parsing import parse, parse_json_line
from promptjury.workspace.suite import RESERVED_FIELDS
from promptjury.workspace.tables import Columns, csv_rows, xlsx_rows

FORMATS = ("jsonl", "ndjson", "json", "yaml", "yml", "csv", "tsv", "xlsx")
ROW_FIELDS = ("input", "expected", "assertion", "notes")
"""The columns of a row that brings its own assertion."""

_TYPES: dict[str, Any] = {"integer": int, "number": int | float, "boolean": bool, "array": list, "object": dict}


def read_rows(
    files: Files, path: str, wanted: Iterable[str] = (), schema: dict[str, Any] | None = None, sheet: str | None = None
) -> Iterator[Node | Problem]:
    """Each row, or what is wrong with it. `wanted` are the fields that the suite reads."""
    suffix = path.rpartition(".")[2].lower()
    if suffix not in FORMATS:
        raise Problem(f"`{path}` is in no dataset format", f"Save it as one of {', '.join(FORMATS)}.")
    if suffix in ("jsonl", "ndjson"):
        return _json_lines(files.text(path, limits.DATASET_BYTES), path)
    if suffix in ("json", "yaml", "yml"):
        return _listed(parse(files.text(path), path))
    properties = (schema or {}).get("properties", {})
    columns = Columns({*RESERVED_FIELDS, *ROW_FIELDS, *wanted, *properties})
    if suffix == "xlsx":
        rows = xlsx_rows(files.read(path, limits.DATASET_BYTES), path, columns, sheet)
    else:
        rows = csv_rows(files.text(path, limits.DATASET_BYTES), path, columns)
    types = {
        name: kinds for name, spec in properties.items() if (kinds := _declared_types(spec)) and "string" not in kinds
    }
    return (_typed(row, types) if isinstance(row, Node) else row for row in rows)


def _json_lines(text: str, path: str) -> Iterator[Node | Problem]:
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if line.strip():
            try:
                yield Node(parse_json_line(line.rstrip(), source := Source(path, number)), source)
            except Problem as problem:
                yield problem


def _listed(node: Node) -> Iterator[Node]:
    if isinstance(node.value, dict) and list(node.value) == ["cases"]:
        node = node["cases"]
    if node.value is not None and not isinstance(node.value, list):
        raise Problem("a dataset is a list of cases", "Put the cases in a list.", node.source)
    return iter(node)


def _declared_types(spec: Any) -> set[str]:
    if not isinstance(spec, dict):
        return set()
    named = spec.get("type", [])
    options = (_declared_types(option) for option in (*spec.get("anyOf", ()), *spec.get("oneOf", ())))
    return {named} if isinstance(named, str) else set(named).union(*options)


def _typed(row: Node, types: dict[str, set[str]]) -> Node | Problem:
    """Cells are strings, unless the dataset's schema types them or they fill a field that has a meaning."""
    cells = row.value
    try:
        for name in cells.keys() & types.keys():
            if text := cells[name].strip():
                cells[name] = _cell_value(name, text, types[name], row.source)
            elif "null" in types[name]:
                cells[name] = None
            else:
                del cells[name]
        for name in (cells.keys() & RESERVED_FIELDS) - types.keys():
            if not (text := cells[name].strip()):
                del cells[name]
            else:
                cells[name] = parse_json_line(text, row.source) if name != "id" and text[0] in "[{" else text
    except Problem as problem:
        return problem
    return row


def _cell_value(name: str, text: str, types: set[str], source: Source) -> Any:
    try:
        value = parse_json_line(text.lower() if "boolean" in types else text, source)
    except Problem:
        value = text
    if "integer" in types and isinstance(value, float) and value.is_integer():
        value = int(value)
    if any(isinstance(value, _TYPES[kind]) for kind in types & _TYPES.keys()):
        return value
    hint = "Write it as JSON does: true or false, and numbers like 1234.5, with no thousands separator or unit."
    raise Problem(f"`{name}` must be {' or '.join(sorted(types))}, but is {quote(text, 40)}", hint, source)
