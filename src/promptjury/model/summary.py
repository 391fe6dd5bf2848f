"""The totals and the checks of a run."""

from datetime import date
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from promptjury.common.problems import Source

Status = Literal["passed", "ungated", "failed", "inconclusive"]
CheckStatus = Literal["passed", "failed", "inconclusive", "skipped"]
"""A check is `skipped` where none of the selected cases concerns it."""


KnownFailureState = Literal["failing", "passing", "expired"]


class AssertionTally(Struct):
    """How one assertion fared. The three counts are of attempts."""

    label: str
    type: str
    passed: int = 0
    failed: int = 0
    errored: int = 0
    name: str = ""
    """Its label, numbered where a case has several with that label: `contains`, `contains #2`."""
    graded: bool = False
    """It scores on a scale, and does not just give 100 for a pass and 0 for a failure."""
    mean_score: float | None = None
    """The mean over cases, each of which counts once, rounded to one decimal."""
    score_interval: tuple[float, float] | None = None
    """The 95% confidence interval of the mean. It is null for a single case."""
    scored: int = 0
    """How many cases the mean covers."""


class Reliability(Struct, frozen=True):
    """What k samples of a case achieve, as a mean over the cases that have at least k graded samples."""

    k: int
    pass_at_k: float
    """pass@k: the chance that at least one of k samples passes."""
    pass_all_k: float
    """pass^k: the chance that all of k samples pass."""
    cases: int


class KnownFailureResult(Struct, frozen=True):
    """How a case under `known_failures` fared."""

    id: str
    reason: str
    until: date | None
    state: KnownFailureState
    """The entry of a `passing` case can be removed. An `expired` case counts toward the checks again."""
    source: Source | None = None


class Summary(Struct, kw_only=True):
    """Totals over cases, known failures included. A cost is null where a price is unknown."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    errored: int = 0
    pass_rate: float = 0.0
    """Rounded to four decimals. To show it, use `figures.rate(passed, total)`, which rounds only once."""
    pass_rate_interval: tuple[float, float] = (0.0, 1.0)
    """The 95% Wilson interval."""
    avg_score: float | None = None
    scored: int = 0
    """How many cases the mean score covers."""
    total_cost_usd: Decimal | None = None
    """Of candidates, judges and a simulated user. Cached and replayed replies count at their recorded cost."""
    judge_cost_usd: Decimal | None = None
    user_cost_usd: Decimal | None = Decimal(0)
    """Of the model that played the user."""
    avg_cost_usd: Decimal | None = None
    """The mean over the `answered` cases."""
    answered: int = 0
    total_latency_ms: int = 0
    avg_latency_ms: float | None = None
    timed: int = 0
    """How many attempts the mean latency covers."""
    input_tokens: int = 0
    output_tokens: int = 0
    mixed: int = 0
    """How many cases had both passing and failing samples."""
    truncated: int = 0
    assertions: list[AssertionTally] = []
    reliability: list[Reliability] = []
    """One entry for each k from 1 to the number of samples. It is empty with one sample."""
    known_failures: list[KnownFailureResult] = []


class Check(Struct, kw_only=True):
    """One part of the gate with its evidence: the threshold, a rule, one group of a rule, or the comparison."""

    id: str
    type: str
    """`passing_threshold`, `regression`, `calibration` or a rule's type."""
    status: CheckStatus
    measured: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    reason: str
    """The measure against its bound, as a phrase."""
    source: Source | None = None


class ClassScore(Struct):
    label: str
    precision: float
    recall: float
    f1: float
    support: int


class Confusion(Struct):
    expected: str
    predicted: str | None
    count: int


class Classification(Struct):
    macro_f1: float
    accuracy: float
    total: int
    classes: list[ClassScore]
    confusions: list[Confusion]
    """The most frequent mistakes."""
