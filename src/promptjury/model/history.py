"""How a suite has fared in earlier runs."""

from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from promptjury.model.summary import Status


class PastRun(Struct):
    id: str
    model: str
    prompt_version: str
    commit: str | None
    started_at: datetime
    status: Status
    total: int
    pass_rate: float
    pass_rate_interval: tuple[float, float]
    avg_score: float | None
    avg_cost_usd: Decimal | None
    avg_latency_ms: float | None


class Flipper(Struct):
    """A case that keeps changing its outcome from one run to the next."""

    id: str
    flips: int
    runs: int


class History(Struct):
    """A suite's recent whole runs, oldest first. A prompt's versions share one history."""

    suite: str
    runs: list[PastRun]
    flippers: list[Flipper]
