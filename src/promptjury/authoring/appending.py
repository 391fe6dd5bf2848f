"""Adding rows to a file of any dataset format, leaving its comments and layout as they are."""

import csv
import io
import json
from codecs import BOM_UTF8

from promptjury.authoring.splicing import Rows, with_rows
from promptjury.common.problems import Problem
from promptjury.common.text import decode
from promptjury.common.values import as_text
from promptjury.loading.datasets.delimited import read_csv
from promptjury.loading.datasets.tables import TableReader
from promptjury.syntax.parsing import parse


def appended(old: bytes, path: str, rows: Rows, *, key: str | None = None) -> bytes:
    """`key` names the list of a suite that takes the rows. The suite may not have that list yet."""
    suffix = path.rpartition(".")[2].lower()
    if suffix == "xlsx":
        hint = "Import into a suite, or into a JSONL, JSON, YAML or CSV dataset."
        raise Problem(f"rows cannot be added to the workbook `{path}`", hint)
    original = decode(old)
    text = original.replace("\r\n", "\n").replace("\r", "\n")
    if text and not text.endswith("\n"):
        if suffix in ("yaml", "yml") and parse(text, path).value != parse(text + "\n", path).value:
            message = f"`{path}` ends inside a block of text, which adding to the file would change"
            raise Problem(message, "End the file with a line break, and write `|-` if the text must have none.")
        text += "\n"
    if suffix in ("jsonl", "ndjson"):
        text += "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    elif suffix in ("csv", "tsv"):
        text = _with_table_rows(text, path, rows)
    else:
        text = with_rows(text, path, rows, key)
    if "\r\n" in original:
        text = text.replace("\n", "\r\n")
    # Excel misreads UTF-8 that has no byte-order mark.
    needs_mark = old.startswith(BOM_UTF8) or (suffix == "csv" and not text.isascii())
    return text.encode("utf-8-sig" if needs_mark else "utf-8")


def _with_table_rows(text: str, path: str, rows: Rows) -> str:
    needed = list(dict.fromkeys(name for row in rows for name in row))
    table = read_csv(text, path, TableReader(needed))
    if table.names:
        header = table.names
        text = text.rstrip("\n") + "\n"
    else:
        header = needed
        text = _table_line(header, table.separator)
    for name in needed:
        if name not in header:
            raise Problem(f"`{path}` has no column `{name}`", "Add it to the header, so that nothing is lost.")
    lines = [_table_line([as_text(row.get(name, "")) for name in header], table.separator) for row in rows]
    return text + "".join(lines)


def _table_line(cells: list[str], separator: str) -> str:
    has_outer_spaces = any(cell != cell.strip() for cell in cells)  # only quotes keep them
    line = io.StringIO()
    writer = csv.writer(
        line,
        delimiter=separator,
        lineterminator="\n",
        quoting=csv.QUOTE_ALL if has_outer_spaces else csv.QUOTE_MINIMAL,
    )
    writer.writerow(cells)
    return line.getvalue()
