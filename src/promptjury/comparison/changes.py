"""What differs between the baseline's prompt and today's."""

import json
from difflib import unified_diff
from itertools import zip_longest

import msgspec

from promptjury.common.problems import Source
from promptjury.common.values import clip
from promptjury.model.suite import Prompt

_DIFF_CHARACTERS = 40_000


def prompt_diff(old: Prompt, old_model: str, new: Prompt, new_model: str) -> str:
    lines = unified_diff(_described(old, old_model), _described(new, new_model), "baseline", "this change", lineterm="")
    return clip("\n".join(lines), _DIFF_CHARACTERS)


def _described(prompt: Prompt, model: str) -> list[str]:
    lines = [f"model: {model}"]
    for part in prompt.parts:
        lines.append(f"[{part.role or 'prompt'}]" + (f" syntax: {part.syntax}" if part.syntax != "jinja" else ""))
        lines += [f"input {name}: {formula.text}" for name, formula in (part.inputs or {}).items()]
        lines += part.text.split("\n")
    schema = prompt.output_schema if prompt.structured_output else None
    for name, value in (
        ("parameters", prompt.parameters),
        ("vars", prompt.vars),
        ("tools", prompt.tools),
        ("output_schema", schema),
    ):
        lines += (
            f"{name}: {json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False)}".split("\n")
            if value
            else []
        )
    return lines


def first_changed_line(old: Prompt, old_model: str, new: Prompt, new_model: str) -> Source | None:
    for before, after in zip_longest(old.parts, new.parts):
        if after and (before is None or before.text != after.text):
            lines = after.text.removesuffix("\n").split("\n")
            pairs = zip(before.text.split("\n") if before else [], lines, strict=False)
            same = next(
                (n for n, (was, now) in enumerate(pairs) if was != now), before.text.count("\n") if before else 0
            )
            return Source(after.source.file, after.source.line + min(same, len(lines) - 1))
    if old_model != new_model:
        return new.model_source
    return new.source if _described(old, old_model) != _described(new, new_model) else None
