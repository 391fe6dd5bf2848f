"""Small pieces that several views are made of."""

from functools import lru_cache
from typing import Literal

from msgspec import Struct

from promptjury.model import figures
from promptjury.model.comparison import Difference
from promptjury.reports import phrases

NO_FIGURE = "–"

Tone = Literal["better", "worse", "same"]
Filters = dict[str, str]
"""Parameters of the Cases view that select some cases."""


class Tile(Struct):
    name: str
    value: str
    note: str


class BarPart(Struct):
    status: str
    share: float
    """Of the bar's width."""


class Range(Struct):
    """A value and its interval, on a scale from 0 to 1."""

    value: float
    low: float
    high: float


class Bar(Struct, kw_only=True, omit_defaults=True):
    """A named bar, drawn from its `parts` or else from its `range`."""

    name: str
    figure: str = ""
    text: str
    parts: list[BarPart] = []
    range: Range | None = None
    filters: Filters | None = None


class Shift(Struct):
    """A change in points, with its 95% interval."""

    points: float
    low: float
    high: float
    text: str
    interval: str
    tone: Tone
    """It is `same` where the interval takes in zero."""


def shift(change: Difference) -> Shift:
    low, high = change.interval
    tone: Tone = "same"
    if low > 0:
        tone = "better"
    elif high < 0:
        tone = "worse"
    return Shift(change.points, low, high, signed(change.points), f"{signed(low)} to {signed(high)}", tone)


def tone_of(points: float) -> Tone:
    if points == 0:
        return "same"
    return "better" if points > 0 else "worse"


def signed(points: float) -> str:
    """With a true minus sign, which is as wide as a plus."""
    return figures.signed(points).replace("-", "−")


@lru_cache(maxsize=4096)
def short_score(score: float | None) -> float | None:
    """A case's score to one decimal. Exact rounding is slow, and most scores repeat."""
    return None if score is None else figures.rounded(score)


def mean_score(score: float | None) -> str:
    return NO_FIGURE if score is None else phrases.score(score)


def latency(milliseconds: float | None) -> str:
    return NO_FIGURE if milliseconds is None else phrases.milliseconds(milliseconds)


def percent_range(interval: tuple[float, float]) -> str:
    low, high = interval
    return f"{figures.percent(low)}–{figures.percent(high)}"


def dotted(parts: list[str]) -> str:
    return " · ".join(parts)
