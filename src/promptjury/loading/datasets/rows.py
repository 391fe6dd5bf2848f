"""Reads a dataset file of any format into rows."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.values import count
from promptjury.loading.datasets.cells import CellTypes
from promptjury.loading.datasets.delimited import read_csv
from promptjury.loading.datasets.tables import TableReader
from promptjury.loading.texts import select_from
from promptjury.model.suite import RESERVED_FIELDS
from promptjury.project.files import Files
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse, parse_cases, parse_json_line

FORMATS = ("jsonl", "ndjson", "json", "yaml", "yml", "csv", "tsv", "xlsx")

Rows = Iterator[Node | Problem]
"""Each row, or what is wrong with it."""


def read_rows(
    files: Files,
    path: str,
    wanted: Iterable[str] = (),
    schema: dict[str, Any] | None = None,
    sheet: str | None = None,
    *,
    select: str | None = None,
    columns: Sequence[str] | None = None,
) -> Rows:
    """`wanted` are the fields that the suite reads. The other arguments are the dataset's keys of the same names."""
    suffix = path.rpartition(".")[2].lower()
    if suffix not in FORMATS:
        raise Problem(f"`{path}` is not in a format for datasets", f"Save it as one of {', '.join(FORMATS)}.")
    if sheet and suffix != "xlsx":
        raise Problem(f"`{path}` is not a workbook, so it has no sheets", "Remove `sheet`.")
    if select and suffix not in ("json", "yaml", "yml"):
        raise Problem(f"`select` picks from a JSON or YAML file, which `{path}` is not", "Remove `select`.")
    if suffix in ("csv", "tsv", "xlsx"):
        return _table_rows(files, path, wanted, schema or {}, sheet, columns)
    text = files.text(path, limits.DATASET_BYTES)
    rows: Rows
    if select:
        rows = _listed(select_from(parse(text, path), select.split(".")))
    elif suffix in ("jsonl", "ndjson") or (suffix == "json" and _is_json_lines(text)):
        rows = _json_lines(text.encode(), path)
    else:
        rows = parse_cases(text, path, partial(_list_of_cases, set(wanted)))
    return map(partial(_with_names, columns), rows) if columns else rows


def _table_rows(
    files: Files,
    path: str,
    wanted: Iterable[str],
    schema: dict[str, Any],
    sheet: str | None,
    columns: Sequence[str] | None,
) -> Rows:
    reader = TableReader({*wanted, *schema.get("properties", {})}, columns)
    if path.lower().endswith(".xlsx"):
        from promptjury.loading.datasets.workbooks import read_workbook

        table = read_workbook(files.read(path, limits.DATASET_BYTES), path, reader, sheet)
    else:
        table = read_csv(files.text(path, limits.DATASET_BYTES), path, reader)
    return map(CellTypes(schema, table.names, table.separator).apply, table.rows)


def _is_json_lines(text: str) -> bool:
    """Whether the first line is a whole object, and more follows it."""
    first_line, _, rest = text.lstrip().partition("\n")
    if first_line.startswith("{") and rest.strip():
        with suppress(msgspec.MsgspecError, RecursionError):
            msgspec.json.decode(first_line, type=msgspec.Raw)
            return True
    return False


def _json_lines(data: bytes, path: str) -> Rows:
    for number, raw in enumerate(io.BytesIO(data), start=1):
        line = raw.decode().lstrip("\ufeff").rstrip()  # files that are joined end to end keep their byte-order marks
        if not line:
            continue
        source = Source(path, number)
        is_the_only_line = number == 1 and not data[len(raw) :].strip()
        if line == "[" or (is_the_only_line and line.startswith("[{")):
            raise Problem("this file is one JSON list, not one case on each line", "Rename it to .json.", source)
        try:
            yield Node(parse_json_line(line, source), source)
        except Problem as problem:
            yield problem


def _list_of_cases(wanted: set[str], root: Node) -> Iterable[Node]:
    """The rows of a JSON or YAML file: a list, what it has under `cases`, or the one case that it is."""
    if not isinstance(root.value, dict):
        return _listed(root)
    if "cases" in root.value:
        if root["assertions"].value:
            hint = "Move them to the suite, or add `select: cases` to read only the cases."
            raise Problem("a dataset's own `assertions` would not be checked", hint, root["assertions"].source)
        return _listed(root["cases"])
    if _is_by_columns(root.value):
        hint = 'Write a list of cases, as pandas does with `orient="records"`. If it is one case, put it in a list.'
        raise Problem("this file seems to hold a table by its columns, not by its rows", hint, root.source)
    has_plain_values = any(not isinstance(value, dict) for value in root.value.values())
    if not wanted.isdisjoint(root.value) or (has_plain_values and not _lists_of_rows(root.value)):
        return [root]
    return _listed(root)


def _is_by_columns(mapping: dict[str, Any]) -> bool:
    """Whether each key holds the same number of plain values, in a list or under the numbers of the rows."""
    lengths = set()
    for name, column in mapping.items():
        if isinstance(column, dict) and all(map(str.isdigit, column)):
            column = list(column.values())
        if name == "documents" or not isinstance(column, list) or not column or isinstance(column[0], dict | list):
            return False
        lengths.add(len(column))
    return len(lengths) == 1


def _listed(node: Node) -> Iterator[Node]:
    if isinstance(node.value, list | None):
        return iter(node)
    hint = "Put the cases in a list."
    if isinstance(node.value, dict) and (keys := _lists_of_rows(node.value)):
        hint = f"If they are under `{keys[0]}`, name that with `dataset.select`."
    raise Problem("a dataset must be a list of cases", hint, node.source)


def _lists_of_rows(mapping: dict[str, Any]) -> list[str]:
    """The keys that could hold the rows."""
    lists = {key: value for key, value in mapping.items() if isinstance(value, list) and key not in RESERVED_FIELDS}
    return [key for key, items in lists.items() if items and isinstance(items[0], dict | list)]


def _with_names(columns: Sequence[str], row: Node | Problem) -> Node | Problem:
    """Names the values of a row that is a list, or a lone value."""
    if isinstance(row, Problem):
        return row
    if isinstance(row.value, dict):
        return Problem("this row names its own fields", "Remove `columns` from the dataset.", row.source)
    values = row.value if isinstance(row.value, list) else [row.value]
    if len(values) != len(columns):
        message = f"this row has {count(len(values), 'value')}, but `columns` names {len(columns)}"
        return Problem(message, "Give each row one value for each column.", row.source)
    return Node({name: value for name, value in zip(columns, values, strict=True) if name}, row.source)
