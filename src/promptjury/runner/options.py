"""What a run can be told. It is the same from the command line, the action and Python."""

import os
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from promptjury.calls.cache import CacheMode
from promptjury.common.mistakes import read_settings
from promptjury.common.settings import Names, Settings
from promptjury.loading.manifest.suite import MAX_SAMPLES
from promptjury.model.gate import RegressionMode
from promptjury.model.run import Shard

FilePath = str | os.PathLike[str]


class RunOptions(TypedDict, total=False):
    """The keyword arguments of `promptjury.run`. Each is the flag of the same name, and None leaves it unset."""

    out: FilePath | None
    model: str | Sequence[str] | None
    samples: int | None
    case: str | Sequence[str] | None
    where: str | None
    project: str | None
    failed: bool
    limit: int | None
    concurrency: int | None
    cache: CacheMode | None
    record: FilePath | None
    replay: FilePath | None
    baseline: FilePath | None
    regression: RegressionMode | None
    max_cost: Decimal | float | str | None
    shard: str | None
    resume: str | None
    omit_outputs: bool


def _check_shard(text: Any) -> Any:
    match = re.fullmatch(r"(\d{1,4})/(\d{1,4})", str(text))
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f"`{text}` is not a shard. Write I/N with I from 1 to N, as in 2/4.")
    return text


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


AbsolutePath = Annotated[Path, AfterValidator(Path.absolute)]


class Options(Settings):
    """RunOptions, checked."""

    out: AbsolutePath | None = None
    model: Names = []
    samples: int | None = Field(None, ge=1, le=MAX_SAMPLES)
    case: Names = []
    where: str | None = None
    project: str | None = None
    failed: bool = False
    limit: int | None = Field(None, ge=1)
    concurrency: int | None = Field(None, ge=1, le=4096)
    cache: CacheMode = "use"
    record: AbsolutePath | None = None
    replay: AbsolutePath | None = None
    baseline: Annotated[str | None, BeforeValidator(_path_as_text)] = None
    regression: RegressionMode | None = None
    max_cost: Decimal | None = Field(None, ge=0)
    shard: Annotated[str, BeforeValidator(_check_shard)] | None = None
    resume: str | None = None
    omit_outputs: bool = False

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.record and self.replay:
            raise ValueError("a run cannot both record and replay. Choose one.")
        fixed = self.model_fields_set - {"resume", "out", "concurrency", "max_cost"}
        if self.resume and fixed:
            raise ValueError(f"a resumed run keeps its own settings, so `{min(fixed)}` cannot be given. Leave it out.")
        return self

    @property
    def parsed_shard(self) -> Shard | None:
        if not self.shard:
            return None
        index, count = self.shard.split("/")
        return Shard(int(index), int(count))

    def flags_to_repeat(self) -> list[str]:
        """The flags that decide how each case is run and judged."""
        flags = []
        for name in ("samples", "baseline", "regression"):
            value = getattr(self, name)
            if value is not None:
                flags += [f"--{name}", str(value)]
        return flags


def read_options(given: Mapping[str, object]) -> Options:
    """Raises Problem. A flag that was not given arrives as None, False or an empty list."""
    values = {name: value for name, value in given.items() if value is not None and value is not False and value != []}
    return read_settings(Options, values)
