"""One change in the pass rate for all the runs of a report."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import hypot

from promptjury.model.comparison import Difference
from promptjury.model.figures import rounded
from promptjury.model.run import Run


def overall_change(runs: Sequence[Run]) -> Difference | None:
    """Each compared case of each run counts once. None if no case was compared.

    Runs of one suite share their cases, so they tend to err together, and their margins are added. The margins of
    different suites combine as independent errors do.
    """
    changes = []
    gained = 0
    margins: dict[str, float] = defaultdict(float)
    for run in runs:
        comparison = run.comparison
        if comparison and comparison.net_change and comparison.before and comparison.after:
            changes.append(comparison.net_change)
            gained += comparison.after.passed - comparison.before.passed
            margins[run.source.file] += _margin(comparison.net_change) * comparison.net_change.cases
    if len(changes) < 2:
        return changes[0] if changes else None
    cases = sum(change.cases for change in changes)
    points = Fraction(100 * gained, cases)
    margin = hypot(*margins.values()) / cases
    low = max(points - margin, -100)
    high = min(points + margin, 100)
    return Difference(rounded(points), (rounded(low), rounded(high)), cases)


def _margin(change: Difference) -> float:
    """The longer arm of the interval, since the other may have been cut off at 100 points."""
    low, high = change.interval
    return max(change.points - low, high - change.points)
