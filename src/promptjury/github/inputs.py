"""The step's `with:`. action.yml describes each input."""

import os
import re
from glob import glob
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from promptjury.common.mistakes import Mistakes, read_settings
from promptjury.common.problems import Problem
from promptjury.common.settings import Settings

_FOR_MERGE = {"merge", "out", "working_directory", "github_token", "comment", "comment_key", "fork_without_secrets"}


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text)


class RunOptions(Settings):
    """What the API's `run` takes under the same names, and checks itself."""

    out: str | None = Field(None, pattern="^.*$")  # one line, as it becomes an output
    baseline: str | None = None
    regression: str | None = None
    model: Annotated[list[str], BeforeValidator(_words)] = Field(default_factory=list)
    samples: str | None = None
    case: Annotated[list[str], BeforeValidator(_lines)] = Field(default_factory=list)
    where: str | None = None
    project: str | None = None
    concurrency: str | None = None
    cache: str | None = None
    record: str | None = None
    replay: str | None = None
    max_cost: str | None = None
    shard: str | None = None
    resume: str | None = None
    omit_outputs: bool = False


class Inputs(RunOptions):
    suites: str = ""
    merge: str = ""
    dry_run: bool = False
    working_directory: Path = Path()
    github_token: str = Field("", repr=False)
    comment: bool = True
    comment_key: str = ""
    fork_without_secrets: Literal["inconclusive", "validate"] = "inconclusive"

    @property
    def options(self) -> dict[str, Any]:
        return self.model_dump(include=set(RunOptions.model_fields), exclude_defaults=True)


def read_inputs() -> Inputs:
    """An empty input counts as not given, as it is what an expression with no value becomes."""
    given = {field: os.environ.get(f"INPUT_{_name(field).upper()}", "").strip() for field in Inputs.model_fields}
    try:
        inputs = read_settings(Inputs, {field: value for field, value in given.items() if value})
    except Mistakes as wrong:
        field = str(wrong.mistakes[0].path[0])
        raise Problem(f"the input {wrong.message.replace(field, _name(field), 1)}", wrong.hint) from None
    if inputs.merge and (unused := inputs.model_dump(exclude=_FOR_MERGE, exclude_defaults=True)):
        raise Problem(f"the input `{_name(min(unused))}` has no effect with `merge`", "Give it to the shards.")
    return inputs


def paths(text: str) -> list[str]:
    """Names as a shell would give them, patterns expanded. A line that names a file stays whole."""
    names = [name for line in _lines(text) for name in ([line] if _matches(line) else _words(line))]
    return [path for name in names for path in _matches(name) or [name]]


def _matches(name: str) -> list[str]:
    return [name] if os.path.exists(name) else sorted(glob(name, recursive=True))  # noqa: PTH110, PTH207


def _name(field: str) -> str:
    return field.replace("_", "-")
