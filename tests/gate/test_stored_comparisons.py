"""The same rules against a stored run, in `compare`, in a replay and over shards."""

import json
from collections import Counter

import pytest
from support.model_server import Fail
from support.two_prompts import CASES, broken_rules, changes, numbered_cases

SCORED = [{"type": "score", "label": "quality", "expression": "double(output)", "threshold": 50}]


def store_both_sides(model, **keys):
    """Returns the ids of the old and the new run."""
    ids = []
    for side in ("old", "new"):
        model.prompt(side, **keys)
        ids.append(model.project.run().run["id"])
    return ids


def merged(model, shards, *flags):
    codes = [model.check("--shard", f"{n}/{shards}", "--out", f"shards/{n}", *flags).code for n in range(1, shards + 1)]
    assert codes == [0] * shards
    calls = model.asked.total()
    outcome = model.project.cli("merge", "shards")
    assert model.asked.total() == calls
    return outcome


@pytest.mark.parametrize("baseline", ["latest", "promptjury-report/results.json"])
@pytest.mark.parametrize(("flips", "code"), [(5, 0), (6, 1)])
def test_against_a_stored_run_flips_are_unconfirmed_and_six_are_significant(model, baseline, flips, code):
    model.prompt("old", assertions=[{"type": "contains", "value": "since dropped"}])
    model.project.run()
    model.wrong["new"] = set(range(flips))
    model.prompt("new", cases=[*CASES[:11], {"id": "c11", "q": "q77"}])
    outcome = model.project.run("--baseline", baseline)
    assert outcome.code == code
    assert model.asked.total() == 24
    assert Counter(changes(outcome).values()) == {"unconfirmed": flips, "not_compared": 1}
    assert ("could not be run again" in outcome.out) == (code == 0)


@pytest.mark.parametrize(("samples", "code"), [(3, 0), (4, 1)])
def test_with_enough_samples_two_stored_runs_show_one_broken_case(model, samples, code):
    model.wrong["new"] = {3}
    old, new = store_both_sides(model, sampling={"samples": samples})
    assert model.project.cli("compare", old, new).code == code


def test_a_critical_case_that_cannot_be_run_again_is_inconclusive(model):
    model.wrong["new"] = {3}
    old, new = store_both_sides(model, verdict={"regression": {"critical": True}})
    assert model.project.cli("compare", old, new).code == 3


def test_compare_cannot_vouch_for_a_failing_case_whose_question_was_edited(model):
    old, _ = store_both_sides(model)
    model.wrong["new"] = {77}
    model.prompt("new", cases=[*CASES[:11], {"id": "c11", "q": "q77"}])
    model.project.run()
    assert model.project.cli("compare", old, "latest").code == 3


def test_two_stored_runs_are_compared_with_no_call(model):
    model.wrong["new"] = set(range(7))
    old, new = store_both_sides(model)
    worse = model.project.cli("compare", old, new, "--format", "json")
    assert worse.code == 1
    assert json.loads(worse.out)["runs"][0]["comparison"]["unconfirmed"] == 7
    assert model.project.cli("compare", new, old).code == 0
    assert model.asked.total() == 24


def test_stored_runs_with_other_assertions_cannot_be_compared(model):
    old, _ = store_both_sides(model)
    model.prompt("old", assertions=[{"type": "contains", "value": "stricter"}])
    model.project.run()
    assert model.project.cli("compare", old, "latest").code == 3


def test_compare_applies_the_rule_for_scores(model):
    model.reply = lambda side, number, _: str(96 if side == "old" else 85 - number)
    old, new = store_both_sides(model, assertions=SCORED)
    outcome = model.project.cli("compare", old, new)
    assert outcome.code == 1
    assert "the mean score of quality fell by 16.5 points" in outcome.out


def test_compare_applies_the_bound_on_latency(model, tmp_path):
    model.edit(verdict={"regression": {"max_latency_increase": 0.5}})
    report = model.project.run().report
    for name, latency in (("quick", 100), ("slower", 140), ("slow", 200)):
        for result in report["runs"][0]["results"]:
            result["attempts"][0]["latency_ms"] = latency
        (tmp_path / f"{name}.json").write_text(json.dumps(report))
    assert model.project.cli("compare", tmp_path / "quick.json", tmp_path / "slower.json").code == 0
    too_slow = model.project.cli("compare", tmp_path / "quick.json", tmp_path / "slow.json")
    assert too_slow.code == 1
    assert "the latency rose by 100%" in too_slow.out


@pytest.mark.parametrize(
    ("wrong", "script", "code"),
    [
        ({"new": {3}}, {}, 1),
        ({"old": {5}, "new": {3}}, {("new", 7): ["no", "ok", "no", "ok"]}, 0),
        ({"new": {3, 4}}, {("old", 3): ["ok", Fail(), "ok"]}, 1),
        ({"new": {3}}, {("old", 3): ["ok", "ok", Fail()]}, 3),
        ({"new": {3}}, {("old", 3): [Fail()]}, 3),
    ],
)
def test_a_recording_of_a_comparison_replays_to_the_same_verdict(model, wrong, script, code):
    model.wrong = wrong
    model.script = script
    live = model.check("--record", "replies.jsonl")
    live_changes = changes(live)
    model.asked.clear()
    replayed = model.check("--replay", "replies.jsonl")
    assert live.code == replayed.code == code
    assert changes(replayed) == live_changes
    assert not model.asked


def test_recorded_samples_serve_shards_and_survive_the_recording_of_another_case(model):
    model.wrong["new"] = {3, 4}
    live = changes(model.check("--record", "replies.jsonl"))
    assert changes(merged(model, 2, "--replay", "replies.jsonl")) == live
    model.project.run("--record", "replies.jsonl", "--case", "c4")
    assert changes(model.check("--replay", "replies.jsonl"))["c3"] == "regressed"


def test_a_recording_from_the_first_release_still_confirms_a_case_that_has_several_samples(model):
    """That release drew seven single attempts on each side, whatever the suite's sampling."""
    model.edit(sampling={"samples": 3})
    model.wrong["new"] = {3}
    model.check("--record", "replies.jsonl")
    calls = [json.loads(line) for line in model.project.read("replies.jsonl").splitlines()]
    lines = [json.dumps(call).replace('"fresh"', '"confirmation"') for call in calls if call["call"]["sample"] < 7]
    model.project.write("replies.jsonl", "\n".join(lines))
    assert changes(model.check("--replay", "replies.jsonl")) == {"c3": "regressed"}


def test_a_replay_with_no_comparison_borrows_the_base_revisions_recording(model):
    model.wrong["new"] = {3}
    for side in ("old", "new"):
        model.project.commit()
        model.prompt(side)
        model.project.run("--record", "replies.jsonl")
    outcome = model.check("--replay", "replies.jsonl")
    assert outcome.code == 0
    assert changes(outcome) == {"c3": "unconfirmed"}
    assert model.asked.total() == 24
    assert "could not be run again" in outcome.out


@pytest.mark.parametrize(("added", "code"), [(1, 0), (6, 3)])
def test_failing_cases_that_the_base_never_recorded_matter_once_they_could_be_significant(model, added, code):
    model.wrong["new"] = set(range(100, 100 + added))
    for side, cases in (("old", CASES), ("new", [*CASES, *({"q": f"q{n}"} for n in model.wrong["new"])])):
        model.project.commit()
        model.prompt(side, cases=cases)
        model.project.run("--record", "replies.jsonl")
    outcome = model.check("--replay", "replies.jsonl")
    assert outcome.code == code
    assert list(changes(outcome).values()) == ["not_compared"] * added


def test_a_stale_recording_is_inconclusive_though_the_threshold_is_met(model):
    model.prompt("new", verdict={"passing_threshold": 0.8})
    model.project.run("--record", "replies.jsonl")
    model.prompt("new", cases=numbered_cases(14), verdict={"passing_threshold": 0.8})
    outcome = model.project.run("--replay", "replies.jsonl")
    assert outcome.code == 3
    assert "no reply for 2 cases (c12, c13)" in outcome.run["reason"]


def test_the_merge_confirms_what_a_shard_sampled(model):
    model.wrong["new"] = {3}
    model.script["new", 4] = ["no", "ok"]
    outcome = merged(model, 2)
    assert outcome.code == 1
    assert changes(outcome) == {"c3": "regressed", "c4": "flaky"}


def test_a_fix_in_one_shard_makes_up_for_a_break_in_another(model):
    model.wrong = {"old": {4}, "new": {3}}
    assert merged(model, 2).run["comparison"]["outcome"] == "mixed"


def test_erosion_that_no_shard_could_show_fails_the_merge(model):
    model.edit(cases=numbered_cases(40))
    model.reply = lambda side, number, earlier: "no" if side == "new" and (number // 4 + earlier) % 10 == 0 else "ok"
    assert broken_rules(merged(model, 4)) == ["overall"]


@pytest.mark.parametrize("flags", [(), ("--omit-outputs",)])
def test_a_slice_that_got_worse_across_shards_fails_the_merge(model, flags):
    cases = numbered_cases(24, lambda n: {"topic": "legal" if n < 10 else "sales"})
    model.edit(cases=cases, verdict={"regression": {"slices": ["topic"]}})
    model.wrong = {"old": set(range(10, 20)), "new": set(range(7))}
    assert broken_rules(merged(model, 3, *flags)) == ["part"]


def test_a_score_drop_across_shards_fails_the_merge(model):
    model.edit(assertions=SCORED)
    model.reply = lambda side, number, _: "96" if side == "old" else "82"
    assert broken_rules(merged(model, 3)) == ["score"]


def test_drift_spread_over_shards_is_no_false_alarm(model):
    model.prompt("old")
    model.project.run()
    model.prompt("new")
    model.wrong = {"old": set(range(8)), "new": set(range(8))}
    assert merged(model, 3).code == 0


def test_shards_of_two_commits_do_not_merge(model):
    for n in (1, 2):
        model.project.run("--shard", f"{n}/2", "--out", f"shards/{n}")
        model.project.commit()
    assert "do not match" in model.project.cli("merge", "shards").err
