"""A suite with every file and ref resolved: plain data, which a run snapshots."""

from typing import Any, Literal

from msgspec import Struct, field

from promptjury.common.problems import Source
from promptjury.providers.exchange import Document, Message, Role, Tool

Reducer = Literal["all", "any", "majority", "minimum_pass_rate"]
RegressionMode = Literal["fail", "report", "off"]
RuleType = Literal[
    "overall_pass_rate", "metadata_pass_rate", "evaluator_score", "total_cost_usd", "average_latency_ms", "macro_f1"
]


class Sampling(Struct, frozen=True):
    samples: int = 1
    reducer: Reducer = "all"
    minimum_pass_rate: float | None = None


class Rule(Struct, frozen=True, omit_defaults=True):
    id: str
    type: RuleType
    minimum: float | None = None
    maximum: float | None = None
    metric: str | None = None
    metadata: dict[str, Any] | None = None
    group_by: str | None = None
    source: Source | None = None


class Policy(Struct, frozen=True):
    rules: tuple[Rule, ...]
    digest: str
    version: str | None = None


class Gate(Struct, frozen=True):
    """What a run must meet."""

    passing_threshold: float | None = None
    regression: RegressionMode | None = None
    policy: Policy | None = None
    source: Source | None = None
