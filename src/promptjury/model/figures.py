"""The one way in which figures are rounded and written. A half rounds away from zero."""

from fractions import Fraction
from math import floor

from promptjury.model.comparison import Difference


def rounded(number: float | Fraction, places: int = 1) -> float:
    # The text of a float is the decimal that it stands for, so 56.25 is a true half.
    exact = number if isinstance(number, Fraction) else Fraction(str(number))
    scale: int = 10**places
    size = floor(abs(exact) * scale + Fraction(1, 2))
    return (size if exact >= 0 else -size) / scale


def percent(share: float | Fraction) -> str:
    """`56.3%` for a share from 0 to 1. Only all is `100%`, and only none is `0%`."""
    points = rounded(Fraction(str(share)) * 100)
    if 0 < share < 1:
        points = min(max(points, 0.1), 99.9)
    return f"{points:g}%"


def rate(passed: int, total: int) -> str:
    """`56.3%` for 742 of 1,319."""
    return percent(Fraction(passed, total) if total else 0)


def signed(points: float) -> str:
    """`+3.3`, `-0.4` or `0.0`."""
    shown = rounded(points)
    return f"{shown:+.1f}" if shown else "0.0"


def difference(change: Difference) -> str:
    """`+3.3 points (95% CI +1.0 to +5.7)`."""
    low, high = change.interval
    return f"{signed(change.points)} points (95% CI {signed(low)} to {signed(high)})"
