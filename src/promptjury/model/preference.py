"""Pairwise judging: which of two outputs a judge prefers. Wins and losses are the head's."""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from promptjury.common.problems import Source
from promptjury.model.grades import JudgeCall

Choice = Literal["base", "head", "tie"]


class PairwiseJudge(Struct, frozen=True, omit_defaults=True):
    """The settings of `verdict.regression.prefer`, or of `compare --prefer`."""

    rubric: str
    """The question that the judge answers. It is a template over the case."""
    provider_id: str | None = None
    """The judge's model. By default it is the suite's default judge."""
    parameters: dict[str, Any] = {}
    structured_output: bool = True
    source: Source | None = None


class CasePreference(Struct, kw_only=True, omit_defaults=True):
    """The judge's verdict on one case."""

    outcome: Literal["win", "tie", "loss", "errored"]
    choices: tuple[Choice, ...] = ()
    """What the judge chose with the base shown first, then with the head shown first."""
    identical: bool = False
    """Both sides gave the same output, so no judge was asked."""
    error: str | None = None
    judges: tuple[JudgeCall, ...] = ()
    """The judge's calls with their reasoning, in the order of `choices`."""


class Preference(Struct, kw_only=True):
    """The verdicts on all cases. This is `runs[].comparison.preference` in results.json."""

    rubric: str
    model: str
    wins: int = 0
    ties: int = 0
    losses: int = 0
    errored: int = 0
    identical: int = 0
    """The ties where both sides gave the same output."""
    order_decided: int = 0
    """The ties where the judge's choice changed with the order of the outputs."""
    win_rate: float | None = None
    """Wins as a share of wins and losses, from 0 to 1. It is null where there are neither."""
    win_rate_interval: tuple[float, float] = (0.0, 1.0)
    """The 95% Wilson interval of the win rate."""
    outcome: Literal["better", "worse", "same", "unknown"] = "unknown"
    """`better` and `worse` mean more than chance explains. `unknown` means that errors could hide a loss."""
    reason: str = ""
    """The result in one sentence."""
    cost_usd: Decimal | None = Decimal(0)
