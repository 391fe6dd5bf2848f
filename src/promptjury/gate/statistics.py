"""Intervals and tests. docs/gate.md explains the method."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb, erfc, sqrt
from typing import NamedTuple

from promptjury.model.comparison import Difference
from promptjury.model.figures import rounded

_Z = 1.959963984540054
"""95% of a normal distribution lies within this many standard deviations of its mean."""
_FIRST_T_QUANTILES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}
_LOSS_LEVELS = 8
_MOST_LOSSES_COUNTED_EXACTLY = 200


def exact(number: float) -> Fraction:
    """The decimal that the user wrote, not the float nearest to it."""
    return Fraction(str(number))


def wilson(passed: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval for a rate."""
    if not total:
        return 0.0, 1.0
    centre = passed + _Z**2 / 2
    spread = _Z * sqrt(passed * (total - passed) / total + _Z**2 / 4)
    low = (centre - spread) / (total + _Z**2)
    high = (centre + spread) / (total + _Z**2)
    return rounded(max(low, 0), 4), rounded(min(high, 1), 4)


def mean_margin(values: Sequence[float]) -> float | None:
    """Half the width of Student's 95% interval for the mean. One value has no interval."""
    size = len(values)
    if size < 2:
        return None
    mean = sum(values) / size
    variance = sum((value - mean) ** 2 for value in values) / (size - 1)
    return _t_quantile(size - 1) * sqrt(variance / size)


def _t_quantile(freedom: int) -> float:
    if freedom in _FIRST_T_QUANTILES:
        return _FIRST_T_QUANTILES[freedom]
    # Abramowitz and Stegun, formula 26.7.5.
    first = (_Z**3 + _Z) / 4
    second = (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _Z + first / freedom + second / freedom**2 + third / freedom**3


def rate_difference(fixed: int, broken: int, cases: int) -> Difference:
    """The change in a pass rate, paired by case."""
    squares = fixed + broken - (fixed - broken) ** 2 / cases
    # Where few cases changed, the plain formula claims too much. This floor matches Wilson's interval for none.
    margin = _Z * sqrt(max(squares, _Z**2)) / cases
    return _difference(Fraction(100 * (fixed - broken), cases), 100 * margin, cases)


def score_difference(changes: Sequence[float]) -> Difference:
    """The change in a mean score, from each case's change."""
    margin = mean_margin(changes)
    return _difference(sum(changes) / len(changes), 200 if margin is None else margin, len(changes))


def _difference(points: float | Fraction, margin: float, cases: int) -> Difference:
    low = max(points - margin, -100)
    high = min(points + margin, 100)
    return Difference(rounded(points), (rounded(low), rounded(high)), cases)


def chance_of_loss(losses: Sequence[float]) -> float:
    """How often the cases would lose this much in all, if each were as likely to gain what it lost.

    A gain is a negative loss. For passes and failures this is McNemar's exact one-sided test.
    """
    changes = [loss for loss in losses if loss]
    if not changes:
        return 1.0
    if len(changes) > _MOST_LOSSES_COUNTED_EXACTLY:
        return _chance_above(sum(changes) / sqrt(sum(loss * loss for loss in changes)))

    largest = max(map(abs, changes))
    if all(abs(loss) == largest for loss in changes):
        lost = sum(loss > 0 for loss in changes)
        return sum(comb(len(changes), more) for more in range(lost, len(changes) + 1)) / (1 << len(changes))

    observed = 0
    ways = [1]  # ways[n] counts the choices of losing cases whose sizes add up to n
    for loss in changes:
        size = max(round(_LOSS_LEVELS * abs(loss) / largest), 1)
        if loss > 0:
            observed += size
        padding = [0] * size
        ways = [gaining + losing for gaining, losing in zip(ways + padding, padding + ways, strict=True)]
    return sum(ways[observed:]) / sum(ways)


class SampleCounts(NamedTuple):
    """One case's graded samples on both sides."""

    base_passed: int
    base_failed: int
    head_passed: int
    head_failed: int


def chance_of_fewer_passes(cases: Sequence[SampleCounts]) -> float:
    """How often the baseline would pass this much, if each case's passes fell on the two sides at random.

    This is the one-sided Cochran-Mantel-Haenszel test. For one case it is Fisher's exact test.
    """
    varied = [case for case in cases if case.base_passed + case.head_passed and case.base_failed + case.head_failed]
    observed = sum(case.base_passed for case in varied)
    distributions = [_chances_of_base_passes(case) for case in varied]
    if len(varied) > _MOST_LOSSES_COUNTED_EXACTLY:
        means = [sum(passes * chance for passes, chance in enumerate(each)) for each in distributions]
        squares = [sum(passes**2 * chance for passes, chance in enumerate(each)) for each in distributions]
        variance = sum(squares) - sum(mean**2 for mean in means)
        return _chance_above((observed - sum(means)) / sqrt(variance))

    chances = [1.0]  # chances[n] is the chance of n passes on the baseline, over the cases so far
    for distribution in distributions:
        combined = [0.0] * (len(chances) + len(distribution) - 1)
        for passes, chance in enumerate(distribution):
            for earlier, earlier_chance in enumerate(chances):
                combined[earlier + passes] += earlier_chance * chance
        chances = combined
    return sum(chances[observed:])


def _chances_of_base_passes(case: SampleCounts) -> list[float]:
    base = case.base_passed + case.base_failed
    head = case.head_passed + case.head_failed
    passes = case.base_passed + case.head_passed
    ways = [comb(base, own) * comb(head, passes - own) for own in range(min(base, passes) + 1)]
    return [way / comb(base + head, passes) for way in ways]


def _chance_above(standard_errors: float) -> float:
    return erfc(standard_errors / sqrt(2)) / 2


def pass_at_k(passed: int, samples: int, k: int) -> Fraction:
    """The chance that some one of k of these samples passes (Chen et al. 2021)."""
    return 1 - Fraction(comb(samples - passed, k), comb(samples, k))


def pass_all_k(passed: int, samples: int, k: int) -> Fraction:
    """The chance that all of k of these samples pass (Yao et al. 2024)."""
    return Fraction(comb(passed, k), comb(samples, k))
