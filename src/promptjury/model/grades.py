"""What grading one assertion yields. Stored in results.json."""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from promptjury.model.messages import Usage


class Leaf(Struct):
    """One value of a JSON comparison. `actual` means nothing where `missing` is true."""

    path: str
    expected: Any
    actual: Any
    matched: bool
    missing: bool = False


class JudgeCall(Struct, kw_only=True):
    """A judge's call, kept on the assertion that caused it."""

    name: str
    """The judge's alias, or a rubric's template and version, or `rubric`."""
    model: str
    reply: str
    reasoning: str | None = None
    usage: Usage | None = None
    cost_usd: Decimal | None = None
    latency_ms: int = 0
    origin: Literal["live", "cache", "replay"] = "live"


class AssertionResult(Struct, kw_only=True, omit_defaults=True):
    """`passed` is false, and `score` null, unless the status is `completed`."""

    label: str
    type: str
    status: Literal["completed", "errored", "unavailable"]
    passed: bool
    score: float | None
    reason: str
    duration_ms: float
    leaves: tuple[Leaf, ...] = ()
    judges: tuple[JudgeCall, ...] = ()

    def __bool__(self) -> bool:
        """So that `assert evaluate(...)` can fail."""
        return self.passed
