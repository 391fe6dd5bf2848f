"""Tables as people save them: a title above the header, any header case, empty rows, a total at the foot."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import NamedTuple
from unicodedata import normalize

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.values import count, quote
from promptjury.model.suite import RESERVED_FIELDS
from promptjury.syntax.nodes import Node

ROW_FIELDS = ("input", "expected", "assertion", "notes")
"""The columns of a row that brings its own assertion."""
HEADER_WITHIN = 30

_MAY_BE_ABSENT = {*RESERVED_FIELDS, "notes", ""}
_NO_NAME = re.compile(r"[-+]?[\d.,]++|.{80,}|.* .*[.?!]", re.DOTALL)
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d]*+")


class Line(NamedTuple):
    number: int
    cells: list[str]
    apart: bool
    """An empty row stands above it."""

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`Expected Answer`, `expected-answer` and `expectedAnswer` are one column."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", normalize("NFC", name)).casefold()


def filled_lines(rows: Iterable[tuple[int, list[str]]], file: str) -> Iterator[Line]:
    """Of rows with their line numbers, those that hold something."""
    apart, cells_read = False, 0
    for number, cells in rows:
        cells_read += max(len(cells), 10)  # an empty row takes time too
        if len(cells) > limits.COLUMNS or cells_read > limits.TABLE_CELLS:
            message = (
                f"the table is past {limits.COLUMNS:,} columns or {limits.TABLE_CELLS:,} cells, empty ones included"
            )
            raise Problem(message, "Delete the rows and columns that it does not use.", Source(file, number))
        if filled := any(cells):
            yield Line(number, cells, apart)
        apart = not filled


class Columns:
    """Finds a table's header by the names that the suite reads, and spells its columns the suite's way."""

    def __init__(self, wanted: Iterable[str]) -> None:
        self.separator = ","
        self.names: list[str] = []
        """Both are those of the table that was read last."""
        self._wanted = set(wanted)
        self._spellings = {fold(name): name for name in (*RESERVED_FIELDS, *ROW_FIELDS, *sorted(self._wanted))}

    def known(self, line: Line) -> int:
        """How many cells name a column. A lone `notes` or `id` that the suite does not read may be anyone's data."""
        names = {self._spellings.get(fold(cell)) for cell in line.cells if len(cell) < 200} - {None}
        return len(names) if len(names) > 1 or names & self._wanted else 0

    def is_read(self, name: str) -> bool:
        return fold(name) in self._spellings

    def header(self, top: list[Line]) -> Line:
        """The first line to name a column and be more than a title, or else to be as full as most lines are."""
        widths = Counter(len(line.filled) for line in top)
        usual = max(widths, key=lambda width: (widths[width], width))

        def fit(line: Line) -> tuple[bool, int]:
            known = bool(self.known(line))  # not how many: a row of data may well hold more such words
            return known, min(len(line.filled), usual, 2 if known else usual)

        return max(top, key=fit)

    def rows(self, lines: Iterator[Line], file: str) -> Iterator[Node | Problem]:
        """Each row under the header, or what is wrong with it."""
        if not (top := list(islice(lines, HEADER_WITHIN))):
            return
        at = top.index(header := self.header(top))
        self._read_header(header, top[:at], Source(file, header.number))
        names, width = self.names, len(self.names)
        needed = max((n + 1 for n, name in enumerate(names) if name not in _MAY_BE_ABSENT), default=0)
        for index, (line, following) in enumerate(pairwise(chain(top[at + 1 :], lines, [header]))):
            cells, source = line.cells, Source(file, line.number)
            if width > 1 and cells[1:] == header.cells[1:] and fold(cells[0]) == fold(header.cells[0]):
                continue  # files joined end to end repeat it
            if len(cells) < needed or any(cells[width:]):
                mend = "Put a cell that holds the separator in double quotes."
                hint = mend if len(cells) > width else "Fill in the missing cells, or remove the row."
                yield Problem(f"this row has {count(len(cells), 'cell')}, but the header has {width}", hint, source)
            elif (index == 0 or line.apart or following is header) and self._is_remark(line, following is header):
                hint = "Remove it. If it is a case, move it in among the others."
                yield Problem("this row looks like a heading, a note or a total, not a case", hint, source)
            else:
                row = dict(zip(names, chain(cells, [""] * (width - len(cells))), strict=False))
                row.pop("", None)
                yield Node(row, source)

    def _read_header(self, header: Line, above: list[Line], source: Source) -> None:
        known, hint = self.known(header), "Start the table with a row that names its columns as the suite does."
        if not known and (data := next(filter(_NO_NAME.fullmatch, header.cells), None)):
            raise Problem(f"the table has no header: {quote(data, 40)} is not a column's name", hint, source)
        if known < 2 and above and not header.apart and len(above[-1].filled) >= len(header.filled) > 1:
            raise Problem("this row looks like the header, but the row above it is as full", hint, source)
        names = [
            name if name in self._wanted else self._spellings.get(fold(name), name.strip()) for name in header.cells
        ]
        if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
            raise Problem(f"there are two columns called `{repeated[0]}`", "Rename one.", source)
        self.names = names[: max((n + 1 for n, name in enumerate(names) if name), default=0)]

    def _is_remark(self, line: Line, last: bool) -> bool:
        """Asked only of a row at the edge of the table, where a skipped case or an invented one would go unseen."""
        first, *rest = line.filled
        read = [
            cell for name, cell in zip(self.names, line.cells, strict=False) if name in self._wanted or name == "id"
        ]
        return sum(map(bool, self.names)) > 1 and (
            (line.apart and not rest)
            or (not any(read) and not self._wanted.isdisjoint(self.names))
            or (last and bool(_TOTAL.fullmatch(first)) and all(map(_FIGURE.fullmatch, rest)))
        )
