"""What differs between the two sides, for a reviewer to read."""

import json
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from typing import Any, NamedTuple

import msgspec

from promptjury.common.problems import Problem, Source
from promptjury.common.values import clip
from promptjury.model.suite import MessageTemplate, Prompt
from promptjury.project.files import Files

DIFF_CHARACTERS = 40_000
_MOST_FILES = 20
_LARGEST_FILE_BYTES = 200_000


class Side(NamedTuple):
    prompt: Prompt
    model: str
    entry: dict[str, Any] | None = None
    """The settings of its provider entry, where those of the two sides differ."""


def prompt_diff(old: Side, new: Side) -> str:
    return "\n".join(unified_diff(_describe(old), _describe(new), "baseline", "this change", lineterm=""))


def code_diff(base: Files, today: Files, paths: Sequence[str]) -> str:
    """A unified diff of the first few files. Files that are large or not text are left out."""
    lines: list[str] = []
    for path in paths[:_MOST_FILES]:
        try:
            lines += unified_diff(_lines_of(base, path), _lines_of(today, path), f"a/{path}", f"b/{path}", lineterm="")
        except Problem:
            continue
    return "\n".join(lines)


def joined_diffs(*diffs: str) -> str:
    return clip("\n".join(filter(None, diffs)), DIFF_CHARACTERS)


def first_changed_line(old: Side, new: Side) -> Source | None:
    for index, part in enumerate(new.prompt.parts):
        before = old.prompt.parts[index].text if index < len(old.prompt.parts) else ""
        if before != part.text:
            offset = _first_difference(before.split("\n"), part.text.removesuffix("\n").split("\n"))
            return Source(part.source.file, part.source.line + offset)
    if (old.model, old.entry) != (new.model, new.entry):
        return new.prompt.model_source
    return new.prompt.source if _describe(old) != _describe(new) else None


def first_changed_line_of_code(base: Files, today: Files, paths: Sequence[str]) -> Source | None:
    for path in paths[:_MOST_FILES]:
        try:
            lines = _lines_of(today, path)
            if lines:
                return Source(path, 1 + _first_difference(_lines_of(base, path), lines))
        except Problem:
            continue
    return None


def _first_difference(before: Sequence[str], after: Sequence[str]) -> int:
    """The index of the first line of `after` that differs. If `after` only lost lines at its end, its last line."""
    for index, line in enumerate(after):
        if index >= len(before) or before[index] != line:
            return index
    return len(after) - 1


def _lines_of(files: Files, path: str) -> list[str]:
    if not files.exists(path):
        return []
    data = files.read(path, _LARGEST_FILE_BYTES)
    if b"\0" in data:
        raise Problem(f"`{path}` is not text")
    return data.decode(errors="replace").splitlines()


def _describe(side: Side) -> list[str]:
    """Everything that shapes a request, as lines of text."""
    prompt = side.prompt
    lines = [f"model: {side.model}"]
    for part in prompt.parts:
        lines += _describe_message(part)
    settings = {
        "provider": side.entry,
        "builder": prompt.builder,
        "parameters": prompt.parameters,
        "vars": prompt.vars,
        "tools": prompt.tools or prompt.tools_field,
        "tool answers": prompt.handlers,
        "max_steps": prompt.max_steps if prompt.handlers or prompt.tools_field else None,
        "output_schema": prompt.output_schema if prompt.structured_output else None,
    }
    for name, value in settings.items():
        if value:
            text = json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False)
            lines += f"{name}: {text}".split("\n")
    return lines


def _describe_message(part: MessageTemplate) -> Iterator[str]:
    heading = f"[{part.role or 'prompt'}]"
    yield heading if part.syntax == "jinja" else f"{heading} syntax: {part.syntax}"
    for name, expression in (part.inputs or {}).items():
        yield f"input {name}: {expression.text}"
    yield from part.text.split("\n")
    for name, text in part.includes:
        yield f"[included {name}]"
        yield from text.split("\n")
