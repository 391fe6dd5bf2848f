from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.model_server import Fail

from promptjury.gate.outcomes import case_outcome
from promptjury.model.attempt import Attempt
from promptjury.model.suite import Sampling

REPLIES = {"p": "ok", "f": "no", "e": Fail()}


@pytest.mark.parametrize(
    ("attempts", "sampling", "status"),
    [
        ("ppp", {}, "passed"),
        ("ppf", {}, "failed"),
        ("ppe", {}, "errored"),
        ("pfe", {}, "failed"),
        ("ffp", {"reducer": "any"}, "passed"),
        ("ffe", {"reducer": "any"}, "errored"),
        ("ppff", {"reducer": "majority"}, "failed"),
        ("ppe", {"reducer": "majority"}, "passed"),
        ("pfe", {"reducer": "majority"}, "errored"),
        ("p" * 11 + "f" * 9, {"reducer": "minimum_pass_rate", "minimumPassRate": 0.55}, "passed"),
        ("p" * 10 + "f" * 10, {"reducer": "minimum_pass_rate", "minimum_pass_rate": 0.55}, "failed"),
    ],
)
def test_attempts_are_all_kept_and_reduced_to_one_outcome(project, attempts, sampling, status):
    replies = iter(attempts)
    project.server.answer = lambda call: REPLIES[next(replies)]
    project.suite(sampling={"samples": len(attempts), **sampling})
    result = project.run().cases["a"]
    assert (result["status"], result["mixed"]) == (status, {"p", "f"} <= set(attempts))
    assert sorted(attempt["status"][0] for attempt in result["attempts"]) == sorted(attempts)


@given(st.lists(st.sampled_from(["passed", "failed", "errored"]), min_size=1, max_size=7), st.integers(0, 100))
def test_a_case_is_errored_exactly_when_its_errors_could_have_changed_it(statuses, percent):
    rules = {
        Sampling(reducer="all"): lambda share: share == 1,
        Sampling(reducer="any"): lambda share: share > 0,
        Sampling(reducer="majority"): lambda share: share > 0.5,
        Sampling(reducer="minimum_pass_rate", minimum_pass_rate=percent / 100): lambda share: (
            share >= Fraction(percent, 100)
        ),
    }
    worlds = list(product(*({"passed": [1], "failed": [0], "errored": [0, 1]}[status] for status in statuses)))
    for sampling, rule in rules.items():
        possible = {"passed" if rule(Fraction(sum(world), len(world))) else "failed" for world in worlds}
        expected = possible.pop() if len(possible) == 1 else "errored"
        assert case_outcome([Attempt(status=status) for status in statuses], sampling) == expected


def test_the_flag_overrides_the_suite_within_its_bounds(project):
    project.suite()
    assert project.run("--samples", 21).code == 2
    assert len(project.run("--samples", 3).cases["a"]["attempts"]) == len(project.server.calls) == 3
