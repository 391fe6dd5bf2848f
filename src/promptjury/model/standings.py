"""Which of a suite's prompts or models is ahead."""

from typing import Literal

from msgspec import Struct

from promptjury.model.comparison import Difference


class Standing(Struct, kw_only=True):
    """One run's place."""

    run_id: str
    label: str | None
    """The prompt's label, where the suite lists several prompts."""
    model: str
    value: float
    """Its pass rate or mean score in points of 100, over the cases that every run graded."""
    behind: Difference | None = None
    """Its difference from the leader. It is null for the leader."""
    significant: bool = False
    """It is behind the leader by more than chance explains."""


class Standings(Struct, kw_only=True):
    """The runs of one suite, best first."""

    suite: str
    measure: Literal["pass_rate", "score"]
    """The mean score is used where some assertion gives graded scores."""
    cases: int
    """How many cases every run graded. No other case counts."""
    entries: list[Standing]
    conclusion: str
    """A sentence that says which run is ahead, and whether that is more than noise."""
