"""How well one assertion's verdicts agree with people's labels. This is `runs[].calibration` in results.json."""

from msgspec import Struct, field


class ConfusionMatrix(Struct):
    """Counts of cases, by what people said and what the assertion said."""

    both_pass: int = 0
    both_fail: int = 0
    wrongly_passed: int = 0
    """People failed the case, and the assertion passed it."""
    wrongly_failed: int = 0
    """People passed the case, and the assertion failed it."""


class Agreement(Struct):
    """On how many cases the assertion gave the same verdict as people."""

    agreed: int = 0
    total: int = 0
    rate: float | None = None
    """From 0 to 1. It is null where there is no such case."""
    interval: tuple[float, float] = (0.0, 1.0)
    """The 95% Wilson interval of the rate."""


class Disagreement(Struct):
    case_id: str
    human_passed: bool
    score: float | None


class BestThreshold(Struct):
    """The threshold that agrees best with people, and what agreement it can be expected to give on new cases."""

    threshold: float
    on_passes: Agreement
    """Cross-validated, like `on_failures`: each case is decided by a threshold that the other cases chose."""
    on_failures: Agreement


class CalibrationResult(Struct, kw_only=True):
    """A run starts with `assertion` and `minimum` alone. The rest is filled in when its verdict is decided."""

    assertion: str
    """The label of the assertion."""
    matrix: ConfusionMatrix = field(default_factory=ConfusionMatrix)
    on_passes: Agreement = field(default_factory=Agreement)
    """Agreement on the cases that people passed."""
    on_failures: Agreement = field(default_factory=Agreement)
    """Agreement on the cases that people failed."""
    kappa: float | None = None
    """Cohen's kappa. It is null where it is undefined, as when every verdict is the same."""
    disagreements: list[Disagreement] = []
    threshold: float | None = None
    """The threshold that the assertion has now."""
    best_threshold: BestThreshold | None = None
    """Null for an assertion with no graded score, or with too few cases of either label."""
    minimum: float | None = None
    unlabelled: int = 0
    """Cases that have no label."""
    errored: int = 0
    """Labelled cases on which the assertion gave no verdict."""
