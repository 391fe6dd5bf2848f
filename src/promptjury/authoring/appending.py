"""Adding rows to a file's text, leaving its comments and layout as they are."""

import csv
import io
import json
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from promptjury.common.problems import Problem
from promptjury.common.text import decode
from promptjury.common.values import as_text
from promptjury.workspace.parsing import parse
from promptjury.workspace.rows import ROW_FIELDS
from promptjury.workspace.tables import Columns, csv_rows

Rows = list[dict[str, Any]]


def appended(old: bytes, path: str, rows: Rows, *, under_cases: bool) -> bytes:
    """`under_cases` is for a suite, which may have no `cases` yet."""
    original, suffix = decode(old) if not path.lower().endswith(".xlsx") else "", path.rpartition(".")[2].lower()
    text = original.replace("\r\n", "\n")
    text += "\n" if text and not text.endswith("\n") else ""
    if suffix in ("jsonl", "ndjson"):
        text += "".join(f"{_json(row)}\n" for row in rows)
    elif suffix in ("csv", "tsv"):
        text = _to_table(text, path, rows)
    elif suffix in ("json", "yaml", "yml"):
        text = _to_list(text, path, rows, under_cases)
    else:
        raise Problem(
            f"rows cannot be added to `{path}`", "Import into a suite, or a JSONL, JSON, YAML or CSV dataset."
        )
    text = text.replace("\n", "\r\n") if "\r\n" in original else text
    return text.encode("utf-8-sig" if suffix == "csv" and not text.isascii() else "utf-8")  # or Excel misreads it


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _to_table(text: str, path: str, rows: Rows) -> str:
    needed = list(dict.fromkeys(name for row in rows for name in row))
    columns = Columns({*ROW_FIELDS, *needed})
    list(csv_rows(text, path, columns))
    if lacking := [name for name in needed if columns.names and name not in columns.names]:
        raise Problem(f"`{path}` has no column `{lacking[0]}`", "Add it to the header, so that nothing is lost.")
    writer = csv.DictWriter(
        out := io.StringIO(), columns.names or needed, delimiter=columns.separator, lineterminator="\n"
    )
    if not columns.names:
        writer.writeheader()
    writer.writerows({name: as_text(value) for name, value in row.items()} for row in rows)
    return text + out.getvalue()


def _to_list(text: str, path: str, rows: Rows, under_cases: bool) -> str:
    old = parse(text, path).value if text.strip() else None
    keyed = under_cases or isinstance(old, dict)
    wanted = {**old, "cases": [*(old.get("cases") or []), *rows]} if isinstance(old, dict) else [*(old or []), *rows]
    if path.lower().endswith(".json"):
        return _json(wanted, 2) + "\n"
    for attempt in _yaml_splices(text, rows, keyed):
        with suppress(Problem):
            if parse(attempt, path).value == wanted:  # the proof that the splice changed nothing else
                return attempt
    raise Problem(
        f"rows cannot be added to `{path}` as it is laid out", "Write `cases` as a plain block list, with no alias."
    )


class _Quoting(yaml.SafeDumper):
    """Quotes every value, which is then a string to any reader."""

    def represent_str(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if text in ROW_FIELDS else '"')


_Quoting.add_representer(str, _Quoting.represent_str)


def _yaml_splices(text: str, rows: Rows, keyed: bool) -> Iterator[str]:
    block = yaml.dump(rows, Dumper=_Quoting, sort_keys=False, allow_unicode=True, width=1 << 30)
    cases: Any = yaml.compose(text, yaml.SafeLoader)
    if keyed:
        cases = next((value for key, value in cases.value if key.value == "cases"), None)
    if cases is None:
        yield text + (f"cases:\n{textwrap.indent(block, '  ')}" if keyed else block)
    elif not cases.value:  # null, or []
        start, end = cases.start_mark.index, cases.end_mark.index
        rest, _, after = text[end:].partition("\n")
        yield f"{text[:start].rstrip(' ')}{rest}\n{textwrap.indent(block, '  ')}{after}"
    elif cases.flow_style:
        end = cases.value[-1].end_mark.index
        yield f"{text[:end]}, {_json(rows)[1:-1]}{text[end:]}"
    else:
        lines = text.splitlines(keepends=True)
        end = last = cases.end_mark.line
        while lines[last - 1].lstrip()[:1] in ("", "#"):  # these introduce the next key
            last -= 1
        for at in (last, end):
            yield "".join([*lines[:at], textwrap.indent(block, " " * cases.start_mark.column), *lines[at:]])
