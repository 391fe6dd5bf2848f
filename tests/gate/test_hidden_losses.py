"""Real losses that a stale cache, a tight `max_calls` or a broken baseline must not turn green."""

import pytest
from support.model_server import Fail
from support.two_prompts import GATE, changes, numbered_cases


def cache_the_baseline(model, cases, wrong):
    model.edit(cases=cases)
    model.prompt("old", cases=cases)
    model.wrong["old"] = wrong
    model.project.run()
    model.prompt("new", cases=cases)


def lower_scores(project, cases, lowered=None, base_down=(), verdict=GATE):
    """A judge gives 96, and after the edit 82 to the `lowered` cases, which are all of them by default."""

    def answer(call):
        if call["model"] == "m":
            return Fail() if call.last in [f"old q{n}." for n in base_down] else call.last
        is_lowered = any(f"new q{n}." in call.last for n in lowered or range(cases))
        return {"score": 82 if is_lowered else 96}

    project.server.answer = answer
    assertions = [{"type": "rubric_judge", "rubric": "Good."}]
    keys = {"cases": numbered_cases(cases), "verdict": verdict, "assertions": assertions}
    project.suite(template="old {{q}}.", **keys)
    project.commit()
    project.suite(template="new {{q}}.", **keys)


def test_what_the_model_gained_since_the_baseline_was_cached_excuses_no_broken_case(model):
    cache_the_baseline(model, numbered_cases(20), wrong=set(range(12)))
    model.wrong = {"old": set(), "new": {15, 16}}
    outcome = model.check()
    assert outcome.run["reason"] == "2 cases regressed against main: c15, c16"
    assert "12 cases that failed on the baseline at first passed there" in outcome.out


def test_real_fixes_excuse_a_broken_case_once_four_of_them_have_repeated(model):
    cache_the_baseline(model, numbered_cases(20), wrong=set(range(12)))
    model.wrong["new"] = {15}
    comparison = model.check().run["comparison"]
    assert comparison["outcome"] == "better"
    assert comparison["fresh_pairs"] == 4 + 4


def test_a_broken_case_is_found_among_those_that_drift_broke(model):
    cache_the_baseline(model, numbered_cases(12), wrong=set())
    model.wrong = {"old": set(range(8)), "new": set(range(9))}
    assert model.check().run["reason"] == "1 case regressed against main: c8"


@pytest.mark.parametrize(("cases", "lowered", "max_calls"), [(12, None, 3), (5, None, 4), (4, [0, 1], 2.5)])
def test_a_score_drop_that_max_calls_leaves_unsettled_is_inconclusive(project, cases, lowered, max_calls):
    lower_scores(project, cases, lowered, verdict={"regression": {"max_calls": max_calls}})
    outcome = project.run("--baseline", "main")
    assert outcome.code == 3
    assert "`max_calls` left too few calls to check the score of rubric_judge" in outcome.run["reason"]


def test_a_score_drop_that_cannot_be_run_again_is_not_called_no_regression(project):
    lower_scores(project, 5, verdict={"regression": {"max_calls": 2}})
    run = project.run("--baseline", "main").run
    assert run["comparison"]["outcome"] == "unknown"
    assert "the score of rubric_judge looks worse" in run["reason"]


def test_scores_are_not_vouched_for_where_the_baseline_errored_on_most_cases(project):
    lower_scores(project, 6, lowered=range(5), base_down=range(5))
    outcome = project.run("--baseline", "main")
    assert outcome.code == 3
    assert "the baseline errored on 5 cases" in outcome.run["reason"]


def test_a_selection_too_small_for_one_fresh_pair_is_inconclusive(model):
    model.edit(verdict={"regression": {"max_calls": 3}})
    model.wrong["new"] = {3}
    assert model.check("--case", "c3").code == 3


def test_a_critical_case_that_max_calls_leaves_unsettled_is_inconclusive(model):
    model.edit(verdict={"regression": {"max_calls": 2.7, "critical": True}})
    model.script["new", 3] = ["no", "ok", "no"]
    outcome = model.check()
    assert outcome.code == 3
    assert changes(outcome) == {"c3": "unconfirmed"}


def test_a_dry_run_counts_the_steps_that_only_the_baseline_can_take(model):
    tools = [{"name": "look", "parameters": {"type": "object"}, "returns": "nothing"}]
    model.prompt("old", prompt={"template": "old {{q}}", "tools": tools, "max_steps": 9})
    model.project.commit()
    model.prompt("new")
    assert "can add up to 96 calls" in model.check("--dry-run").out
