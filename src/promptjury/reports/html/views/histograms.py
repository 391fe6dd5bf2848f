"""A distribution as the columns of a histogram."""

from collections import Counter
from collections.abc import Callable
from math import ceil, floor, log10

from msgspec import Struct

from promptjury.common.values import count

_BINS = 20
_BINS_BETWEEN_TICKS = 5
_ROUND_WIDTHS = (1, 2, 5, 10)
_OUTLIER_FACTOR = 3
"""The axis ends at this multiple of the 95th percentile, so that one slow call does not squeeze the rest together."""


class Bin(Struct):
    count: int
    title: str


class Histogram(Struct):
    name: str
    note: str
    bins: list[Bin]
    ticks: list[str]
    """Evenly spaced, from the start of the axis to its end."""
    median: float
    """Its place on the axis from 0 to 1, like `p95`."""
    p95: float


def histogram(
    name: str, values: list[float], *, noun: str, write: Callable[[float], str], end: float | None = None
) -> Histogram:
    """`noun` says what each value belongs to. The last bin also takes whatever lies beyond the axis."""
    values = sorted(values)
    median = _percentile(values, 50)
    p95 = _percentile(values, 95)
    largest = values[-1]
    width = _bin_width(end or min(largest, _OUTLIER_FACTOR * p95))
    end = width * _BINS

    counts = Counter(min(int(value / width), _BINS - 1) for value in values)
    edges = [*(index * width for index in range(_BINS)), max(end, largest)]
    bins = []
    for index in range(_BINS):
        title = f"{write(edges[index])} to {write(edges[index + 1])}: {count(counts[index], noun)}"
        bins.append(Bin(counts[index], title))

    ticks = [write(index * width) for index in range(0, _BINS + 1, _BINS_BETWEEN_TICKS)]
    if largest > end:
        ticks[-1] += "+"
    note = f"p50 {write(median)} · p95 {write(p95)} · {count(len(values), noun)}"
    return Histogram(name, note, bins, ticks, median / end, p95 / end)


def _percentile(ordered: list[float], percent: int) -> float:
    """By nearest rank."""
    return ordered[ceil(percent * len(ordered) / 100) - 1]


def _bin_width(end: float) -> int:
    """The smallest round number, of at least 1, for which the bins reach `end`."""
    rough = max(end / _BINS, 1)
    power: int = 10 ** floor(log10(rough))
    return next(width * power for width in _ROUND_WIDTHS if width * power >= rough)
