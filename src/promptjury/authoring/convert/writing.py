"""Writes a conversion's files. It checks everything first, and replaces nothing that the user has."""

import os
import re
import textwrap
from contextlib import suppress
from typing import Any

import yaml

from promptjury.authoring.convert.conversion import Conversion
from promptjury.common.assets import asset
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Diagnostic, Problem
from promptjury.common.text import decode
from promptjury.project.project import CONFIG
from promptjury.syntax.parsing import parse

_PROVIDERS_LINE = re.compile(r"^providers:[ \t]*(?:#.*)?\n(?=(?:[ \t]*(?:#.*)?\n)*(?P<indent> +)[^\s#])", re.MULTILINE)
_ONE_LINE_CHARACTERS = 100


def write_conversion(conversion: Conversion) -> None:
    top = conversion.files.top
    texts = {}
    if conversion.providers:
        with conversion.problems_as_todo(conversion.project.node):
            texts[conversion.project.root / CONFIG] = _config_with_providers(conversion)
    for name in sorted(conversion.adapters):
        path = top / conversion.out / "adapters" / name
        if not os.path.lexists(path):
            texts[path] = asset(f"adapters/{name}")
    for name, keys in conversion.suites.items():
        path = top / conversion.out / f"{name}.eval.yaml"
        if os.path.lexists(path):
            hint = "Delete it to convert again, or choose another folder with --out."
            raise Problem(f"`{os.path.relpath(path)}` exists already, so nothing was written", hint)
        texts[path] = _suite_text(conversion, keys)
    for path, text in texts.items():
        write_atomically(path, [text.encode()])
        conversion.written.append(path)


def _suite_text(conversion: Conversion, keys: dict[str, Any]) -> str:
    sections = [f"# Converted from {conversion.from_suite(conversion.file)}.\n"]
    if conversion.todo:
        sections.append(to_yaml({"todo": [_sentence(found) for found in conversion.todo]}))
    sections += [to_yaml({key: value}) for key, value in keys.items()]
    return "\n".join(sections)


def _sentence(found: Diagnostic) -> str:
    assert found.source
    return f"{found.source.file}:{found.source.line}: {found.message}. {found.hint}"


def _config_with_providers(conversion: Conversion) -> str:
    """The text of promptjury.yaml with the new entries. Every line that it has stays as it is."""
    path = conversion.project.root / CONFIG
    original = decode(path.read_bytes()) if path.exists() else ""
    text = original.replace("\r\n", "\n")
    if text and not text.endswith("\n"):
        text += "\n"
    entries = to_yaml(conversion.providers)
    heading = _PROVIDERS_LINE.search(text)
    if heading:
        text = text[: heading.end()] + textwrap.indent(entries, heading["indent"]) + text[heading.end() :]
    else:
        text += to_yaml({"providers": conversion.providers})

    settings = conversion.project.node.value or {}
    wanted = {**settings, "providers": {**(settings.get("providers") or {}), **conversion.providers}}
    with suppress(Problem):
        if parse(text, CONFIG).value == wanted:
            return text.replace("\n", "\r\n") if "\r\n" in original else text
    in_one_line = yaml.safe_dump(conversion.providers, default_flow_style=True, sort_keys=False, width=1 << 30).strip()
    raise Problem(f"entries cannot be added to {CONFIG} as it is laid out", f"Add these `providers`: {in_one_line}")


class _ReadableDumper(yaml.SafeDumper):
    """Writes long text as a block, and a short list or mapping of plain values on one line."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None
        if "\n" in text:
            style = "|"
        elif re.fullmatch(r"[-+]?\.?\d[\w.+-]*", text):
            style = "'"  # YAML 1.1, which PyYAML writes, would leave `1e3` bare, and we would read a number.
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=style)

    def represent_items(self, items: list[Any]) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=_fits_one_line(items, items))

    def represent_fields(self, fields: dict[str, Any]) -> yaml.MappingNode:
        is_assertion = "type" in fields and _fits_one_line(fields, fields.values())
        return self.represent_mapping("tag:yaml.org,2002:map", fields, flow_style=is_assertion)


_ReadableDumper.add_representer(str, _ReadableDumper.represent_text)
_ReadableDumper.add_representer(list, _ReadableDumper.represent_items)
_ReadableDumper.add_representer(dict, _ReadableDumper.represent_fields)


def _fits_one_line(whole: Any, members: Any) -> bool:
    if any(isinstance(member, dict | list) or "\n" in str(member) for member in members):
        return False
    return len(str(whole)) <= _ONE_LINE_CHARACTERS


def to_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_ReadableDumper, sort_keys=False, allow_unicode=True, width=1 << 30)
