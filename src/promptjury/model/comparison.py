"""The record of a run against its baseline."""

from typing import Literal

from msgspec import Struct, field

from promptjury.common.problems import Source
from promptjury.model.summary import Summary

Change = Literal["regressed", "flaky", "fixed", "unchanged", "not_compared"]


class Draws(Struct):
    """Counts of one side's confirmation samples."""

    passed: int = 0
    failed: int = 0
    errored: int = 0


class Confirmation(Struct):
    """Fresh samples of both prompts, for a case that went from pass to fail."""

    planned: int
    """Samples a side; drawing stops earlier once the answer is fixed."""
    base: Draws = field(default_factory=Draws)
    head: Draws = field(default_factory=Draws)


class Comparison(Struct, kw_only=True):
    """A run against its baseline. `before` and `after` cover the compared cases alone."""

    baseline: str
    model: str | None = None
    """The baseline's."""
    gating: bool = False
    exempt: str | None = None
    """Why there is nothing to compare with: a new suite, or an application with no `baseline` target."""
    screen_only: bool = False
    redrawn: bool = False
    """The screen failed on cached replies, and was drawn again."""
    prompt_diff: str = ""
    """Unified diff of everything that shapes the request."""
    changed_at: Source | None = None
    """The first changed line of the prompt."""
    loosened: list[str] = []
    """How this change weakens the gate itself."""
    status: Literal["passed", "failed", "inconclusive"] = "inconclusive"
    reason: str = ""
    regressed: int = 0
    flaky: int = 0
    fixed: int = 0
    unchanged: int = 0
    not_compared: dict[str, int] = {}
    """Cases by reason."""
    screen_p: float | None = None
    screen_failed: bool = False
    detectable_drop: int | None = None
    """How many cases must turn from pass to fail for the screen to see it four times in five."""
    before: Summary | None = None
    after: Summary | None = None
