"""Reads tables as people save them: with a title above the header, any spelling of a header, and empty rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
"""The header must be among this many lines at the top."""

_MAY_BE_LEFT_OFF = {*RESERVED_FIELDS, "notes", ""}
"""A row may end before these columns."""
_NOT_A_NAME = re.compile(r"[-+]?[\d.,]++|.{80,}|.* .*[.?!]", re.DOTALL)
"""A number, a long text or a sentence."""
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d]*+")
_CELLS_CHARGED_FOR_A_ROW = 10
"""An empty row takes time to read too, so it counts towards the limit on cells."""


class Line(NamedTuple):
    """A row of a table that is not empty."""

    number: int
    cells: list[str]
    after_gap: bool
    """Whether an empty row stands above it."""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Table(NamedTuple):
    names: list[str]
    """The columns, spelt as the suite spells them. A column with no name is not read."""
    rows: Iterator[Node | Problem]
    """Each row, or what is wrong with it."""
    separator: str = ","


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`Expected Answer`, `expected-answer` and `expectedAnswer` are one column."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", normalize("NFC", name)).casefold()


def filled_lines(rows: Iterable[tuple[int, list[str]]], file: str) -> Iterator[Line]:
    """Takes each row with its line number, and gives those that hold something."""
    after_gap = False
    cells_read = 0
    for number, cells in rows:
        cells_read += max(len(cells), _CELLS_CHARGED_FOR_A_ROW)
        if len(cells) > limits.COLUMNS or cells_read > limits.TABLE_CELLS:
            sizes = f"{limits.COLUMNS:,} columns or {limits.TABLE_CELLS:,} cells"
            hint = "Empty cells count too. Delete the rows and columns that the table does not use."
            raise Problem(f"the table has more than {sizes}", hint, Source(file, number))
        is_filled = any(cells)
        if is_filled:
            yield Line(number, cells, after_gap)
        after_gap = not is_filled


class TableReader:
    """Finds a table's header by the fields that a suite reads, which are `wanted`.

    `columns` names the columns of a table that has no header.
    """

    def __init__(self, wanted: Iterable[str], columns: Sequence[str] | None = None) -> None:
        self.columns = columns
        self._wanted = set(wanted)
        self._spellings = {fold(name): name for name in (*RESERVED_FIELDS, *ROW_FIELDS, *sorted(self._wanted))}

    def is_read(self, name: str) -> bool:
        return fold(name) in self._spellings

    def names_in(self, line: Line) -> int:
        """How many cells name a known column. A lone `notes` or `id` that the suite does not read may be data."""
        names = {self._spellings.get(fold(cell)) for cell in line.cells if len(cell) < 200} - {None}
        return len(names) if len(names) > 1 or names & self._wanted else 0

    def header(self, top: list[Line]) -> Line:
        """The first line that names a column and is more than a title, or else that is as full as most lines are."""
        widths = Counter(len(line.filled) for line in top)
        usual_width = max(widths, key=lambda width: (widths[width], width))

        def likelihood(line: Line) -> tuple[bool, int]:
            width = min(len(line.filled), usual_width)
            if self.names_in(line):  # how many does not matter: a row of data may hold more such words
                return True, min(width, 2)
            return False, width

        return max(top, key=likelihood)

    def read(self, lines: Iterator[Line], file: str) -> Table:
        top = list(islice(lines, HEADER_WITHIN))
        if not top:
            return Table([], iter(()))
        if self.columns is not None:
            names = list(self.columns)
            by_folded = {fold(name): name for name in names}
            if sorted(map(fold, top[0].cells)) == sorted(by_folded):  # it has a header after all, in any order
                names = [by_folded[fold(cell)] for cell in top.pop(0).cells]
            return Table(names, self._rows(chain(top, lines), Line(0, names, False), names, file))
        header = self.header(top)
        position = top.index(header)
        self._check_header(header, top[:position], Source(file, header.number))
        names = self._names(header, Source(file, header.number))
        return Table(names, self._rows(chain(top[position + 1 :], lines), header, names, file))

    def _check_header(self, header: Line, above: list[Line], source: Source) -> None:
        hint = "Start the table with a row that names its columns as the suite does, or add `dataset.columns`."
        known = self.names_in(header)
        not_names = [cell for cell in header.cells if _NOT_A_NAME.fullmatch(cell)]
        if not_names and not known:
            message = f"the table has no header: {quote(not_names[0], 40)} is not the name of a column"
            raise Problem(message, hint, source)
        directly_below_another = bool(above) and not header.after_gap
        if known < 2 and directly_below_another and len(above[-1].filled) >= len(header.filled) > 1:
            raise Problem("this row looks like the header, but the row above it is just as full", hint, source)

    def _names(self, header: Line, source: Source) -> list[str]:
        names = [self._name(cell) for cell in header.cells]
        for name, times in Counter(names).items():
            if name and times > 1:
                raise Problem(f"there are two columns called `{name}`", "Rename one.", source)
        while names and not names[-1]:
            names.pop()
        return names

    def _name(self, cell: str) -> str:
        name = cell.strip()
        if cell in self._wanted:
            return cell
        if name.startswith("__"):  # promptfoo's `__expected` is not our `expected`
            return name
        return self._spellings.get(fold(name), name)

    def _rows(self, lines: Iterator[Line], header: Line, names: list[str], file: str) -> Iterator[Node | Problem]:
        width = len(names)
        needed = max((index + 1 for index, name in enumerate(names) if name not in _MAY_BE_LEFT_OFF), default=0)
        for index, (line, following) in enumerate(pairwise(chain(lines, [header]))):
            cells = line.cells
            source = Source(file, line.number)
            is_last = following is header
            at_an_edge = index == 0 or line.after_gap or is_last
            if _repeats(header, line):
                continue
            if len(cells) < needed or any(cells[width:]):
                yield self._wrong_width(len(cells), width, source)
            elif at_an_edge and self._is_remark(line, names, is_last):
                hint = "Remove it. If it is a case, move it in among the others."
                yield Problem("this row looks like a heading, a note or a total, not like a case", hint, source)
            else:
                row = dict(zip(names, cells + [""] * (width - len(cells)), strict=False))
                row.pop("", None)
                yield Node(row, source)

    def _wrong_width(self, cells: int, width: int, source: Source) -> Problem:
        expected = "the header has" if self.columns is None else "`columns` names"
        hint = "Fill in the missing cells, or remove the row."
        if cells > width and self.columns is not None:
            hint = 'Name each column, with "" for one to leave out. A cell that holds the separator needs quotes.'
        elif cells > width:
            hint = "Put a cell that holds the separator in double quotes."
        return Problem(f"this row has {count(cells, 'cell')}, but {expected} {width}", hint, source)

    def _is_remark(self, line: Line, names: list[str], is_last: bool) -> bool:
        """Asked only of a row at an edge of the table, where a skipped case or an invented one would go unseen."""
        if sum(1 for name in names if name) < 2:
            return False
        first, *rest = line.filled
        if line.after_gap and not rest:
            return True
        read = [cell for name, cell in zip(names, line.cells, strict=False) if name in self._wanted or name == "id"]
        if not any(read) and not self._wanted.isdisjoint(names):
            return True
        return is_last and bool(_TOTAL.fullmatch(first)) and all(_FIGURE.fullmatch(cell) for cell in rest)


def _repeats(header: Line, line: Line) -> bool:
    """Files that are joined end to end repeat the header. Its first cell may then start with a byte-order mark."""
    if line.cells[1:] != header.cells[1:] or len(header.filled) < 2:
        return False
    return fold(line.cells[0]) == fold(header.cells[0])
