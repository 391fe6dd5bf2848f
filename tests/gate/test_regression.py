# ruff: noqa: F811

import json
from collections import Counter

import pytest
from support.model_server import Fail
from support.two_prompts import CASES, GATE, changes, model  # noqa: F401


def test_one_broken_case_is_confirmed_and_named(model):
    model.wrong = {"old": {5}, "new": {3}}
    outcome = model.check()
    assert (outcome.code, changes(outcome)) == (1, {"c3": "regressed", "c5": "fixed"})
    assert outcome.out.startswith("REGRESSED  c3") and outcome.out.endswith("1 case regressed against main: c3\n")
    assert outcome.run["summary"]["total"] == outcome.run["summary"]["timed"] == 12
    assert 1 < model.asked["old", 3] == model.asked["new", 3] < 9
    assert "-old {{q}}\n+new {{q}}" in outcome.run["comparison"]["prompt_diff"]


def test_a_flip_that_fresh_samples_do_not_confirm_is_flaky(model):
    model.script["new", 3] = ["no", "ok"]
    outcome = model.check()
    assert (outcome.code, changes(outcome), model.asked["new", 3]) == (0, {"c3": "flaky"}, 1 + 4)
    assert "a drop of 8 in 12 cases" in outcome.out


def test_broad_erosion_fails_the_screen_though_no_case_is_confirmed(model):
    model.script = {("new", n): ["no", "ok"] for n in range(6)}
    outcome = model.check()
    assert (outcome.code, set(changes(outcome).values())) == (1, {"flaky"})
    assert "c0, c1" in outcome.run["reason"]


def test_the_same_request_is_one_call_for_both_sides(model):
    model.prompt("old", assertions=[{"type": "contains", "value": "stricter"}])
    outcome = model.check("--cache", "off")
    assert (outcome.code, changes(outcome), model.asked.total()) == (0, {}, 12)


def test_the_base_prompt_runs_on_todays_cases_and_assertions(model):
    model.wrong["new"] = {99}
    model.prompt("new", cases=[{"id": "added", "q": "q99"}])
    assert changes(model.check()) == {"added": "regressed"}


@pytest.mark.parametrize(
    ("verdict", "flags", "status"),
    [
        ({"passing_threshold": 0.5}, [], "failed"),
        (None, [], "ungated"),
        ({"passing_threshold": 0.5, "regression": "report"}, [], "passed"),
        ({"passing_threshold": 0.5}, ["--regression", "report"], "passed"),
        (None, ["--regression", "fail"], "failed"),
    ],
)
def test_a_regression_fails_a_suite_that_has_any_gate(model, verdict, flags, status):
    model.wrong["new"] = {3}
    model.prompt("new", verdict=verdict)
    outcome = model.check(*flags)
    assert (outcome.run["status"], changes(outcome)) == (status, {"c3": "regressed"})


def test_with_no_baseline_a_regression_gate_alone_is_not_green(model):
    assert model.project.run().run["status"] == "ungated"


def test_confirmation_neither_reads_nor_writes_the_cache(model):
    model.script["new", 3] = ["no", "ok"]
    first, asked = model.check().cases["c3"], model.asked.total()
    second = model.check().cases["c3"]
    assert first["attempts"][0]["output"] == second["attempts"][0]["output"] == "no"
    assert model.asked.total() - asked == 8


def test_a_drifted_model_is_no_false_alarm_and_its_entries_are_replaced(model):
    model.prompt("old")
    model.project.run()
    model.prompt("new")
    model.wrong = {"old": set(range(8)), "new": set(range(8))}
    outcome = model.check()
    assert (outcome.code, changes(outcome), outcome.run["comparison"]["redrawn"]) == (0, {}, True)
    assert model.check().run["calls"]["live"] == 0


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
    model.down, model.wrong["new"] = down, wrong
    outcome = model.check()
    assert (outcome.code, changes(outcome)["c3"]) == (code, "not_compared") and "not compared" in outcome.out


def test_an_outage_during_confirmation_is_inconclusive(model):
    model.wrong["new"], model.script["old", 3] = {3}, ["ok", Fail()]
    assert model.check().code == 3


def test_confirmation_counts_toward_the_budget(model):
    model.project.configure({"pricing": {"input": 100, "output": 0}})
    model.wrong["new"] = {3}
    assert (model.check("--max-cost", "0.26").code, model.asked.total()) == (3, 26)


def test_with_sampling_and_a_judge(project):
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
    drawn = outcome.cases["c3"]["base"]["confirmation"]["head"]["failed"]
    assert changes(outcome) == {"c3": "regressed"}
    assert len(project.server.calls_to("judge")) == len(project.server.calls_to("m")) == 2 * (5 * 3 + drawn)


@pytest.mark.parametrize("baseline", ["latest", "promptjury-report/results.json"])
@pytest.mark.parametrize(("flips", "code"), [(5, 0), (6, 1)])
def test_a_stored_run_is_regraded_and_screened_alone(model, baseline, flips, code):
    model.prompt("old", assertions=[{"type": "contains", "value": "since dropped"}])
    model.project.run()
    model.wrong["new"] = set(range(flips))
    model.prompt("new", cases=[*CASES[:11], {"id": "c11", "q": "q77"}])
    outcome = model.project.run("--baseline", baseline)
    assert (outcome.code, model.asked.total()) == (code, 24)
    assert (
        Counter(changes(outcome).values()) == {"flaky": flips, "not_compared": 1} and "under six flips" in outcome.out
    )


def test_two_stored_runs_are_compared_with_no_call(model):
    model.wrong["new"] = set(range(7))
    new = model.project.run().run["id"]
    model.prompt("old")
    old = model.project.run().run["id"]
    worse = model.project.cli("compare", old, new, "--format", "json")
    assert (worse.code, json.loads(worse.out)["runs"][0]["comparison"]["flaky"]) == (1, 7)
    assert (model.project.cli("compare", new, old).code, model.asked.total()) == (0, 24)
    model.prompt("old", assertions=[{"type": "contains", "value": "stricter"}])
    model.project.run()
    assert model.project.cli("compare", old, "latest").code == 3


def test_a_recording_holds_both_sides_and_the_confirmation(model):
    model.wrong["new"] = {3}
    model.check("--record", "replies.jsonl")
    model.asked.clear()
    outcome = model.check("--replay", "replies.jsonl")
    assert (outcome.code, changes(outcome), model.asked.total()) == (1, {"c3": "regressed"}, 0)


def test_a_replay_without_them_borrows_the_base_revisions_recording(model):
    model.wrong["new"] = {3}
    for side in ("old", "new"):
        model.project.commit()
        model.prompt(side)
        model.project.run("--record", "replies.jsonl")
    outcome = model.check("--replay", "replies.jsonl")
    assert (outcome.code, changes(outcome), model.asked.total()) == (0, {"c3": "flaky"}, 24)
    assert "under six flips" in outcome.out


def test_a_shard_draws_all_eight_samples_and_the_merge_decides(model):
    model.wrong["new"], model.script["new", 4] = {3}, ["no", "ok"]
    assert [model.check("--shard", f"{n}/2", "--out", f"shards/{n}").code for n in (1, 2)] == [0, 0]
    assert model.asked["old", 3] == model.asked["new", 4] == 1 + 8
    outcome = model.project.cli("merge", "shards")
    assert (outcome.code, changes(outcome), model.asked.total()) == (1, {"c3": "regressed", "c4": "flaky"}, 24 + 32)


def test_drift_spread_over_shards_is_no_false_alarm(model):
    model.prompt("old")
    model.project.run()
    model.prompt("new")
    model.wrong = {"old": set(range(8)), "new": set(range(8))}
    for n in (1, 2, 3):
        model.check("--shard", f"{n}/3", "--out", f"shards/{n}")
    assert model.project.cli("merge", "shards").code == 0


def test_retrying_an_errored_case_finishes_its_comparison(model):
    model.down, model.wrong["new"] = {"new": {3}}, {3}
    assert model.check().code == 3
    model.down = {}
    assert changes(model.project.cli("retry", "latest")) == {"c3": "regressed"}


@pytest.mark.parametrize(("cases", "code"), [({3}, 0), (range(6), 3)])
def test_a_few_cases_that_both_sides_reject_block_no_change(model, cases, code):
    model.down = {"old": cases, "new": cases}
    assert model.check().code == code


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


def test_a_baseline_that_passes_nothing_claims_no_reach(model):
    model.wrong["old"] = set(range(12))
    assert "none could regress" in model.check().run["reason"]


def test_a_recorded_confirmation_survives_what_else_the_recording_lacks(model):
    model.wrong["new"], model.script["old", 3] = {3, 4}, ["ok", Fail(), "ok"]
    live = changes(model.check("--record", "replies.jsonl"))
    assert live == changes(model.check("--replay", "replies.jsonl")) == {"c3": "regressed", "c4": "regressed"}
    for n in (1, 2):
        model.check("--replay", "replies.jsonl", "--shard", f"{n}/2", "--out", f"shards/{n}")
    assert changes(model.project.cli("merge", "shards")) == live
    model.project.run("--record", "replies.jsonl", "--case", "c4")
    assert changes(model.check("--replay", "replies.jsonl"))["c3"] == "regressed"


@pytest.mark.parametrize(("added", "code"), [(1, 0), (6, 3)])
def test_failing_cases_that_the_base_never_recorded_count_as_the_screen_would(model, added, code):
    model.wrong["new"] = set(range(100, 100 + added))
    for side, cases in (("old", CASES), ("new", [*CASES, *({"q": f"q{n}"} for n in model.wrong["new"])])):
        model.project.commit()
        model.prompt(side, cases=cases)
        model.project.run("--record", "replies.jsonl")
    outcome = model.check("--replay", "replies.jsonl")
    assert (outcome.code, list(changes(outcome).values())) == (code, ["not_compared"] * added)


def test_a_replay_of_an_outage_on_the_base_side_is_inconclusive_too(model):
    model.down, model.wrong["new"] = {"old": {3}}, {3}
    assert [model.check(flag, "replies.jsonl").code for flag in ("--record", "--replay")] == [3, 3]


def test_shards_of_two_commits_do_not_merge(model):
    for n in (1, 2):
        model.project.run("--shard", f"{n}/2", "--out", f"shards/{n}")
        model.project.commit()
    assert "do not match" in model.project.cli("merge", "shards").err
