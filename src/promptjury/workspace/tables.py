"""CSV and XLSX files as people save them: any separator, a title above the header, empty rows, any header case."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from promptjury.common import limits
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import count
from promptjury.workspace.nodes import Node

Line = tuple[int, list[str]]
"""A row's first line, and its cells."""

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_HEADER_WITHIN = 30
_MAY_BE_ABSENT = {"id", "notes", "metadata", "documents", "messages", "assertions"}


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`Expected Answer`, `expected-answer` and `expectedAnswer` are one column."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", name).casefold()


class Columns:
    """Finds a table's header by the names that the suite reads, and spells its columns the suite's way."""

    def __init__(self, wanted: Iterable[str]) -> None:
        self.separator = ","
        self.names: list[str] = []
        """Both are those of the table that was read last."""
        self._exact = set(wanted)
        self._wanted = {fold(name): name for name in sorted(self._exact)}

    def rank(self, lines: list[Line]) -> tuple[tuple[int, int], int]:
        """How much these lines look like a table, and which of them is its header."""
        widths = Counter(len(_trimmed(cells)) for _, cells in lines)
        usual = max(widths, key=lambda width: (widths[width], width), default=0)
        scores = [
            (
                len({fold(cell) for cell in cells if len(cell) < 200} & self._wanted.keys()),
                min(sum(map(bool, cells)), usual),
            )
            for _, cells in lines
        ]
        best = max(scores, default=(0, 0))
        return best, scores.index(best) if scores else 0

    def rows(self, lines: Iterator[Line], file: str) -> Iterator[Node | Problem]:
        """Each row under the header, or what is wrong with it."""
        top = list(islice(lines, _HEADER_WITHIN))
        if not top:
            return
        at = self.rank(top)[1]
        header_line, header = top[at]
        names = self.names = [
            name if name in self._exact else self._wanted.get(fold(name), name) for name in map(str.strip, header)
        ]
        if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
            raise Problem(f"there are two columns called `{repeated[0]}`", "Rename one.", Source(file, header_line))
        width, unnamed = len(_trimmed(names)), "" in _trimmed(names)
        needed = max((n + 1 for n, name in enumerate(names) if name in self._exact - _MAY_BE_ABSENT), default=0)
        for line, cells in chain(top[at + 1 :], lines):
            if cells == header:  # files joined end to end repeat it
                continue
            if len(cells) < needed or (len(cells) > width and any(map(str.strip, cells[width:]))):
                hint = (
                    "Put a cell that holds the separator in double quotes."
                    if len(cells) > width
                    else "Fill in the missing cells, or remove the row."
                )
                yield Problem(
                    f"this row has {count(len(cells), 'cell')}, but the header has {width}", hint, Source(file, line)
                )
                continue
            row = dict(zip(names, cells, strict=False))
            if unnamed or len(names) > width:
                row.pop("", None)
            yield Node(row, Source(file, line))


def csv_rows(text: str, file: str, columns: Columns) -> Iterator[Node | Problem]:
    csv.field_size_limit(limits.CELL_CHARACTERS)
    declared = _SEPARATOR_LINE.match(text)
    text = "\n" + text[declared.end() :] if declared else text
    opening = text[: limits.MIB]

    def fit(separator: str) -> tuple[int, int]:
        return columns.rank(list(islice(_csv_lines(opening, separator, file, strict=False), _HEADER_WITHIN)))[0]

    separator = columns.separator = (
        declared[1] if declared else max("\t" + _SEPARATORS if file.lower().endswith(".tsv") else _SEPARATORS, key=fit)
    )
    return columns.rows(_csv_lines(text, separator, file, strict=True), file)


def _csv_lines(text: str, separator: str, file: str, *, strict: bool) -> Iterator[Line]:
    # A header typed as `a, b` sets its cells apart with a space, and so do the rows below it.
    first = text.lstrip().partition("\n")[0]
    spaced = separator != "\t" and first.count(f"{separator} ") == first.count(separator) > 0
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, strict=strict, skipinitialspace=spaced)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise Problem(
                f"a cell is over {limits.size(limits.CELL_CHARACTERS)}", "Attach it as a document.", Source(file, line)
            ) from None
        hint = 'Close each quoted cell, and write a quote inside one twice: "".'
        raise Problem(f"the quotes in this row do not pair up ({error})", hint, Source(file, line)) from None


def xlsx_rows(data: bytes, file: str, columns: Columns, sheet: str | None) -> Iterator[Node | Problem]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > limits.DATASET_BYTES:
            raise Problem(
                f"`{file}` unpacks to over {limits.size(limits.DATASET_BYTES)}", "Split it, or save it as CSV."
            )
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise Problem(f"`{file}` has no sheet `{sheet}`", suggest(sheet, book.sheet_names))
        sheets = {
            name: list(_sheet_lines(book.get_sheet_by_name(name))) for name in ([sheet] if sheet else book.sheet_names)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Problem(
            f"`{file}` is not a workbook that can be read: {error}", "Save it again as .xlsx or CSV, with no password."
        ) from None
    fits = {name: columns.rank(lines[:_HEADER_WITHIN])[0][0] for name, lines in sheets.items() if lines}
    if len(best := [name for name, fit in fits.items() if fit == max(fits.values())]) > 1:
        raise Problem(
            f"`{file}` has several sheets that could hold the cases: {', '.join(best)}",
            "Name one with `dataset.sheet`.",
        )
    return columns.rows(iter(sheets[best[0]] if best else []), file)


def _sheet_lines(sheet: Any) -> Iterator[Line]:
    for number, values in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        if any(map(str.strip, cells := [_cell_text(value) for value in values])):
            yield number, cells


def _cell_text(value: Any) -> str:
    """As the cell would stand in a CSV file, so that both formats give one result."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) < 1e15 else str(int(value))
    return str(value).replace("\r\n", "\n")


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
