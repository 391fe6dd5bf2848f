"""Reads XLSX a row at a time. A reader that lays out the whole grid runs out of memory on one far-off cell."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

import openpyxl

from promptjury.common import limits
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import clip
from promptjury.loading.datasets.tables import HEADER_WITHIN, Line, Table, TableReader, filled_lines
from promptjury.syntax.builder import too_long
from promptjury.syntax.nodes import Node

_PLAIN_FORMAT = re.compile(r"0+(\.(?P<decimals>0+))?(?P<percent>%)?")
"""A number format such as `0.00`, `0%` or `00000`."""
_ROWS_AT_A_TIME = 100


class _NoValue(str):
    """The text of a cell that holds an error, or a formula that was never worked out."""


class _Workbook:
    def __init__(self, data: bytes, file: str) -> None:
        self._file = file
        with _reading(file):
            size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
            _check_unpacked(size, file)
            if size > max(len(data) * limits.WORKBOOK_COMPRESSION, limits.MIB):
                message = f"`{file}` unpacks to more than {limits.WORKBOOK_COMPRESSION} times its size"
                raise Problem(message, "Save it as CSV.")
            # One reading has each formula's saved value. Only the other tells a formula with none from an empty cell.
            self._values = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            self._formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False)

    def sheets(self, *, hidden_too: bool) -> list[str]:
        return [sheet.title for sheet in self._values.worksheets if hidden_too or sheet.sheet_state == "visible"]

    def lines(self, sheet: str) -> Iterator[Line]:
        return filled_lines(self._padded_rows(sheet), self._file)

    def _padded_rows(self, sheet: str) -> Iterator[tuple[int, list[str]]]:
        """A workbook leaves out the empty cells at the end of a row, which a CSV file would have."""
        characters = 0
        width = 0
        for number, cells in enumerate(self._rows(sheet), start=1):
            lengths = [len(cell) for cell in cells if cell]
            if lengths:
                if max(lengths) > limits.CELL_CHARACTERS:
                    raise too_long(Source(self._file, number))
                characters += sum(lengths)
                _check_unpacked(characters, self._file)  # any number of cells may share one stored text
                width = max(width, len(cells))
                cells += [""] * (width - len(cells))
            yield number, cells

    def _rows(self, sheet: str) -> Iterator[list[str]]:
        values: Any = self._values[sheet]
        formulas: Any = self._formulas[sheet]
        values.reset_dimensions()  # some programs state them wrongly, which would drop rows
        formulas.reset_dimensions()
        rows = zip(values.iter_rows(), formulas.iter_rows(values_only=True), strict=True)
        while True:
            with _reading(self._file):
                batch = [list(map(_cell_text, *row)) for row in islice(rows, _ROWS_AT_A_TIME)]
            if not batch:
                return
            yield from batch


def read_workbook(data: bytes, file: str, reader: TableReader, sheet: str | None) -> Table:
    workbook = _Workbook(data, file)
    sheets = workbook.sheets(hidden_too=sheet is not None)
    if sheet is None:
        sheet = _sheet_of_cases(workbook, sheets, reader, file)
    elif sheet not in sheets:
        raise Problem(f"`{file}` has no sheet `{sheet}`", suggest(sheet, sheets))
    table = reader.read(workbook.lines(sheet) if sheet else iter(()), file)
    return table._replace(rows=(_with_values(row, reader) for row in table.rows))


def _sheet_of_cases(workbook: _Workbook, sheets: list[str], reader: TableReader, file: str) -> str | None:
    """The sheet whose header names the most of what the suite reads, or None if every sheet is empty."""
    known_names = {}
    for sheet in sheets:
        if top := list(islice(workbook.lines(sheet), HEADER_WITHIN)):
            known_names[sheet] = reader.names_in(reader.header(top))
    best = [sheet for sheet, known in known_names.items() if known == max(known_names.values())]
    if len(best) > 1:
        message = f"`{file}` has several sheets that could hold the cases: {', '.join(best)}"
        raise Problem(message, "Name one with `dataset.sheet`.")
    return best[0] if best else None


def _with_values(row: Node | Problem, reader: TableReader) -> Node | Problem:
    """A cell with no value is refused only in a column that the suite reads."""
    if isinstance(row, Problem):
        return row
    for name, text in row.value.items():
        if isinstance(text, _NoValue):
            if reader.is_read(name):
                hint = "Correct the cell, and save the workbook from a spreadsheet program."
                return Problem(f"`{name}` holds {clip(text, 60)} in place of a value", hint, row.source)
            row.value[name] = str(text)
    return row


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # they are about styles, and about what saving would lose
            yield
    except Problem:
        raise
    except Exception as error:  # a damaged workbook raises whatever zlib, the XML parser or openpyxl's models do
        message = f"`{file}` is not a workbook that can be read: {clip(str(error), 120)}"
        raise Problem(message, "Save it again as .xlsx or CSV, with no password.") from None


def _check_unpacked(size: int, file: str) -> None:
    if size > limits.DATASET_BYTES:
        raise Problem(f"`{file}` unpacks to more than {limits.size(limits.DATASET_BYTES)}", "Split it.")


def _cell_text(cell: Any, formula: Any) -> str:
    """The cell as it would stand in a CSV file, so that both formats give one result."""
    value = cell.value
    if value is None:
        return _NoValue(formula) if formula and cell.data_type == "n" else ""
    if cell.data_type == "e":
        return _NoValue(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number_text(value, cell.number_format)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    text = str(value).replace("_x000D_", "\r").replace("\r\n", "\n")
    would_be_quoted = "\n" in text and bool(text.strip())
    return text if would_be_quoted else text.strip()


def _number_text(number: float, number_format: str) -> str:
    if shown := _PLAIN_FORMAT.fullmatch(number_format):
        decimals = len(shown["decimals"] or "")
        return format(number, f"0{len(number_format)}.{decimals}{shown['percent'] or 'f'}")
    return f"{number:.15g}" if isinstance(number, float) else str(number)
