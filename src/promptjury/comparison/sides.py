"""What every kind of baseline does: it gives each run the side that it is compared with."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from promptjury.model.comparison import Comparison
from promptjury.model.gate import RegressionMode
from promptjury.model.suite import Suite
from promptjury.model.variant import Baseline, NoBaseline


class Head(NamedTuple):
    """One run of today."""

    suite: Suite
    model: str
    model_chosen: bool
    """The user picked the model with `--model`, so both sides use it."""
    regression: RegressionMode | None
    """As the suite or `--regression` sets it."""


class Pairing(NamedTuple):
    baseline: Baseline | None
    """None where the run is exempt."""
    comparison: Comparison


class Baselines(ABC):
    label: str
    """What reports call the baseline."""

    def pair(
        self, suite: Suite, model: str, *, model_chosen: bool, regression: RegressionMode | None = None
    ) -> Pairing:
        """`regression` is what `--regression` says, if it is given."""
        head = Head(suite, model, model_chosen, regression or suite.gate.regression)
        baseline, comparison = self._find_side(head)
        if head.regression == "off":
            baseline, comparison = self._exempt("the suite has `regression: off`")
        gate = replace(head.suite.gate, regression=head.regression)
        comparison.gating = gate.regression_mode == "fail" and not comparison.exempt
        comparison.loosened = self._loosened(head) + comparison.loosened
        return Pairing(baseline, comparison)

    def notices(self) -> list[str]:
        """What the change does to the gate that concerns no single run."""
        return []

    @abstractmethod
    def _find_side(self, head: Head) -> Pairing: ...

    @abstractmethod
    def _loosened(self, head: Head) -> list[str]:
        """How the change weakens this run's gate."""

    def _exempt(self, why: str) -> Pairing:
        """The run is not compared, and does not fail for that."""
        comparison = Comparison(baseline=self.label, exempt=why, status="passed", reason=f"not compared: {why}")
        return Pairing(None, comparison)

    def _new(self, why: str) -> Pairing:
        """The baseline does not have this suite, prompt or model."""
        pairing = self._exempt(why)
        pairing.comparison.is_new = True
        return pairing

    def _unavailable(self, why: str) -> Pairing:
        """There should be something to compare with, so the comparison is inconclusive."""
        return Pairing(NoBaseline(why), Comparison(baseline=self.label))


def counterpart(name: str, todays_names: Sequence[str], old_names: Sequence[str]) -> str | None:
    """The same model if the baseline has it, or else the one whose place it took, if it took one's place."""
    if name in old_names:
        return name
    dropped = [old for old in old_names if old not in todays_names]
    if not dropped:
        return None
    added = [new for new in todays_names if new not in old_names]
    place = added.index(name) if name in added else 0
    return dropped[min(place, len(dropped) - 1)]
