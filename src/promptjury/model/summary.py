"""The totals and the checks of a run."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

from promptjury.common.problems import Source

Status = Literal["passed", "ungated", "failed", "inconclusive"]


class AssertionTally(Struct):
    """How one label fared, in attempts."""

    label: str
    type: str
    passed: int = 0
    failed: int = 0
    errored: int = 0


class Summary(Struct, kw_only=True):
    """Totals over cases. Every mean has its count beside it; a cost is null where a price is unknown."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    errored: int = 0
    pass_rate: float = 0.0
    pass_rate_interval: tuple[float, float] = (0.0, 1.0)
    """95% Wilson."""
    avg_score: float | None = None
    scored: int = 0
    total_cost_usd: Decimal | None = None
    """Candidates and judges, with cached and replayed replies at their recorded cost."""
    judge_cost_usd: Decimal | None = None
    avg_cost_usd: Decimal | None = None
    """Over the `answered` cases."""
    answered: int = 0
    total_latency_ms: int = 0
    avg_latency_ms: float | None = None
    timed: int = 0
    """The calls that the latency is a mean of."""
    input_tokens: int = 0
    output_tokens: int = 0
    mixed: int = 0
    truncated: int = 0
    assertions: list[AssertionTally] = []


class Check(Struct, kw_only=True):
    """One part of the gate, with its evidence: the threshold, a policy rule (one a group) or the regression test."""

    id: str
    type: str
    """`passing_threshold`, `regression` or a rule's type."""
    status: Literal["passed", "failed", "inconclusive"]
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
