"""What a run can be told, the same from the command line, the action and Python."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from promptjury.common.settings import Names, Settings
from promptjury.loading.manifest.suite import MAX_SAMPLES
from promptjury.model.gate import RegressionMode
from promptjury.model.run import Shard

CacheMode = Literal["use", "refresh", "off"]
Absolute = Annotated[Path, AfterValidator(Path.absolute)]


def _shard(text: Any) -> Any:
    if not (match := re.fullmatch(r"(\d{1,4})/(\d{1,4})", str(text))) or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError(f"`{text}` is not a shard. Write I/N with I from 1 to N, as in 2/4.")
    return text


class Options(Settings):
    out: Absolute | None = None
    model: Names = []
    samples: int | None = Field(None, ge=1, le=MAX_SAMPLES)
    case: Names = []
    where: str | None = None
    project: str | None = None
    concurrency: int | None = Field(None, ge=1, le=4096)
    cache: CacheMode = "use"
    record: Absolute | None = None
    replay: Absolute | None = None
    baseline: Annotated[str | None, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)] = (
        None
    )
    regression: RegressionMode | None = None
    max_cost: Decimal | None = Field(None, ge=0)
    shard: Annotated[str, BeforeValidator(_shard)] | None = None
    resume: str | None = None
    omit_outputs: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.record and self.replay:
            raise ValueError("a run cannot both record and replay. Choose one.")
        if self.resume and (fixed := self.model_fields_set - {"resume", "out", "concurrency", "max_cost"}):
            raise ValueError(f"a resumed run keeps its own settings, so `{min(fixed)}` cannot be given. Leave it out.")
        return self

    @property
    def part(self) -> Shard | None:
        return Shard(*map(int, self.shard.split("/"))) if self.shard else None
