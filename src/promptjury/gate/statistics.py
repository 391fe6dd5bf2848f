"""Exact one-sided tests and intervals. docs/gate.md explains the method."""

from bisect import bisect_left
from collections.abc import Iterable
from fractions import Fraction
from itertools import count
from math import comb, sqrt
from typing import NamedTuple

ALPHA = Fraction(1, 40)
"""For each of the two stages, so that together they raise at most 5% false alarms."""
CONFIRMATION_SAMPLES = 8

_Z = 1.959963984540054
_PRECISION_BITS = 128


class Stratum(NamedTuple):
    """One case's samples."""

    base_passed: int
    base_failed: int
    head_passed: int
    head_failed: int


def exact(number: float) -> Fraction:
    """The decimal that the user wrote, not the float nearest to it."""
    return Fraction(str(number))


def wilson(passed: int, total: int) -> tuple[float, float]:
    if not total:
        return 0.0, 1.0
    centre, spread = passed + _Z**2 / 2, _Z * sqrt(passed * (total - passed) / total + _Z**2 / 4)
    return round(max((centre - spread) / (total + _Z**2), 0), 4) + 0.0, round(
        min((centre + spread) / (total + _Z**2), 1), 4
    )


def p_worse(strata: Iterable[Stratum]) -> Fraction:
    """How often the base would pass at least this much if each case's passes fell on the two sides at random.

    This is the exact Cochran-Mantel-Haenszel test: McNemar's for one sample a side, and Fisher's for one case.
    """
    weights, observed = [1], 0  # weights[k]: the ways for the base to get k more passes than the least it can
    for stratum in strata:
        base, head = stratum.base_passed + stratum.base_failed, stratum.head_passed + stratum.head_failed
        passes = stratum.base_passed + stratum.head_passed
        least = max(0, passes - head)
        ways = [comb(base, k) * comb(head, passes - k) for k in range(least, min(base, passes) + 1)]
        if len(ways) > 1:
            weights, dropped = _bounded(_convolve(weights, ways))
            observed += stratum.base_passed - least - dropped
    return Fraction(sum(weights[max(observed, 0) :]), sum(weights))


def _convolve(weights: list[int], ways: list[int]) -> list[int]:
    result = [0] * (len(weights) + len(ways) - 1)
    for shift, way in enumerate(ways):
        result[shift : shift + len(weights)] = [
            total + way * weight for total, weight in zip(result[shift:], weights, strict=False)
        ]
    return result


def _bounded(weights: list[int]) -> tuple[list[int], int]:
    """With hundreds of changed cases, keep 38 digits, so that time does not grow with the cube of their number."""
    excess = weights[len(weights) // 2].bit_length() - _PRECISION_BITS
    if excess < 32:
        return weights, 0
    scaled = [weight >> excess for weight in weights]
    first = next(index for index, weight in enumerate(scaled) if weight)
    return [weight for weight in scaled if weight], first


def confirmation_samples(flips: int) -> int:
    """Samples a side: eight, or more where so many cases flipped that eight could confirm none."""
    return next(n for n in count(CONFIRMATION_SAMPLES) if comb(2 * n, n) >= flips / ALPHA)


def detectable_drop(flips: int) -> int:
    """How many cases must turn from pass to fail, on top of this many flips by chance, for McNemar's test to see it
    four times in five."""
    worse = bisect_left(range(flips + 1), True, key=lambda heads: _at_least(heads, flips) < Fraction(4, 5)) - 1
    return bisect_left(
        range(7 + 4 * int(sqrt(flips) + 1)), True, key=lambda n: _at_least(worse + n, flips + n) <= ALPHA
    )


def _at_least(heads: int, tosses: int) -> Fraction:
    total, ways = 0, comb(tosses, heads)
    for k in range(heads, tosses + 1):
        total, ways = total + ways, ways * (tosses - k) // (k + 1)
    return Fraction(total, 2**tosses)
