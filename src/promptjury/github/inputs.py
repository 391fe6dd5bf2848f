"""The action's `with:`. action.yml describes each input."""

import os
import re
from contextlib import chdir
from glob import glob
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field

from promptjury.common.mistakes import read_settings
from promptjury.common.problems import Problem
from promptjury.common.settings import Settings
from promptjury.github import runner
from promptjury.github.step import ForkPolicy, Step


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text)


def input_name(field: str) -> str:
    return field.replace("_", "-")


class RunInputs(Settings):
    """The inputs that `api.run` takes under the same names. It checks their values."""

    model_config = ConfigDict(alias_generator=input_name)

    out: str | None = None
    baseline: str | None = None
    regression: str | None = None
    model: Annotated[list[str], BeforeValidator(_words)] = Field(default_factory=list)
    samples: str | None = None
    case: Annotated[list[str], BeforeValidator(_lines)] = Field(default_factory=list)
    where: str | None = None
    project: str | None = None
    limit: str | None = None
    concurrency: str | None = None
    cache: str | None = None
    record: str | None = None
    replay: str | None = None
    max_cost: str | None = None
    shard: str | None = None
    resume: str | None = None
    omit_outputs: bool = False


class Inputs(RunInputs):
    suites: str = ""
    merge: str = ""
    dry_run: bool = False
    working_directory: Path = Path()
    github_token: str = Field("", repr=False)
    comment: bool = True
    comment_key: str = ""
    fork_without_secrets: ForkPolicy = "inconclusive"


def read_inputs() -> Step:
    inputs = read_settings(Inputs, _given_inputs())
    folder = runner.workspace() / inputs.working_directory
    if not folder.is_dir():
        raise Problem(
            f"the `working-directory` {inputs.working_directory} is not a folder",
            "Give a path from the top of the repository, and run actions/checkout first.",
        )
    with chdir(folder):
        return Step(
            folder=folder,
            suites=_paths(inputs.suites),
            options=inputs.model_dump(include=set(RunInputs.model_fields), exclude_defaults=True),
            dry_run=inputs.dry_run,
            merge=_paths(inputs.merge),
            token=inputs.github_token,
            comment=inputs.comment,
            comment_key=inputs.comment_key,
            fork_without_secrets=inputs.fork_without_secrets,
        )


def _given_inputs() -> dict[str, str]:
    """An empty input counts as not given, because a workflow expression with no value becomes one."""
    given = {}
    for name in map(input_name, Inputs.model_fields):
        value = os.environ.get(f"INPUT_{name.upper()}", "").strip()
        if value:
            given[name] = value
    return given


def _paths(text: str) -> list[str]:
    """The names as a shell would give them, with patterns expanded. A line that names a file is not split."""
    paths = []
    for line in _lines(text):
        names = [line] if _matches(line) else _words(line)
        for name in names:
            paths += _matches(name) or [name]
    return paths


def _matches(name: str) -> list[str]:
    if os.path.exists(name):  # noqa: PTH110 (pathlib raises on a name that is too long)
        return [name]
    return sorted(glob(name, recursive=True))  # noqa: PTH207 (pathlib takes no absolute pattern)
