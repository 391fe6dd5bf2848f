"""XLSX, read a row at a time: a reader that lays out the whole grid runs out of memory on one far-off cell."""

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
from promptjury.loading.datasets.tables import HEADER_WITHIN, Columns, Line, filled_lines
from promptjury.syntax.builder import too_long
from promptjury.syntax.nodes import Node

_PLAIN_FORMAT = re.compile(r"0+(\.(?P<decimals>0+))?(?P<percent>%)?")


def xlsx_rows(data: bytes, file: str, columns: Columns, sheet: str | None) -> Iterator[Node | Problem]:
    with _reading(file):
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        _check_unpacked(size, file)
        if size > max(len(data) * limits.WORKBOOK_COMPRESSION, limits.MIB):
            raise Problem(f"`{file}` unpacks to over {limits.WORKBOOK_COMPRESSION} times its size", "Save it as CSV.")
        # One reading has each formula's saved value; only the other tells a formula with none from an empty cell.
        values, formulas = (
            openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=saved, keep_links=False)
            for saved in (True, False)
        )
    sheets = [each.title for each in values.worksheets if sheet or each.sheet_state == "visible"]
    if sheet and sheet not in sheets:
        raise Problem(f"`{file}` has no sheet `{sheet}`", suggest(sheet, sheets))

    def lines(name: str) -> Iterator[Line]:
        return filled_lines(_rows(values[name], formulas[name], file), file)

    tops = {name: list(islice(lines(name), HEADER_WITHIN)) for name in ([sheet] if sheet else sheets)}
    fits = {name: columns.known(columns.header(top)) for name, top in tops.items() if top}
    if len(best := [name for name, fit in fits.items() if fit == max(fits.values())]) > 1:
        message = f"`{file}` has several sheets that could hold the cases: {', '.join(best)}"
        raise Problem(message, "Name one with `dataset.sheet`.")
    return (_usable(row, columns) for name in best for row in columns.rows(lines(name), file))


class _NoValue(str):
    """What stands in a cell that has an error, or a formula that was never worked out."""


def _usable(row: Node | Problem, columns: Columns) -> Node | Problem:
    if isinstance(row, Problem):
        return row
    for name, text in row.value.items():
        if isinstance(text, _NoValue):
            if columns.is_read(name):
                hint = "Mend it, and save the workbook from a spreadsheet program."
                return Problem(f"`{name}` holds {clip(text, 60)}, and no value", hint, row.source)
            row.value[name] = str(text)
    return row


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # they are about styles, and what saving would lose
            yield
    except Problem:
        raise
    except Exception as error:  # a damaged workbook raises whatever zlib, the XML parser or openpyxl's models do
        message = f"`{file}` is not a workbook that can be read: {clip(str(error), 120)}"
        raise Problem(message, "Save it again as .xlsx or CSV, with no password.") from None


def _check_unpacked(size: int, file: str) -> None:
    if size > limits.DATASET_BYTES:
        raise Problem(f"`{file}` unpacks to over {limits.size(limits.DATASET_BYTES)}", "Split it.")


def _rows(values: Any, formulas: Any, file: str) -> Iterator[tuple[int, list[str]]]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state them wrongly, which would drop rows
    rows = enumerate(zip(values.iter_rows(), formulas.iter_rows(values_only=True), strict=True), start=1)
    size = width = 0
    while True:
        with _reading(file):
            batch = [(number, list(map(_cell_text, *row))) for number, row in islice(rows, 100)]
        if not batch:
            return
        for number, cells in batch:
            if lengths := list(map(len, filter(None, cells))):
                if max(lengths) > limits.CELL_CHARACTERS:
                    raise too_long(Source(file, number))
                _check_unpacked(size := size + sum(lengths), file)  # any number of cells may share one stored text
                width = max(width, len(cells))
                cells += [""] * (width - len(cells))
            yield number, cells


def _cell_text(cell: Any, formula: Any) -> str:
    """As the cell would stand in a CSV file, so that both formats give one result."""
    if (value := cell.value) is None:
        return _NoValue(formula) if formula and cell.data_type == "n" else ""
    if cell.data_type == "e":
        return _NoValue(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and (shown := _PLAIN_FORMAT.fullmatch(cell.number_format)):
        decimals = len(shown["decimals"] or "")
        return format(value, f"0{len(shown[0])}.{decimals}{shown['percent'] or 'f'}")
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    text = str(value).replace("_x000D_", "\r").replace("\r\n", "\n")
    return text if "\n" in text and text.strip() else text.strip()
