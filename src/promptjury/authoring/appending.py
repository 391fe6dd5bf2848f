"""Adding rows to a file's text, leaving its comments and layout as they are."""

import csv
import io
import json
import re
import textwrap
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from promptjury.common.problems import Problem
from promptjury.common.text import decode
from promptjury.common.values import as_text
from promptjury.loading.assertions import ROW_ASSERTIONS
from promptjury.loading.datasets.delimited import csv_rows
from promptjury.loading.datasets.tables import ROW_FIELDS, Columns
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse

Rows = list[dict[str, Any]]

_PLAIN = {"id", *ROW_FIELDS, *ROW_ASSERTIONS}
_CLOSING = re.compile(r"^(---|\.\.\.)\s*\Z", re.MULTILINE)


def appended(old: bytes, path: str, rows: Rows, *, under_cases: bool) -> bytes:
    """`under_cases` is for a suite, which may have no `cases` yet."""
    if (suffix := path.rpartition(".")[2].lower()) == "xlsx":
        raise Problem(
            f"rows cannot be added to `{path}`", "Import into a suite, or a JSONL, JSON, YAML or CSV dataset."
        )
    original = decode(old)
    text = original.replace("\r\n", "\n").replace("\r", "\n")
    text += "\n" if text and not text.endswith("\n") else ""
    if suffix in ("jsonl", "ndjson"):
        text += "".join(f"{_json(row)}\n" for row in rows)
    elif suffix in ("csv", "tsv"):
        text = _to_table(text, path, rows)
    else:
        text = _to_list(text, path, rows, under_cases)
    text = text.replace("\n", "\r\n") if "\r\n" in original else text
    # Excel misreads UTF-8 that has no byte-order mark.
    marked = old.startswith(BOM_UTF8) or (suffix == "csv" and not text.isascii())
    return text.encode("utf-8-sig" if marked else "utf-8")


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _to_table(text: str, path: str, rows: Rows) -> str:
    needed = list(dict.fromkeys(name for row in rows for name in row))
    columns = Columns(needed)
    next(csv_rows(text, path, columns), None)
    if lacking := [name for name in needed if columns.names and name not in columns.names]:
        raise Problem(f"`{path}` has no column `{lacking[0]}`", "Add it to the header, so that nothing is lost.")
    lines = [[as_text(row.get(name, "")) for name in columns.names or needed] for row in rows]
    out = io.StringIO()
    for cells in lines if columns.names else [needed, *lines]:
        bare = all(cell == cell.strip() for cell in cells)  # only quotes keep the spaces around a cell
        quoting: Any = csv.QUOTE_MINIMAL if bare else csv.QUOTE_ALL
        csv.writer(out, delimiter=columns.separator, lineterminator="\n", quoting=quoting).writerow(cells)
    return (text.rstrip("\n") + "\n" if columns.names else "") + out.getvalue()


def _to_list(text: str, path: str, rows: Rows, under_cases: bool) -> str:
    is_json = path.lower().endswith(".json")
    root = parse(text := "[]\n" if is_json and not text.strip() else text, path)
    old, keyed = root.value, under_cases or isinstance(root.value, dict)
    if isinstance(cases := (root["cases"] if keyed else root).value, list | None):
        wanted = {**old, "cases": [*(cases or []), *rows]} if keyed else [*(cases or []), *rows]
        with suppress(yaml.YAMLError):
            for attempt in [_json_splice(text, root, rows)] if is_json else _yaml_splices(text, rows, keyed):
                with suppress(Problem):
                    if parse(attempt, path).value == wanted:  # the proof that the splice changed nothing else
                        return attempt
    raise Problem(
        f"rows cannot be added to `{path}` as it is laid out", "Write `cases` as a plain list, with no alias."
    )


def _json_splice(text: str, root: Node, rows: Rows) -> str:
    lines, absent = text.split("\n"), isinstance(root.value, dict) and "cases" not in root.value
    target = root["cases"] if isinstance(root.value, dict) and not absent else root
    place = target.text_source
    start = sum(len(line) + 1 for line in lines[: place.line - 1]) + place.column - 1
    end = json.JSONDecoder().raw_decode(text, start)[1]
    margin = _margin(lines[place.line - 1])
    added = _json({"cases": rows} if absent else rows, 2).replace("\n", f"\n{margin}")
    return (f"{text[: end - 1].rstrip()},{added[1:]}" if target.value else text[:start] + added) + text[end:]


class _Quoting(yaml.SafeDumper):
    """Quotes every text but the usual words, so that it is a string to any reader."""

    def represent_str(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if text in _PLAIN else '"')

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Quoting.add_representer(str, _Quoting.represent_str)


def _yaml(rows: Rows, *, flow: bool) -> str:
    return yaml.dump(rows, Dumper=_Quoting, sort_keys=False, allow_unicode=True, width=1 << 30, default_flow_style=flow)


def _yaml_splices(text: str, rows: Rows, keyed: bool) -> Iterator[str]:
    """Each way in which the rows might be added."""
    block, margin = _yaml(rows, flow=False), "  " * keyed
    root: Any = yaml.compose(text, yaml.CSafeLoader)
    cases = next((value for key, value in root.value if key.value == "cases"), None) if keyed else root
    if cases is None and keyed and root.flow_style:
        end = root.value[-1][1].end_mark.index
        yield f"{text[:end]}, cases: {_yaml(rows, flow=True).strip()}{text[end:]}"
    elif cases is None:
        body = _CLOSING.sub("", text)
        yield body + "cases:\n" * keyed + textwrap.indent(block, margin) + text[len(body) :]
    elif isinstance(cases, yaml.ScalarNode) or not cases.value:  # null, or []
        rest, _, after = text[cases.end_mark.index :].partition("\n")
        before = f"{text[: cases.start_mark.index].rstrip(' ')}{rest}\n".lstrip("\n")
        yield before + textwrap.indent(block, margin) + after
    elif cases.flow_style:
        end = cases.value[-1].end_mark.index
        yield f"{text[:end]}, {_yaml(rows, flow=True).strip()[1:-1]}{text[end:]}"
    else:
        lines = text.splitlines(keepends=True)
        margin = next((_margin(line) for line in lines[cases.start_mark.line :] if line.lstrip()[:1] == "-"), "")
        end = last = cases.end_mark.line
        while lines[last - 1].lstrip()[:1] in ("", "#"):  # these introduce the next key, unless a text ends in them
            last -= 1
        for at in (last, end):
            yield "".join([*lines[:at], textwrap.indent(block, margin), *lines[at:]])


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
