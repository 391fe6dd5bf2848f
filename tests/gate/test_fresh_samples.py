"""Which samples a comparison draws, and what it concludes where some are missing."""

from collections import Counter

import pytest
from support.model_server import Fail, Say
from support.two_prompts import CASES, GATE, changes, numbered_cases

import promptjury


def test_an_edit_that_changes_nothing_costs_no_fresh_sample(model):
    outcome = model.check()
    assert outcome.run["reason"] == "no regression against main in 12 cases"
    assert model.asked.total() == 24


def test_an_edit_that_only_fixes_cases_costs_no_fresh_sample(model):
    model.wrong["old"] = set(range(6))
    assert model.check().run["comparison"]["outcome"] == "better"
    assert model.asked.total() == 24


def test_a_clean_break_takes_four_pairs_and_no_other_case_is_run_again(model):
    model.wrong["new"] = {3}
    model.check()
    assert model.asked["old", 3] == model.asked["new", 3] == 1 + 4
    assert model.asked.total() == 24 + 8


def test_the_same_request_is_one_call_for_both_sides(model):
    model.prompt("old", assertions=[{"type": "contains", "value": "stricter"}])
    outcome = model.check("--cache", "off")
    assert outcome.code == 0
    assert changes(outcome) == {}
    assert model.asked.total() == 12


def test_fresh_samples_neither_read_nor_write_the_cache(model):
    model.script["new", 3] = ["no", "ok"]
    first = model.check()
    fresh_calls = model.asked.total() - 24
    assert changes(first) == {"c3": "flaky"}
    second = model.check()
    assert second.cases["c3"]["attempts"][0]["output"] == "no"
    assert second.run["calls"]["live"] == fresh_calls > 0


def test_a_drifted_model_is_no_false_alarm(model):
    model.prompt("old")
    model.project.run()
    model.prompt("new")
    model.wrong = {"old": set(range(8)), "new": set(range(8))}
    outcome = model.check()
    assert outcome.code == 0
    assert "--cache refresh" in outcome.run["comparison"]["unchecked"][-1]


def test_where_very_many_cases_broke_ten_are_confirmed(model):
    model.edit(cases=numbered_cases(60))
    model.wrong["new"] = set(range(60))
    outcome = model.check()
    assert outcome.code == 1
    assert Counter(changes(outcome).values()) == {"regressed": 10, "unconfirmed": 50}


def test_with_sampling_and_a_judge_each_fresh_sample_is_a_whole_run_of_the_case(project):
    project.server.answer = lambda call: (
        call.last if call["model"] == "m" else {"score": 0 if "new q3" in call.last else 100}
    )
    keys = {
        "cases": CASES[:5],
        "verdict": GATE,
        "sampling": {"samples": 3},
        "assertions": [{"type": "rubric_judge", "rubric": "Good."}],
    }
    project.suite(template="old {{q}}", **keys)
    project.commit()
    project.suite(template="new {{q}}", **keys)
    outcome = project.run("--baseline", "HEAD")
    assert changes(outcome) == {"c3": "regressed"}
    assert outcome.cases["c3"]["base"]["confirmation"]["head"]["failed"] == 4
    assert len(project.server.calls_to("judge")) == len(project.server.calls_to("m")) == 2 * 3 * (5 + 4)


def test_each_further_suite_raises_the_bar_for_all(model):
    def write_suites(side):
        for number in range(20):
            model.project.suite(f"s{number}", side + " {{q}}", cases=[{"id": "c", "q": f"q{number}"}], verdict=GATE)

    (model.project.root / "evals/s.eval.yaml").unlink()
    write_suites("old")
    model.project.commit()
    write_suites("new")
    model.wrong["new"] = {3}
    outcome = model.check()
    assert outcome.code == 1
    assert {run["comparison"]["runs_compared"] for run in outcome.report["runs"]} == {20}
    assert model.asked["new", 3] == 1 + 6


def test_suites_that_did_not_change_do_not_raise_the_bar(model):
    model.project.suite("other", "old {{q}}", cases=CASES[:1], verdict=GATE)
    model.edit()
    assert {run["comparison"]["runs_compared"] for run in model.check().report["runs"]} == {1}


def test_max_calls_is_kept_and_too_few_calls_are_inconclusive(model):
    model.edit(verdict={"regression": {"max_calls": 2.5}})
    model.wrong["new"] = {3}
    outcome = model.check()
    assert model.asked.total() == 30
    assert outcome.code == 3
    assert "max_calls" in outcome.run["reason"]
    assert changes(outcome) == {"c3": "unconfirmed"}


def test_a_dry_run_gives_the_most_calls_that_a_run_then_makes(model):
    model.edit(verdict={"regression": {"max_calls": 4}})
    model.wrong["new"] = set(range(12))
    assert "usually about 29 calls in all, and at most 48" in model.check("--dry-run").out
    assert promptjury.estimate(baseline="main").most_calls == 48
    model.check()
    assert model.asked.total() == 48


def test_a_dry_run_of_an_agent_gives_a_range_as_its_transcripts_may_be_long(model):
    tools = [{"name": "look", "parameters": {"type": "object"}, "returns": "nothing"}]
    model.prompt("new", prompt={"template": "new {{q}}", "tools": tools, "max_steps": 3})
    assert "usually about 29 to 63 calls in all" in model.check("--dry-run").out


def test_fresh_samples_count_toward_the_budget_and_resuming_repeats_none(model):
    model.project.configure({"pricing": {"input": 100, "output": 0}})
    model.wrong["new"] = {3}
    assert model.check("--max-cost", "0.26", "--concurrency", 1).code == 3
    assert model.asked.total() == 26
    resumed = model.project.run("--resume", "latest")
    assert changes(resumed) == {"c3": "regressed"}
    assert model.asked.total() == 24 + 8


@pytest.mark.parametrize(
    ("down", "wrong", "code"),
    [
        ({"new": {3}}, set(), 3),
        ({"old": range(12)}, set(), 3),
        ({"old": {3}}, {3}, 3),
        ({"old": {3}}, set(), 0),
        ({"new": {3}}, {4}, 1),
    ],
)
def test_errors_that_could_hide_a_regression_are_inconclusive(model, down, wrong, code):
    model.down = down
    model.wrong["new"] = wrong
    outcome = model.check()
    assert outcome.code == code
    assert changes(outcome)["c3"] == "not_compared"


def test_a_baseline_that_only_errors_is_quoted_unless_outputs_are_omitted(model):
    model.down = {"old": range(12)}
    assert "the server says no" in model.check().run["reason"]
    model.check("--omit-outputs")
    assert "the server says no" not in model.project.read("promptjury-report/results.json")


def test_an_outage_during_the_fresh_samples_is_inconclusive(model):
    model.wrong["new"] = {3}
    model.script["old", 3] = ["ok", Fail()]
    outcome = model.check()
    assert outcome.code == 3
    assert changes(outcome) == {"c3": "unconfirmed"}


def test_one_error_among_the_fresh_samples_is_made_up_for(model):
    model.wrong["new"] = {3}
    model.script["old", 3] = ["ok", Fail(), "ok"]
    assert changes(model.check()) == {"c3": "regressed"}


@pytest.mark.parametrize(("cases", "code"), [({3}, 0), (range(6), 3)])
def test_a_few_cases_that_both_sides_reject_block_no_change(model, cases, code):
    model.down = {"old": cases, "new": cases}
    assert model.check().code == code


def test_a_case_that_always_hits_the_token_limit_blocks_no_change(model):
    model.edit(cases=numbered_cases(20), assertions=[{"type": "not_contains", "value": "sorry"}])
    model.reply = lambda side, number, _: Say("cut o", "length") if number == 3 else "ok"
    outcome = model.check()
    assert outcome.code == 0
    assert changes(outcome) == {"c3": "not_compared"}


def test_retrying_an_errored_case_finishes_its_comparison(model):
    model.down = {"new": {3}}
    model.wrong["new"] = {3}
    assert model.check().code == 3
    model.down = {}
    assert changes(model.project.cli("retry", "latest")) == {"c3": "regressed"}


def test_a_retry_in_an_outage_does_not_clear_a_regression(model):
    model.wrong["new"] = {3}
    assert model.check().code == 1
    model.project.server.answer = lambda call: Fail(401)
    assert model.project.cli("retry", "latest", "c3").code == 3


def test_a_retry_of_one_case_does_not_finish_a_stopped_run(model):
    model.project.configure({"pricing": {"input": 100, "output": 0}})
    model.wrong["new"] = {9}
    assert model.check("--max-cost", "0.03", "--concurrency", 1).code == 3
    assert "--resume" in model.project.cli("retry", "latest", "c0").err
    assert model.project.run("--resume", "latest").code == 1
