"""One sample of one case, with its grades."""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from promptjury.model.grades import AssertionResult
from promptjury.model.messages import FinishReason, Message, Origin, ToolCall, Usage

Outcome = Literal["passed", "failed", "errored"]


class Labels(Struct):
    """A classifier's answer beside the right one. `predicted` is null where the output names no class."""

    expected: str
    predicted: str | None


class Attempt(Struct, kw_only=True):
    """One sample of one case: the reply and its grades. `output` is null where no reply came."""

    status: Outcome
    score: float | None = None
    output: str | None = None
    error: str | None = None
    """Why there was nothing to grade."""
    rejected: bool = False
    """The error is this request's own, such as its length or a content filter, and no outage."""
    halted: str | None = None
    """Why no further call could be made, if this attempt met that: a bad key, a dead endpoint, the cost cap."""
    thinking: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    """Every call of the attempt, each with its result where a tool answered."""
    messages: tuple[Message, ...] = ()
    """The transcript after the case's own `messages`. It is empty where one request got one reply."""
    steps: int = 1
    """The number of model calls that the candidate made."""
    finish_reason: FinishReason | None = None
    truncated: bool = False
    origin: Origin | None = None
    usage: Usage | None = None
    cost_usd: Decimal | None = Decimal(0)
    """Of the candidate's call; null where its price is unknown. Judges' costs are on the assertions."""
    user_cost_usd: Decimal | None = Decimal(0)
    """Of the model that played the user."""
    latency_ms: int | None = None
    transport_retries: int = 0
    metadata: dict[str, Any] = {}
    artifacts: list[Any] = []
    labels: Labels | None = None
    assertions: list[AssertionResult] = []
