"""Reads CSV and TSV, with whichever separator the file uses."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.loading.datasets.tables import HEADER_WITHIN, Line, Table, TableReader, filled_lines
from promptjury.syntax.builder import too_long

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\n ])"?[,;\t]*(?=\n)', re.IGNORECASE)
"""Excel's way to declare the separator, in the first line."""


def read_csv(text: str, file: str, reader: TableReader) -> Table:
    if text.startswith("```"):
        raise Problem("the table is inside a Markdown fence", "Remove the ``` lines.", Source(file))
    if declared := _SEPARATOR_LINE.match(text):
        data = text[declared.end() :].encode()
        separator = declared[1]
    else:
        data = text.encode()
        candidates = "\t" + _SEPARATORS if file.lower().endswith(".tsv") else _SEPARATORS
        separator = max(candidates, key=lambda candidate: _fit(reader, _top(data, candidate, file)))
    return reader.read(_lines(data, separator, file), file)._replace(separator=separator)


def _top(data: bytes, separator: str, file: str) -> list[Line]:
    top: list[Line] = []
    with suppress(Problem):  # under the wrong separator, quotes need not pair up
        top.extend(islice(_lines(data, separator, file), HEADER_WITHIN))
    return top


def _fit(reader: TableReader, top: list[Line]) -> tuple[float, ...]:
    """How much the top of a file looks like a table under one separator. A greater value is a better fit."""
    if not top:
        return ()
    if reader.columns is not None:
        return (sum(len(line.cells) == len(reader.columns) for line in top),)
    header = reader.header(top)
    lines = top[top.index(header) :]
    as_wide = sum(len(line.cells) == len(header.cells) for line in lines)
    return reader.names_in(header), len(header.cells) > 1, as_wide / len(lines), len(lines)


def _lines(data: bytes, separator: str, file: str) -> Iterator[Line]:
    return filled_lines(_rows(data, separator, file), file)


def _rows(data: bytes, separator: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line. A quoted cell may span lines."""
    number = 1
    row_size = 0
    row_lines: list[str] = []

    def feed() -> Iterator[str]:
        nonlocal row_size
        for line in map(bytes.decode, io.BytesIO(data)):
            row_size += len(line)
            if row_size > limits.ROW_CHARACTERS:
                message = f"this row is longer than {limits.size(limits.ROW_CHARACTERS)}"
                raise Problem(message, "Attach long texts as documents.", Source(file, number))
            row_lines.append(line)
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))  # so that our own limits come first
    try:
        for cells in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True):
            if row_size > limits.CELL_CHARACTERS and max(map(len, cells)) > limits.CELL_CHARACTERS:
                raise too_long(Source(file, number))
            yield number, _without_padding(cells, row_lines)
            number += len(row_lines)
            row_size = 0
            row_lines.clear()
    except csv.Error as error:
        hint = 'Close each quoted cell, and write a quote inside one twice: "".'
        raise Problem(f"the quotes in this row do not pair up ({error})", hint, Source(file, number)) from None


def _without_padding(cells: list[str], row_lines: list[str]) -> list[str]:
    """Spaces around a cell are dropped, unless they stand inside its quotes."""
    stripped = list(map(str.strip, cells))
    if stripped == cells or not any(stripped) or len(cells) > limits.COLUMNS:
        return stripped
    row = "".join(row_lines)
    return [cell if _quoted(cell) in row else cell.strip() for cell in cells]


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
