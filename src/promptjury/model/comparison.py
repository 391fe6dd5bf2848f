"""The record of a run against its baseline.

A change in a pass rate or a score is given in points of 100, rounded to one decimal. A negative change is a loss.
"""

from typing import Literal

from msgspec import Struct, field

from promptjury.common.problems import Source
from promptjury.model.attempt import Outcome
from promptjury.model.preference import Preference
from promptjury.model.summary import Summary

Change = Literal["regressed", "unconfirmed", "flaky", "fixed", "unchanged", "not_compared"]
"""What happened to one case.

- regressed: it went from pass to fail, and fresh samples confirmed that.
- unconfirmed: it went from pass to fail, and no fresh samples settled whether that was chance.
- flaky: it changed one way or the other, was sampled again, and was cleared.
- fixed: it went from fail to pass, and no fresh samples contradicted that.
"""

ComparisonOutcome = Literal["worse", "better", "mixed", "same", "unknown"]
"""`mixed` means that cases broke, but no more than the fixed ones account for."""

RegressionRule = Literal["critical", "broken", "overall", "part", "score", "cost", "latency", "prefer"]


class Sample(Struct, omit_defaults=True):
    """One run of one side of a case, without its text. With `sampling`, it stands for all of that run's attempts."""

    status: Outcome
    passed: dict[str, bool] = {}
    """By the assertion's name. An assertion that errored, or that has no weight, is left out."""
    scores: dict[str, float] = {}
    cost_usd: float | None = None
    latency_ms: float | None = None


class SamplePair(Struct):
    """One run of both sides of a case."""

    base: Sample
    head: Sample


class Draws(Struct):
    """Counts of one side's fresh samples."""

    passed: int = 0
    failed: int = 0
    errored: int = 0

    @classmethod
    def of(cls, outcomes: list[Outcome]) -> "Draws":
        return cls(outcomes.count("passed"), outcomes.count("failed"), outcomes.count("errored"))


class Confirmation(Struct):
    """The fresh samples of one case, drawn from both sides at the same time and without the cache."""

    planned: int
    """How many pairs were asked for."""
    base: Draws = field(default_factory=Draws)
    head: Draws = field(default_factory=Draws)
    pairs: list[SamplePair] = []
    """The samples that `base` and `head` count. Runs from the first release have only the counts."""

    @classmethod
    def of(cls, pairs: list[SamplePair]) -> "Confirmation":
        base = Draws.of([pair.base.status for pair in pairs])
        head = Draws.of([pair.head.status for pair in pairs])
        return cls(len(pairs), base, head, pairs)


class Difference(Struct, frozen=True):
    """A mean change from the baseline, paired by case."""

    points: float
    interval: tuple[float, float]
    """The 95% confidence interval."""
    cases: int


class ScoreChange(Struct, kw_only=True):
    """One assertion's mean score on both sides, over the cases that both sides scored."""

    name: str
    """The assertion's name, as in `AssertionTally.name`."""
    graded: bool
    """It gave scores between 0 and 100, and not only those two."""
    before: float
    after: float
    change: Difference
    worse: bool = False
    """It fell by more than `max_score_drop`, which makes the comparison fail."""


class PartChange(Struct, kw_only=True):
    """One part of the suite, compared on its own. The counts are of each case's first run."""

    kind: Literal["assertion", "class", "slice"]
    name: str
    """An assertion's name, an expected class, or KEY=VALUE for a slice."""
    passed_before: int
    passed_after: int
    broken: int
    fixed: int
    change: Difference
    worse: bool = False
    """It got significantly worse, which makes the comparison fail."""


class BrokenRule(Struct, frozen=True):
    """One reason why a comparison failed."""

    rule: RegressionRule
    reason: str


class Comparison(Struct, kw_only=True):
    """A run against its baseline. Its figures cover the compared cases, and leave known failures out."""

    baseline: str
    model: str | None = None
    """The model that the baseline used."""
    gating: bool = False
    """The comparison is one of the run's checks. Otherwise it is only reported."""
    exempt: str | None = None
    """Why there is nothing to compare with, as when the suite is new."""
    is_new: bool = False
    """The baseline does not have this suite, or this model of it."""
    identical: bool = False
    """Nothing that shapes a request differs from the baseline, so this run cannot raise a false alarm."""
    base_hint: str = ""
    """What to set if the baseline cannot start."""
    base_error: str = ""
    """The baseline's first error, where no case could be compared. `reason` quotes it."""
    prompt_diff: str = ""
    """A unified diff of everything that shapes the request."""
    changed_at: Source | None = None
    """The first changed line of the prompt."""
    loosened: list[str] = []
    """How this change weakens the gate itself."""

    status: Literal["passed", "failed", "inconclusive"] = "inconclusive"
    outcome: ComparisonOutcome = "unknown"
    reason: str = ""
    """The verdict and its cause, as one phrase."""
    broken_rules: list[BrokenRule] = []
    """Every rule that failed. The first one gives `reason`."""
    unchecked: list[str] = []
    """Whole sentences that say what could not be checked, or how large a drop could not be ruled out."""
    net_change: Difference | None = None
    """The change in the pass rate. It is null where no case was compared."""

    regressed: int = 0
    unconfirmed: int = 0
    flaky: int = 0
    fixed: int = 0
    unchanged: int = 0
    not_compared: dict[str, int] = {}
    """The number of cases for each reason."""
    before: Summary | None = None
    after: Summary | None = None
    scores: list[ScoreChange] = []
    parts: list[PartChange] = []
    """Worst first: every slice, and each class and assertion in which some case changed."""
    preference: Preference | None = None

    screen_only: bool = False
    """No fresh samples could be drawn, as against a stored run. Only the first run of each case is evidence."""
    runs_compared: int = 1
    """How many runs were compared together. They share one allowance for false alarms."""
    fresh_pairs: int = 0
    """How many pairs of fresh samples were drawn."""

    # Only runs from the first release set these.
    redrawn: bool = False
    screen_p: float | None = None
    screen_failed: bool = False
    detectable_drop: int | None = None
