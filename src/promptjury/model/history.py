"""How a suite has fared in earlier runs."""

from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from promptjury.model.summary import Status


class PastRun(Struct, kw_only=True):
    id: str
    model: str
    prompt_version: str
    prompt_digest: str = ""
    """Tells apart prompts that have one name, such as the edits of a draft."""
    commit: str | None
    started_at: datetime
    status: Status
    total: int
    passed: int | None = None
    """It is null in results from the first release."""
    errored: int = 0
    pass_rate: float
    """Errored cases count as not passed."""
    pass_rate_interval: tuple[float, float]
    avg_score: float | None
    avg_cost_usd: Decimal | None
    cost_per_pass_usd: Decimal | None = None
    """The run's whole cost, divided by the number of cases that passed."""
    avg_latency_ms: float | None
    scores: dict[str, float] = {}
    """The mean score of each assertion, by name."""


class PastVersion(Struct, kw_only=True):
    """One model's runs in a row with the same prompt. A prompt that comes back later starts a new version."""

    name: str
    prompt_digest: str
    model: str
    started_at: datetime
    """When its first run started."""
    runs: int
    passed: int
    """Summed over its runs, like `graded` and `errored`."""
    graded: int
    errored: int
    avg_cost_usd: Decimal | None
    cost_per_pass_usd: Decimal | None
    avg_latency_ms: float | None
    scores: dict[str, float]
    change: float | None = None
    """The change in pass rate from the model's previous version, in points, over the `compared_cases`."""
    compared_cases: int = 0
    """How many cases both versions graded, with the same content and the same assertions."""
    common_pass_rate: float | None = None
    """Over the history's `common_cases`. It is null for a version that graded too few of the latest one's cases."""


class Flipper(Struct):
    """A case that keeps changing its outcome from one run of a model to the next."""

    id: str
    flips: int
    runs: int
    model: str = ""


class History(Struct):
    """A suite's recent whole runs, oldest first. A prompt's versions share one history."""

    suite: str
    runs: list[PastRun]
    flippers: list[Flipper]
    versions: list[PastVersion] = []
    common_cases: int = 0
    """How many cases were graded by every version that has a `common_pass_rate`."""
