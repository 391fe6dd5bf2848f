"""When a comparison fails, and when it passes although cases broke."""

import csv
from collections import Counter

import pytest
from support.model_server import Fail, Say
from support.project import shared
from support.two_prompts import CASES, broken_rules, changes, numbered_cases

SCORED = [{"type": "score", "label": "quality", "expression": "double(output)", "threshold": 50}]


def test_one_broken_case_fails_and_is_named(model):
    model.wrong["new"] = {3}
    outcome = model.check()
    assert outcome.code == 1
    assert changes(outcome) == {"c3": "regressed"}
    assert outcome.run["reason"] == "1 case regressed against main: c3"
    assert outcome.run["comparison"]["outcome"] == "worse"


def test_a_case_with_no_id_is_named_by_its_input_and_not_by_a_digest(model):
    model.edit(cases=[{"q": "Where is my card? q3"}])
    model.wrong["new"] = {3}
    outcome = model.check()
    assert outcome.run["reason"] == "1 case regressed against main"
    assert "Where is my card? q3" in outcome.out


def test_fresh_samples_stay_out_of_the_pass_rate(model):
    model.wrong["new"] = {3}
    summary = model.check().run["summary"]
    assert (summary["passed"], summary["total"], summary["timed"]) == (11, 12, 12)


def test_a_trade_is_mixed_and_still_shows_the_broken_case(model):
    model.wrong = {"old": {5}, "new": {3}}
    outcome = model.check()
    assert outcome.code == 0
    assert outcome.run["comparison"]["outcome"] == "mixed"
    assert changes(outcome) == {"c3": "regressed", "c5": "fixed"}
    assert outcome.cases["c3"]["base"]["attempts"][0]["output"] == "ok"
    assert "c3" in outcome.out


@pytest.mark.parametrize(("fixed", "broken", "code"), [(1, 3, 0), (1, 4, 1), (4, 8, 0), (4, 9, 1)])
def test_f_fixes_make_up_for_f_and_twice_its_root(model, fixed, broken, code):
    model.edit(cases=numbered_cases(20))
    model.wrong = {"old": set(range(fixed)), "new": set(range(10, 10 + broken))}
    outcome = model.check()
    assert outcome.code == code
    assert outcome.run["comparison"]["regressed"] == broken


def test_a_fix_that_was_luck_makes_up_for_nothing(model):
    model.wrong["new"] = {3}
    model.script["old", 5] = ["no", "ok"]
    outcome = model.check()
    assert outcome.code == 1
    assert changes(outcome) == {"c3": "regressed", "c5": "flaky"}


def test_a_fix_that_the_first_run_missed_is_found_in_a_small_suite(model):
    model.wrong = {"old": {5, 6}, "new": {3}}
    model.script = {("new", 5): ["no", "ok"], ("new", 6): ["no", "ok"]}
    outcome = model.check()
    assert outcome.code == 0
    assert changes(outcome) == {"c3": "regressed"}


@pytest.mark.parametrize("critical", [True, 'metadata.priority == "high"'])
def test_no_fix_makes_up_for_a_critical_case(model, critical):
    cases = numbered_cases(12, lambda n: {"priority": "high"} if n == 3 else {})
    model.edit(cases=cases, verdict={"regression": {"critical": critical}})
    model.wrong = {"old": set(range(4, 12)), "new": {3}}
    outcome = model.check()
    assert outcome.code == 1
    assert outcome.run["reason"] == "1 critical case regressed against main: c3"


def test_other_cases_may_still_be_traded_beside_critical_ones(model):
    model.edit(verdict={"regression": {"critical": 'id == "c0"'}})
    model.wrong = {"old": {5}, "new": {3}}
    assert model.check().code == 0


def test_erosion_fails_though_no_case_is_to_blame(model):
    model.edit(cases=numbered_cases(40))
    model.reply = lambda side, number, earlier: "no" if side == "new" and (number + earlier) % 8 == 0 else "ok"
    outcome = model.check()
    assert outcome.code == 1
    assert broken_rules(outcome) == ["overall"]
    assert "regressed" not in changes(outcome).values()


def test_a_first_run_that_was_only_unlucky_passes(model):
    model.script = {("new", n): ["no", "ok"] for n in range(6)}
    outcome = model.check()
    assert outcome.code == 0
    assert set(changes(outcome).values()) == {"flaky"}


def by_topic(number):
    return {"topic": "legal" if number < 10 else "sales"}


def test_a_slice_that_got_worse_fails_whatever_the_rest_gained(model):
    model.edit(cases=numbered_cases(24, by_topic), verdict={"regression": {"slices": ["topic"]}})
    model.wrong = {"old": set(range(10, 20)), "new": set(range(7))}
    outcome = model.check()
    assert outcome.code == 1
    assert outcome.run["reason"] == "the slice topic=legal got worse against main"
    legal, sales = outcome.run["comparison"]["parts"]
    assert (legal["passed_before"], legal["passed_after"], legal["worse"]) == (10, 3, True)
    assert (sales["fixed"], sales["worse"]) == (10, False)


def test_one_broken_case_does_not_fail_a_small_slice(model):
    model.edit(cases=numbered_cases(12, lambda n: {"topic": n}), verdict={"regression": {"slices": "topic"}})
    model.wrong = {"old": {5}, "new": {3}}
    assert model.check().code == 0


def test_a_class_that_got_worse_fails(model):
    cases = [case | {"kind": "refund" if n < 10 else "other"} for n, case in enumerate(numbered_cases(24))]
    model.edit(cases=cases, classification={"expected": "case.kind", "predicted": "output"})
    model.wrong = {"old": set(range(10, 20)), "new": set(range(7))}
    assert model.check().run["reason"] == "the class refund got worse against main"
    omitted = model.check("--omit-outputs")
    assert omitted.code == 1
    assert "refund" not in model.project.read("promptjury-report/results.json")


@pytest.mark.parametrize(("weight", "code"), [(1, 1), (0, 0)])
def test_an_assertion_that_got_worse_fails_though_its_cases_were_failing_already(model, weight, code):
    polite = {"type": "contains", "label": "polite", "value": "please", "weight": weight}
    model.edit(assertions=[{"type": "contains", "value": "ok"}, polite])
    model.reply = lambda side, number, _: "please" if side == "old" else "no"
    outcome = model.check()
    assert changes(outcome) == {}
    assert outcome.code == code


@pytest.mark.parametrize(("after", "settings", "code"), [(82, {}, 1), (91, {}, 0), (82, {"max_score_drop": 15}, 0)])
def test_a_graded_score_may_fall_only_so_far(model, after, settings, code):
    model.edit(assertions=SCORED, verdict={"regression": settings})
    model.reply = lambda side, number, _: "96" if side == "old" else str(after)
    outcome = model.check()
    assert outcome.code == code
    (score,) = outcome.run["comparison"]["scores"]
    assert (score["before"], score["after"], score["change"]["points"]) == (96, after, after - 96)
    assert score["worse"] == bool(code)


def test_a_score_drop_is_seen_in_a_suite_of_one_case(model):
    model.edit(cases=CASES[:1], assertions=SCORED)
    model.reply = lambda side, number, _: "96" if side == "old" else "82"
    assert broken_rules(model.check()) == ["score"]


@pytest.mark.parametrize(("lowered", "code"), [({3}, 0), (set(range(12)), 1)])
def test_graded_assertions_that_each_case_has_for_itself_are_judged_together(model, lowered, code):
    cases = [case | {"assertions": [SCORED[0] | {"label": f"own_{case['id']}"}]} for case in CASES]
    model.edit(cases=cases, assertions=None)
    model.reply = lambda side, number, _: "82" if side == "new" and number in lowered else "96"
    assert model.check().code == code


def test_a_score_drop_whose_fresh_samples_error_is_inconclusive(model):
    model.edit(cases=CASES[:1], assertions=SCORED)
    model.script = {("old", 0): ["96", Fail()], ("new", 0): ["82"]}
    assert model.check().code == 3


def test_a_score_drop_that_does_not_repeat_passes(model):
    model.edit(assertions=SCORED)
    model.reply = lambda side, number, earlier: "96" if side == "old" and not earlier else "82"
    assert model.check().code == 0


def test_higher_scores_are_better_though_no_case_changed(model):
    model.edit(assertions=SCORED)
    model.reply = lambda side, number, _: str(60 + number if side == "old" else 80 + number)
    outcome = model.check()
    assert outcome.run["comparison"]["outcome"] == "better"
    assert "quality" in outcome.run["reason"]


@pytest.mark.parametrize(
    ("tokens", "settings", "rules"),
    [(130, {"max_cost_increase": 0.25}, ["cost"]), (125, {"max_cost_increase": 0.25}, []), (900, {}, [])],
)
def test_cost_is_bounded_only_where_a_bound_is_set(model, tokens, settings, rules):
    model.project.configure({"pricing": {"input": 1, "output": 0}})
    model.edit(verdict={"regression": settings})
    model.reply = lambda side, *_: Say("ok", usage={"prompt_tokens": 100 if side == "old" else tokens})
    outcome = model.check()
    assert broken_rules(outcome) == rules
    assert outcome.code == len(rules)


def test_a_cost_bound_with_no_price_is_inconclusive(model):
    model.edit(verdict={"regression": {"max_cost_increase": 0.25}})
    outcome = model.check()
    assert outcome.code == 3
    assert "pricing" in outcome.run["reason"]


@pytest.mark.parametrize(
    ("verdict", "flags", "status"),
    [
        ({"passing_threshold": 0.5}, [], "failed"),
        (None, [], "ungated"),
        ({"passing_threshold": 0.5, "regression": "report"}, [], "passed"),
        ({"passing_threshold": 0.5, "regression": {"mode": "report"}}, [], "passed"),
        ({"regression": {"max_score_drop": 3}}, [], "failed"),
        ({"passing_threshold": 0.5}, ["--regression", "report"], "passed"),
        (None, ["--regression", "fail"], "failed"),
    ],
)
def test_a_regression_fails_a_suite_that_has_any_gate(model, verdict, flags, status):
    model.wrong["new"] = {3}
    model.prompt("new", verdict=verdict)
    outcome = model.check(*flags)
    assert outcome.run["status"] == status
    assert changes(outcome) == {"c3": "regressed"}


def test_with_no_baseline_a_regression_gate_alone_is_not_green(model):
    assert model.project.run().run["status"] == "ungated"


def test_the_base_prompt_runs_on_todays_cases_and_assertions(model):
    model.wrong["new"] = {99}
    model.prompt("new", cases=[{"id": "added", "q": "q99"}])
    assert changes(model.check()) == {"added": "regressed"}


def test_a_baseline_that_passes_nothing_says_so(model):
    model.wrong = {"old": set(range(12)), "new": set(range(12))}
    assert "passes no case" in model.check().run["reason"]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"critical": 'metadata.priority == "hihg"'}, "picks no case"),
        ({"critical": ["c1"]}, "case.id in"),
        ({"critical": "metadata.priority"}, "true or false"),
        ({"slices": ["topik"]}, "no case has the metadata `topik`"),
        ({"slices": ["q"]}, "dataset.metadata"),
        ({"max_cost_increase": 25}, "Write 0.25"),
        ({"max_calls": 1}, "max_calls"),
        ("fial", "`fail`, `report`, `off`"),
    ],
)
def test_settings_that_would_check_nothing_are_refused(model, settings, complaint):
    model.prompt("new", cases=numbered_cases(3, lambda n: {"priority": "high"}), verdict={"regression": settings})
    assert complaint in model.project.refusal()


@pytest.mark.parametrize(
    ("prompt", "code", "verdict"),
    [("Metrics_Reference", 0, "better"), ("Vanilla_2shot", 0, "mixed"), ("Vanilla_NoRules", 1, "worse")],
)
def test_real_edits_of_a_prompt_for_gpt_4(model, prompt, code, verdict):
    with shared("data/edits/llmbar.csv").open() as file:
        rows = list(csv.DictReader(file))
    for side, column in (("old", "GPT-4/Vanilla"), ("new", f"GPT-4/{prompt}")):
        model.wrong[side] = {number for number, row in enumerate(rows) if row[column] == "0"}
    model.edit(cases=numbered_cases(len(rows)))
    outcome = model.check()
    assert outcome.code == code
    assert outcome.run["comparison"]["outcome"] == verdict
    if verdict == "better":
        assert "+3.3 points (95% CI +1.0 to +5.7): 20 fixed, 6 regressed" in outcome.run["reason"]
        assert Counter(changes(outcome).values()) == {"fixed": 20, "regressed": 6}
