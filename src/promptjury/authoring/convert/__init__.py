"""Turns another tool's evals into suites. It only reads the user's files, and runs none of their code."""

from pathlib import Path

from promptjury.authoring.convert.conversion import Conversion
from promptjury.authoring.convert.github_prompt import convert_github_prompt
from promptjury.authoring.convert.promptfoo import convert_promptfoo
from promptjury.authoring.convert.writing import write_conversion
from promptjury.common.problems import Problem

__all__ = ["Conversion", "convert"]


def convert(file: Path, out: Path | None = None) -> Conversion:
    """Writes the suites, and whatever they need. Raises Problem, with nothing written, if it cannot."""
    conversion = Conversion(file, out)
    if file.suffix.lower() not in (".yaml", ".yml", ".json"):
        hint = "Name a promptfoo config in YAML or JSON, or a .prompt.yml. Save a JavaScript config's object as JSON."
        raise Problem(f"`{file}` cannot be converted, because it is not YAML or JSON", hint)
    root = conversion.project.parse(conversion.file)
    keys = root.value.keys() if isinstance(root.value, dict) else set()
    if "messages" in keys:
        convert_github_prompt(conversion, root)
    elif keys & {"prompts", "providers", "targets", "tests", "redteam"}:
        convert_promptfoo(conversion, root)
    else:
        hint = "A promptfoo config has `prompts` and `providers`. A .prompt.yml has `messages`."
        raise Problem(f"`{file}` is neither a promptfoo config nor a GitHub prompt file", hint, root.source)
    write_conversion(conversion)
    return conversion
