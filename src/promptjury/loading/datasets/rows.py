"""A dataset file of any format to rows."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.values import dig, quote
from promptjury.loading.datasets.delimited import csv_rows
from promptjury.loading.datasets.tables import Columns
from promptjury.model.suite import RESERVED_FIELDS
from promptjury.project.files import Files
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse_cases, parse_json_line

FORMATS = ("jsonl", "ndjson", "json", "yaml", "yml", "csv", "tsv", "xlsx")

_TYPES = {bool: "boolean", int: "integer", float: "number", list: "array", dict: "object", type(None): "null"}
_POINT_MAY_GROUP = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def read_rows(
    files: Files, path: str, wanted: Iterable[str] = (), schema: dict[str, Any] | None = None, sheet: str | None = None
) -> Iterator[Node | Problem]:
    """Each row, or what is wrong with it. `wanted` are the fields that the suite reads."""
    suffix = path.rpartition(".")[2].lower()
    if suffix not in FORMATS:
        raise Problem(f"`{path}` is in no dataset format", f"Save it as one of {', '.join(FORMATS)}.")
    if sheet and suffix != "xlsx":
        raise Problem(f"`{path}` is not a workbook, so it has no sheets", "Remove `sheet`.")
    if suffix in ("jsonl", "ndjson"):
        return _json_lines(files.text(path, limits.DATASET_BYTES).encode(), path)
    if suffix in ("json", "yaml", "yml"):
        return parse_cases(files.text(path, limits.DATASET_BYTES), path)
    properties = (schema or {}).get("properties", {})
    columns = Columns({*wanted, *properties})
    if suffix == "xlsx":
        from promptjury.loading.datasets.workbooks import xlsx_rows

        rows = xlsx_rows(files.read(path, limits.DATASET_BYTES), path, columns, sheet)
    else:
        rows = csv_rows(files.text(path, limits.DATASET_BYTES), path, columns)
    declared = {name: _declared_types(spec, schema) for name, spec in properties.items()}
    types = {name: kinds for name, kinds in declared.items() if kinds and "string" not in kinds}
    return (_typed(row, types, columns.separator) if isinstance(row, Node) else row for row in rows)


def _json_lines(data: bytes, path: str) -> Iterator[Node | Problem]:
    for number, raw in enumerate(io.BytesIO(data), start=1):
        if line := raw.decode().lstrip("\ufeff").rstrip():  # files joined end to end keep their byte-order marks
            if line == "[":
                raise Problem("this is one JSON list, not a case a line", "Rename it to .json.", Source(path, number))
            try:
                yield Node(parse_json_line(line, source := Source(path, number)), source)
            except Problem as problem:
                yield problem


def _declared_types(spec: Any, schema: Any, depth: int = 0) -> set[str]:
    if not isinstance(spec, dict) or depth > 3:
        return set()
    if named := spec.get("type"):
        return {named} if isinstance(named, str) else set(named)
    values = [spec["const"]] if "const" in spec else spec.get("enum", ())
    target = dig(schema, spec.get("$ref", "").removeprefix("#/").replace("/", "."))
    options = (target, *spec.get("anyOf", ()), *spec.get("oneOf", ()), *spec.get("allOf", ()))
    nested = (_declared_types(option, schema, depth + 1) for option in options)
    return {_TYPES.get(type(value), "string") for value in values}.union(*nested)


def _typed(row: Node, types: dict[str, set[str]], separator: str) -> Node | Problem:
    """Cells are strings, unless the dataset's schema types them or they fill a field that has a meaning."""
    cells = row.value
    try:
        for name in [name for name in cells if name in types or name in RESERVED_FIELDS]:
            text, kinds = cells[name].strip(), types.get(name, set())
            if not text and "null" not in kinds:
                del cells[name]
            elif kinds:
                cells[name] = _cell_value(name, text or "null", kinds, separator, row.source)
            else:
                cells[name] = parse_json_line(text, row.source) if name != "id" and text[0] in "[{" else text
    except Problem as problem:
        return Problem(problem.message, problem.hint, row.source)
    return row


def _cell_value(name: str, text: str, kinds: set[str], separator: str, source: Source) -> Any:
    # Semicolons come from places where 1.500 is fifteen hundred.
    if separator == ";" and _POINT_MAY_GROUP.fullmatch(text):
        hint = f"Write {text.replace('.', '')}, or {text}0 for the fraction."
        raise Problem(f"the point in `{name}`, {text}, may mark thousands or a fraction", hint)
    try:
        value = parse_json_line(text.lower() if len(text) <= len("false") and text.isalpha() else text, source)
    except Problem:
        value = text
    if "integer" in kinds and isinstance(value, float) and value.is_integer():
        value = int(value)
    if _TYPES.get(type(value)) in kinds or (type(value) is int and "number" in kinds):
        return value
    hint = "Write it as JSON does: true or false, and numbers like 1234.5, with no thousands separator or unit."
    raise Problem(f"`{name}` must be {' or '.join(sorted(kinds))}, but is {quote(text, 40)}", hint)
