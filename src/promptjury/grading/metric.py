"""What an assertion type is: its keys, and a function from a context to a grade."""

from abc import abstractmethod
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from promptjury.common.problems import Problem
from promptjury.common.settings import Settings
from promptjury.grading.context import Context
from promptjury.grading.json_text import read_json
from promptjury.model.grades import Leaf


@dataclass(slots=True)
class Grade:
    """The result of a comparison. Word `reason` as a fact, so that it still holds under `negate`."""

    passed: bool
    reason: str
    score: float | None = None
    """0 to 100; leave it out for a yes/no check."""
    leaves: tuple[Leaf, ...] = ()


class Metric(Settings):
    """Subclass it, add the assertion's keys as fields, and decorate it with `@metric("name")`."""

    type: ClassVar[str]

    label: str | None = Field(None, description="Names the assertion in reports and policies.")
    negate: bool = Field(False, description="Pass where the comparison fails.")

    @abstractmethod
    def grade(self, context: Context) -> Grade | Awaitable[Grade]:
        """May be async. Raises BadAnswer, GradingError or Unavailable where no comparison can be made."""

    def lacks(self, context: Context) -> Problem | None:
        """What this case fails to supply. Asked before any call, so the context has no output yet."""
        return None

    @property
    def claims_absence(self) -> bool:
        """Whether a pass says that something is not in the output, which a cut-off reply cannot show."""
        return self.negate


def check_score_bound(bound: float) -> float:
    if 0 < bound <= 1:
        raise ValueError(
            f"scores run from 0 to 100, so a bound of {bound:g} checks next to nothing. Write {bound * 100:g}."
        )
    return bound


def check_not_empty(text: str) -> str:
    if not text:
        raise ValueError("the value is empty, so this check says nothing about the output. Give it some text.")
    return text


def check_not_json_text(value: Any) -> Any:
    held = None
    with suppress(ValueError):
        held = isinstance(value, str) and read_json(value)
    if held and isinstance(held, list | dict):
        raise ValueError("this is a string that holds JSON. For a table's cell, type its column in `dataset.schema`.")
    return value


ScoreBound = Annotated[float, Field(ge=0, le=100), AfterValidator(check_score_bound)]
Needle = Annotated[str, AfterValidator(check_not_empty)]
