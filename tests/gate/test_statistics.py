from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from promptjury.gate.regression import confirm
from promptjury.gate.statistics import ALPHA, Stratum, confirmation_samples, detectable_drop, p_worse, wilson
from promptjury.model.comparison import Confirmation, Draws

WORSE, BETTER = Stratum(1, 0, 0, 1), Stratum(0, 1, 1, 0)


@given(st.integers(1, 500).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total))))
def test_the_interval_is_wilsons(counts):
    assert wilson(*counts) == pytest.approx(tuple(stats.binomtest(*counts).proportion_ci(method="wilson")), abs=6e-5)


@pytest.mark.parametrize(("worse", "better"), [(1, 0), (5, 0), (6, 0), (9, 2), (3, 8), (140, 110), (1100, 1000)])
def test_one_sample_a_side_is_mcnemars_test(worse, better):
    exact = stats.binomtest(worse, worse + better, alternative="greater").pvalue
    assert float(p_worse([WORSE] * worse + [Stratum(1, 0, 1, 0)] + [BETTER] * better)) == pytest.approx(exact, rel=1e-9)


@given(st.tuples(*[st.integers(0, 8)] * 4))
def test_one_case_is_fishers_test(counts):
    exact = stats.fisher_exact([counts[:2], counts[2:]], alternative="greater").pvalue
    assert float(p_worse([Stratum(*counts)])) == pytest.approx(exact)


def test_several_samples_convolve():
    assert p_worse([Stratum(3, 0, 0, 3), Stratum(2, 1, 1, 2)]) == Fraction(9 + 9 + 1, 20 * 20)


def test_with_no_noise_six_flips_can_be_seen_and_noise_raises_that():
    assert [detectable_drop(flips) for flips in (0, 6, 12)] == [6, 11, 13]


def test_eight_samples_serve_up_to_321_flips():
    assert [confirmation_samples(flips) for flips in (1, 321, 322)] == [8, 8, 9]


@pytest.mark.parametrize("flips", [1, 3, 40])
def test_stopping_early_never_changes_the_answer(flips):
    for drawn in range(9):
        for base, head in product(range(drawn + 1), repeat=2):
            endings = product(range(base, base + 9 - drawn), range(head, head + 9 - drawn))
            possible = {
                "regressed" if p_worse([Stratum(b, 8 - b, h, 8 - h)]) <= ALPHA / flips else "flaky" for b, h in endings
            }
            answer = confirm(Confirmation(8, Draws(base, drawn - base), Draws(head, drawn - head)), flips)
            assert answer == (possible.pop() if len(possible) == 1 else "open")
