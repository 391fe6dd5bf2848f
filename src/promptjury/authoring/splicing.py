"""Adding items to a list in a YAML or JSON text, without writing the rest of the text anew."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import yaml

from promptjury.common.problems import Problem
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse

Rows = list[dict[str, Any]]

_END_OF_DOCUMENT = re.compile(r"^(---|\.\.\.)\s*\Z", re.MULTILINE)
_PLAIN_WORD = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][a-z_]*", re.IGNORECASE)
_NEVER_WRAP = 1 << 30


def with_rows(text: str, path: str, rows: Rows, key: str | None) -> str:
    """The list is the one under `key`. With no key, it is the whole document, or the `cases` of a mapping."""
    is_json = path.lower().endswith(".json")
    if is_json and not text.strip():
        text = "[]\n"
    root = parse(text, path)
    if key is None and isinstance(root.value, dict):
        key = "cases"
    existing = root[key].value if key else root.value
    if isinstance(existing, list | None):
        items = [*(existing or []), *rows]
        wanted = {**root.value, key: items} if key else items
        candidates = [_json_splice(text, root, rows, key)] if is_json else _yaml_splices(text, rows, key)
        with suppress(yaml.YAMLError):
            if spliced := _first_that_reads_as(wanted, candidates, path):
                return spliced
    hint = f"Write `{key or 'cases'}` as a plain list, with no alias."
    raise Problem(f"nothing can be added to `{path}` as it is laid out", hint)


def _first_that_reads_as(wanted: Any, candidates: Iterable[str], path: str) -> str | None:
    """Reading the text back proves that the splice changed nothing else."""
    for candidate in candidates:
        with suppress(Problem):
            if parse(candidate, path).value == wanted:
                return candidate
    return None


def _json_splice(text: str, root: Node, rows: Rows, key: str | None) -> str:
    container = root
    addition: Any = rows
    if key and key in root.value:
        container = root[key]
    elif key:
        addition = {key: rows}
    lines = text.split("\n")
    place = container.text_source
    start = sum(len(line) + 1 for line in lines[: place.line - 1]) + place.column - 1
    end = json.JSONDecoder().raw_decode(text, start)[1]
    margin = _margin(lines[place.line - 1])
    added = json.dumps(addition, ensure_ascii=False, indent=2).replace("\n", f"\n{margin}")
    if not container.value:
        return text[:start] + added + text[end:]
    before_closing_bracket = text[: end - 1].rstrip()
    after_opening_bracket = added[1:]
    return f"{before_closing_bracket},{after_opening_bracket}{text[end:]}"


class _QuotingDumper(yaml.SafeDumper):
    """Quotes every text but a plain word, so that any YAML reader takes it as a string."""

    def represent_str(self, text: str) -> yaml.ScalarNode:
        style = None if _PLAIN_WORD.fullmatch(text) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_QuotingDumper.add_representer(str, _QuotingDumper.represent_str)


def _yaml(rows: Rows, *, flow: bool) -> str:
    return yaml.dump(
        rows, Dumper=_QuotingDumper, sort_keys=False, allow_unicode=True, width=_NEVER_WRAP, default_flow_style=flow
    )


def _yaml_splices(text: str, rows: Rows, key: str | None) -> Iterator[str]:
    """Each way in which the rows might be added."""
    root: Any = yaml.compose(text, yaml.CSafeLoader)
    sequence = root
    if key:
        sequence = next((value for name, value in root.value if name.value == key), None)
    block = textwrap.indent(_yaml(rows, flow=False), "  " if key else "")
    if sequence is None and key and root.flow_style:
        end = root.value[-1][1].end_mark.index
        yield f"{text[:end]}, {key}: {_yaml(rows, flow=True).strip()}{text[end:]}"
    elif sequence is None:
        body = _END_OF_DOCUMENT.sub("", text)
        heading = f"{key}:\n" if key else ""
        yield body + heading + block + text.removeprefix(body)
    elif isinstance(sequence, yaml.ScalarNode) or not sequence.value:  # null, or []
        comment, _, following = text[sequence.end_mark.index :].partition("\n")
        preceding = text[: sequence.start_mark.index].rstrip(" ")
        yield f"{preceding}{comment}\n".lstrip("\n") + block + following
    elif sequence.flow_style:
        end = sequence.value[-1].end_mark.index
        items = ", ".join(_yaml([row], flow=True).strip().removeprefix("[").removesuffix("]") for row in rows)
        yield f"{text[:end]}, {items}{text[end:]}"
    else:
        yield from _block_splices(text, sequence, rows)


def _block_splices(text: str, sequence: Any, rows: Rows) -> Iterator[str]:
    """Blank lines and comments after a list usually introduce the next key, but they may end its last text."""
    lines = text.splitlines(keepends=True)
    first_item = next((line for line in lines[sequence.start_mark.line :] if line.lstrip().startswith("-")), "")
    block = textwrap.indent(_yaml(rows, flow=False), _margin(first_item))
    after_comments = sequence.end_mark.line
    before_comments = after_comments
    while lines[before_comments - 1].lstrip()[:1] in ("", "#"):
        before_comments -= 1
    for position in (before_comments, after_comments):
        yield "".join([*lines[:position], block, *lines[position:]])


def _margin(line: str) -> str:
    return line.removesuffix(line.lstrip(" \t"))
