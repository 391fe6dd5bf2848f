"""CSV and TSV, with whichever separator the file uses."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.loading.datasets.tables import HEADER_WITHIN, Columns, Line, filled_lines
from promptjury.syntax.builder import too_long
from promptjury.syntax.nodes import Node

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\n ])"?[,;\t]*(?=\n)', re.IGNORECASE)


def csv_rows(text: str, file: str, columns: Columns) -> Iterator[Node | Problem]:
    if text.startswith("```"):
        raise Problem("the table is inside a Markdown fence", "Remove the ``` lines.", Source(file))
    declared = _SEPARATOR_LINE.match(text)
    data = text[declared.end() if declared else 0 :].encode()

    def fit(separator: str) -> tuple[float, ...]:
        top: list[Line] = []
        with suppress(Problem):  # under the wrong separator, quotes need not pair up
            top.extend(islice(_lines(data, separator, file), HEADER_WITHIN))
        if not top:
            return ()
        header = columns.header(top)
        table = [len(line.cells) == len(header.cells) for line in top[top.index(header) :]]
        return columns.known(header), len(header.cells) > 1, sum(table) / len(table), len(table)

    likely = "\t" + _SEPARATORS if file.lower().endswith(".tsv") else _SEPARATORS
    columns.separator = declared[1] if declared else max(likely, key=fit)
    return columns.rows(_lines(data, columns.separator, file), file)


def _lines(data: bytes, separator: str, file: str) -> Iterator[Line]:
    return filled_lines(_rows(data, separator, file), file)


def _rows(data: bytes, separator: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """Spaces around a cell are dropped, unless they stand inside its quotes."""
    number, size = 1, 0
    raw: list[str] = []

    def feed() -> Iterator[str]:
        nonlocal size
        for line in map(bytes.decode, io.BytesIO(data)):
            if (size := size + len(line)) > limits.ROW_CHARACTERS:
                message = f"this row is over {limits.size(limits.ROW_CHARACTERS)}"
                raise Problem(message, "Attach long texts as documents.", Source(file, number))
            raw.append(line)
            yield line

    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    try:
        for cells in csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=True):
            if size > limits.CELL_CHARACTERS and max(map(len, cells)) > limits.CELL_CHARACTERS:
                raise too_long(Source(file, number))
            if len(cells) <= limits.COLUMNS and (bare := list(map(str.strip, cells))) != cells:
                row = "".join(raw)
                cells = [cell if '"' + cell.replace('"', '""') + '"' in row else cell.strip() for cell in cells]
                cells = cells if any(bare) else bare
            yield number, cells
            number, size = number + len(raw), 0
            raw.clear()
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(Source(file, number)) from None
        hint = 'Close each quoted cell, and write a quote inside one twice: "".'
        raise Problem(f"the quotes in this row do not pair up ({error})", hint, Source(file, number)) from None
