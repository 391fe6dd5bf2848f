import json
from collections import Counter

import pytest
from support.model_server import Fail

CASES = [{"id": f"c{n}", "q": f"q{n}"} for n in range(12)]
GATE = {"regression": "fail"}


class Model:
    """Answers `ok` unless `wrong[side]` holds the case's number; a prompt's first word is its side."""

    def __init__(self, project):
        self.project, self.wrong, self.down, self.asked = project, {"old": set(), "new": set()}, {}, Counter()
        self.script = {}
        project.server.answer = self

    def __call__(self, call):
        side, number = call.last.split()[0], int(call.last.rpartition("q")[2])
        self.asked[side, number] += 1
        if script := self.script.get((side, number)):
            return script[min(self.asked[side, number], len(script)) - 1]
        if number in self.down.get(side, ()):
            return Fail()
        return "no" if number in self.wrong.get(side, ()) else "ok"

    def prompt(self, side, **keys):
        self.project.suite(**{"template": side + " {{q}}", "cases": CASES, "verdict": GATE} | keys)

    def check(self, *flags):
        return self.project.run("--baseline", "main", *flags)


@pytest.fixture
def model(project):
    model = Model(project)
    model.prompt("old")
    project.commit()
    model.prompt("new")
    return model


def changes(outcome):
    return {name: result["change"] for name, result in outcome.cases.items() if result["change"] != "unchanged"}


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
    "prompt",
    [
        {"parameters": {"seed": 1}},
        {"model": "local/other"},
        {"vars": {"extra": "x"}},
        {"tools": [{"name": "t"}]},
        {"output_schema": {"type": "object"}},
    ],
    ids=lambda prompt: next(iter(prompt)),
)
def test_all_that_shapes_the_request_comes_from_the_base(project, prompt):
    before = {"template": "{{q}}{{extra}}", "vars": {"extra": ""}}
    project.suite(prompt=before, verdict=GATE)
    project.commit()
    project.run()
    (old_request,) = project.server.calls
    project.server.answer = lambda call: "ok" if call == old_request else "no"
    project.suite(prompt=before | prompt, verdict=GATE)
    assert changes(project.run("--baseline", "HEAD")) == {"a": "regressed"}


def test_a_provider_entrys_model_is_the_bases_but_its_endpoint_is_todays(project):
    project.configure({"model": "big", "base_url": f"{project.server.url}/gone"})
    project.suite(prompt={"template": "{{q}}", "model": "local"})
    project.commit()
    project.configure({"model": "small"})
    project.server.answer = lambda call: "ok" if call["model"] == "big" else "no"
    assert changes(project.run("--baseline", "HEAD")) == {"a": "regressed"}


def test_reading_a_revision_leaves_the_work_tree_alone_and_runs_none_of_its_code(project):
    project.write("plugin.py", "open('ran', 'w')")
    project.write("prompt.py", "open('ran', 'w')\nTEXT = '''\nBe brief.\nok {{q}}'''")
    project.configure(plugins=["plugin.py"])
    project.suite(prompt={"file": "../prompt.py", "select": "TEXT"}, cases=[{"id": "a", "q": "?"}])
    project.commit()
    project.configure()
    project.write("prompt.py", "open('ran', 'w')\nTEXT = '''\nBe brief.\nno {{q}}'''")
    before = project.git("status", "--porcelain")
    outcome = project.run("--baseline", "HEAD")
    assert (changes(outcome), project.git("status", "--porcelain")) == ({"a": "regressed"}, before)
    assert outcome.run["comparison"]["changed_at"] == {"file": "prompt.py", "line": 4, "column": 1}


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


def test_a_base_prompt_that_fits_no_case_is_inconclusive(model):
    model.prompt("new", template="new {{renamed}}", cases=[{"id": "c0", "renamed": "q0"}])
    outcome = model.check()
    assert outcome.code == 3 and "reads something that the case lacks" in outcome.run["reason"]


def test_a_new_suite_is_exempt_and_a_removed_one_is_pointed_out(model):
    (model.project.root / "evals/s.eval.yaml").unlink()
    model.project.suite("fresh", template="new q1")
    outcome = model.check()
    assert outcome.code == 0 and "the suite is new since main" in outcome.out and "1 suite removed (s)" in outcome.out


def test_renaming_a_suite_does_not_slip_past_the_gate(model):
    model.wrong["new"] = {3}
    model.project.git("mv", "evals/s.eval.yaml", "evals/renamed.eval.yaml")
    outcome = model.check()
    assert (outcome.code, outcome.report["notices"]) == (1, [])


def test_an_unknown_baseline_is_invalid(model):
    assert (model.project.run("--baseline", "--all").code, model.asked.total()) == (2, 0)


def test_loosening_the_gate_is_said(model):
    checks = [{"type": "contains", "value": "ok"}, {"type": "not_contains", "value": "x", "label": "polite"}]
    rules = [
        {"id": "most", "type": "overall_pass_rate", "minimum": 0.9},
        {"id": "quick", "type": "average_latency_ms", "maximum": 9e4},
    ]
    model.prompt("old", verdict={"passing_threshold": 0.9}, assertions=checks, policy={"rules": rules})
    model.project.commit()
    model.prompt(
        "old", verdict={"passing_threshold": 0.5}, cases=CASES[:10], policy={"rules": [rules[0] | {"minimum": 0.8}]}
    )
    assert model.check().run["comparison"]["loosened"] == [
        "the passing threshold fell from 0.9 to 0.5",
        "the minimum of the rule most fell from 0.9 to 0.8",
        "the rule quick was removed, or measures something else",
        "1 assertion of the suite removed or changed (polite)",
        "2 cases removed (c10, c11)",
    ]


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


def test_an_application_is_compared_with_its_baseline_target_or_is_exempt(project):
    applications = {
        "app": {"type": "command", "command": ["echo", "no"]},
        "main": {"type": "command", "command": ["echo", "ok"]},
    }
    project.configure(providers=applications)
    project.suite(prompt=None, target="app", verdict=GATE)
    project.commit()
    assert "has no `baseline` target" in project.run("--baseline", "HEAD").out
    project.configure(providers=applications | {"app": applications["app"] | {"baseline": "main"}})
    assert changes(project.run("--baseline", "HEAD")) == {"a": "regressed"}


@pytest.mark.parametrize("baseline", ["HEAD", "@acme/p@1.0.0"])
@pytest.mark.parametrize("stand_alone", [False, True])
def test_a_draft_is_compared_with_the_newest_version(project, baseline, stand_alone):
    graded = {"cases": [{"id": "a"}], "assertions": [{"type": "contains", "value": "ok"}], "verdict": GATE}
    for number, text in (("0.9.0", "no"), ("1.0.0", "ok"), ("draft", "no more")):
        project.commit()
        project.write(f"evals/prompts/p/{number}/files/user.txt", text)
        project.write(f"evals/prompts/p/{number}/model-config.yaml", {"provider": "local", "model": "m"})
        if stand_alone:
            project.suite(prompt={"ref": f"@acme/p@{number}"}, **graded)
        else:
            project.write(f"evals/prompts/p/{number}/eval.yaml", graded)
    assert changes(project.run("--baseline", baseline)) == {"a": "regressed"}
