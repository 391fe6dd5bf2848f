"""XLSX, read a row at a time: a reader that lays out the whole grid runs out of memory on one far-off cell."""

import io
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
from promptjury.workspace.builder import too_long
from promptjury.workspace.nodes import Node
from promptjury.workspace.tables import HEADER_WITHIN, Columns, Line, filled_lines


def xlsx_rows(data: bytes, file: str, columns: Columns, sheet: str | None) -> Iterator[Node | Problem]:
    with _reading(file):
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        _check_unpacked(size, file)
        if size > max(len(data) * limits.WORKBOOK_COMPRESSION, limits.MIB):
            raise Problem(f"`{file}` unpacks to over {limits.WORKBOOK_COMPRESSION} times its size", "Save it as CSV.")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheets = {each.title: each for each in book.worksheets if sheet or each.sheet_state == "visible"}
    if sheet and sheet not in sheets:
        raise Problem(f"`{file}` has no sheet `{sheet}`", suggest(sheet, sheets))
    tops = {name: list(islice(_lines(sheets[name], file), HEADER_WITHIN)) for name in ([sheet] if sheet else sheets)}
    fits = {name: columns.known(columns.header(top)) for name, top in tops.items() if top}
    if len(best := [name for name, fit in fits.items() if fit == max(fits.values())]) > 1:
        message = f"`{file}` has several sheets that could hold the cases: {', '.join(best)}"
        raise Problem(message, "Name one with `dataset.sheet`.")
    return columns.rows(_lines(sheets[best[0]], file), file) if best else iter(())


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


def _lines(sheet: Any, file: str) -> Iterator[Line]:
    return filled_lines(_rows(sheet, file), file)


def _rows(sheet: Any, file: str) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would drop rows
    rows, size, width = enumerate(sheet.iter_rows(values_only=True), start=1), 0, 0
    while True:
        with _reading(file):
            batch = list(islice(rows, 100))
        if not batch:
            return
        for number, values in batch:
            cells = ["" if value is None else _cell_text(value) for value in values]
            if lengths := list(map(len, filter(None, cells))):
                if max(lengths) > limits.CELL_CHARACTERS:
                    raise too_long(Source(file, number))
                _check_unpacked(size := size + sum(lengths), file)  # any number of cells may share one stored text
                width = max(width, len(cells))
                cells += [""] * (width - len(cells))
            yield number, cells


def _cell_text(value: Any) -> str:
    """As the cell would stand in a CSV file, so that both formats give one result."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    text = str(value).replace("_x000D_", "\r").replace("\r\n", "\n")
    return text if "\n" in text and text.strip() else text.strip()
