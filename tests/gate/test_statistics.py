from collections import Counter
from itertools import product
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from promptjury.gate.concerns import passed
from promptjury.gate.evidence import CaseEvidence
from promptjury.gate.flips import MOST_PAIRS, Flip
from promptjury.gate.statistics import (
    SampleCounts,
    chance_of_fewer_passes,
    chance_of_loss,
    mean_margin,
    rate_difference,
    wilson,
)
from promptjury.gate.trends import Trend, TrendTest
from promptjury.model import figures
from promptjury.model.comparison import Sample, SamplePair


@given(st.integers(1, 500).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total))))
def test_the_interval_is_wilsons(counts):
    assert wilson(*counts) == pytest.approx(tuple(stats.binomtest(*counts).proportion_ci(method="wilson")), abs=6e-5)


@pytest.mark.parametrize("size", [2, 3, 5, 6, 10, 200])
def test_the_interval_of_a_mean_is_students(size):
    values = [float(n * n % 7) for n in range(size)]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_margin(values) == pytest.approx((high - low) / 2, rel=2e-3)


@pytest.mark.parametrize(("worse", "better"), [(1, 0), (5, 0), (6, 0), (9, 2), (3, 8), (110, 80)])
def test_for_passes_and_failures_the_test_is_mcnemars(worse, better):
    exact = stats.binomtest(worse, worse + better, alternative="greater").pvalue
    assert chance_of_loss([1] * worse + [0] * 5 + [-1] * better) == pytest.approx(exact)


def test_for_scores_the_test_tries_every_choice_of_signs():
    losses = [80, 70, -10, 30, 50, -20, 40]
    totals = [sum(signed) for signed in product(*((loss, -loss) for loss in losses))]
    assert chance_of_loss(losses) == sum(total >= sum(losses) for total in totals) / len(totals)


@given(st.tuples(*[st.integers(0, 8)] * 4))
def test_for_the_samples_of_one_case_the_test_is_fishers(counts):
    exact = stats.fisher_exact([counts[:2], counts[2:]], alternative="greater").pvalue
    assert chance_of_fewer_passes([SampleCounts(*counts)]) == pytest.approx(exact)


def test_the_samples_of_several_cases_add_up():
    cases = [SampleCounts(3, 0, 0, 3), SampleCounts(2, 1, 1, 2)]
    assert chance_of_fewer_passes(cases) == pytest.approx((9 + 9 + 1) / (20 * 20))


def test_with_many_changed_cases_both_tests_stay_close_to_the_exact_one():
    exact = stats.binomtest(1100, 2100, alternative="greater").pvalue
    cases = [SampleCounts(1, 0, 0, 1)] * 1100 + [SampleCounts(0, 1, 1, 0)] * 1000
    assert chance_of_fewer_passes(cases) == pytest.approx(exact, rel=0.1)
    assert chance_of_loss([1] * 1100 + [-1] * 1000) == pytest.approx(exact, rel=0.1)


def test_no_change_in_a_few_cases_claims_no_certainty():
    assert rate_difference(fixed=0, broken=0, cases=100).interval == (-3.8, 3.8)


@pytest.mark.parametrize("chance", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_an_unchanged_case_is_confirmed_no_more_often_than_the_bound_however_long_it_is_sampled(chance):
    """Adds up the exact chance of every path of samples that ever reaches the bar."""
    alpha = 0.02
    open_paths = {(0, 0): 1.0}
    confirmed = 0.0
    for pairs in range(1, MOST_PAIRS + 1):
        following = Counter()
        for (base, head), weight in open_paths.items():
            for first, second in product((0, 1), repeat=2):
                passes = first + second
                following[base + first, head + second] += weight * chance**passes * (1 - chance) ** (2 - passes)
        open_paths = {key: weight for key, weight in following.items() if Flip(None, pairs, *key).evidence < 1 / alpha}
        confirmed += sum(following.values()) - sum(open_paths.values())
    assert confirmed <= alpha


def test_a_suite_that_did_not_change_wins_the_bet_no_more_often_than_the_bound():
    rng = Random(1)
    alpha = 0.1

    def pair():
        return SamplePair(*(Sample(rng.choice(["passed", "failed"])) for _ in range(2)))

    def alarm():
        looked_broken = SamplePair(Sample("passed"), Sample("failed"))
        cases = [CaseEvidence(n, "", looked_broken, [pair() for _ in range(8)]) for n in range(10)]
        return TrendTest(Trend(cases, passed), alpha, lambda _: True, final=True).run().state == "worse"

    assert 0 < sum(alarm() for _ in range(500)) <= alpha * 500


@pytest.mark.parametrize(
    ("passes", "total", "shown"),
    [
        (742, 1319, "56.3%"),
        (3079, 3080, "99.9%"),
        (41, 52, "78.8%"),
        (9, 16, "56.3%"),
        (1, 5000, "0.1%"),
        (3, 3, "100%"),
    ],
)
def test_a_rate_is_rounded_once_and_never_to_all_or_none(passes, total, shown):
    assert figures.rate(passes, total) == shown
