"""What a run must meet to pass."""

from datetime import date
from typing import Any, Literal

from msgspec import Struct, field

from promptjury.common.problems import Source
from promptjury.model.preference import PairwiseJudge

RegressionMode = Literal["fail", "report", "off"]
RuleType = Literal[
    "overall_pass_rate", "metadata_pass_rate", "evaluator_score", "total_cost_usd", "average_latency_ms", "macro_f1"
]


class Rule(Struct, frozen=True, omit_defaults=True):
    """One rule of a policy."""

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


class RegressionRules(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The settings of `verdict.regression`, apart from its mode."""

    critical: bool | str = False
    """True if every case is critical, or the CEL expression that picks the critical ones."""
    critical_ids: tuple[str, ...] = ()
    """The cases that the expression picked."""
    slices: tuple[str, ...] = ()
    """Metadata keys. Each value of each key makes a group of cases that is also compared on its own."""
    max_score_drop: float = 5.0
    """In points of 100."""
    max_cost_increase: float | None = None
    """A share of the baseline's cost: 0.25 allows a quarter more."""
    max_latency_increase: float | None = None
    max_calls: float | None = None
    """In multiples of one plain run of the suite. None stands for the default, which depends on the suite's size."""
    prefer: PairwiseJudge | None = None


class KnownFailure(Struct, frozen=True):
    """A case that is allowed to fail. It runs and is shown, but counts toward no check."""

    id: str
    reason: str
    until: date | None = None
    """The last day on which it is allowed."""
    source: Source | None = None

    def applies_on(self, day: date) -> bool:
        return self.until is None or day <= self.until


class Gate(Struct, frozen=True):
    """What a run must meet."""

    passing_threshold: float | None = None
    regression: RegressionMode | None = None
    policy: Policy | None = None
    source: Source | None = None
    regression_rules: RegressionRules = field(default_factory=RegressionRules)
    known_failures: tuple[KnownFailure, ...] = ()

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.policy.rules if self.policy else ()

    @property
    def regression_mode(self) -> RegressionMode:
        """Unless the suite says otherwise, a regression fails it if it has any other check."""
        if self.regression:
            return self.regression
        has_checks = self.passing_threshold is not None or bool(self.rules)
        return "fail" if has_checks else "report"

    def accepted_ids(self, day: date) -> set[str]:
        """The ids of the known failures that have not expired."""
        return {known.id for known in self.known_failures if known.applies_on(day)}
