"""What a run must meet to pass."""

from typing import Any, Literal

from msgspec import Struct

from promptjury.common.problems import Source

RegressionMode = Literal["fail", "report", "off"]
RuleType = Literal[
    "overall_pass_rate", "metadata_pass_rate", "evaluator_score", "total_cost_usd", "average_latency_ms", "macro_f1"
]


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

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.policy.rules if self.policy else ()

    @property
    def regression_mode(self) -> RegressionMode:
        """Unless told otherwise, a regression fails a suite that has any gate."""
        return self.regression or ("fail" if self.passing_threshold is not None or self.rules else "report")
