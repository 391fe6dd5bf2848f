"""What grading one assertion yields. These records are stored in results.json."""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from promptjury.model.messages import Origin, ToolCall, Usage

AssertionStatus = Literal["completed", "errored", "unavailable"]
PairStatus = Literal["matched", "different", "missing", "extra", "out_of_order"]


class Leaf(Struct):
    """One value of a JSON comparison. `actual` means nothing where `missing` is true."""

    path: str
    expected: Any
    actual: Any
    matched: bool
    missing: bool = False


class CallPair(Struct):
    """One row of a trajectory comparison: an expected tool call beside the actual call that stands for it."""

    status: PairStatus
    """`different` is a call of the right tool with other arguments."""
    expected: ToolCall | None
    actual: ToolCall | None
    allowed: bool
    """Whether the kind of match accepts this row, as `superset` accepts an extra call."""


class JudgeCall(Struct, kw_only=True):
    """A call that grading made to a judge or an embedding model. It is kept on the assertion that caused it."""

    name: str
    """The judge's alias, a rubric's template and version, `rubric`, `prefer` or `embedding`."""
    model: str
    reply: str
    reasoning: str | None = None
    rubric: str | None = None
    """The rubric as the judge was given it, with its template filled in."""
    usage: Usage | None = None
    cost_usd: Decimal | None = None
    latency_ms: int = 0
    origin: Origin = "live"


class AssertionResult(Struct, kw_only=True, omit_defaults=True):
    """How one assertion graded one attempt. Unless it is `completed`, `passed` is false and `score` is null."""

    id: str = ""
    """Identifies the assertion within its case, and stays the same when others are added, removed or reordered."""
    label: str
    type: str
    status: AssertionStatus
    passed: bool
    score: float | None
    graded: bool = False
    """The metric scores on a scale. Otherwise the score is just 100 for a pass and 0 for a failure."""
    threshold: float | None = None
    """The lowest score that passes, for a metric that has one."""
    weight: float = 1.0
    """Its weight in the attempt's score."""
    reason: str
    duration_ms: float
    turn: int | None = None
    """The turn of the conversation that was graded, from 1. It is null where the whole attempt was."""
    transformed: str | None = None
    """The text that was graded, where a `transform` took the place of the output."""
    leaves: tuple[Leaf, ...] = ()
    calls: tuple[CallPair, ...] = ()
    judges: tuple[JudgeCall, ...] = ()
    """Every model call that the assertion caused, those of its members included."""
    members: tuple["AssertionResult", ...] = ()
    """The results of the assertions in a `group`."""

    def __bool__(self) -> bool:
        """Lets `assert evaluate(...)` fail."""
        return self.passed
