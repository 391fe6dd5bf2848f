"""The base is rendered from its own rows, and called through its own provider entry."""

import pytest
from support.model_server import ModelServer, Say
from support.two_prompts import CASES, GATE, changes


def renamed(cases, old="q", new="question"):
    return [{new if name == old else name: value for name, value in case.items()} for case in cases]


@pytest.mark.parametrize("base_template", ["old {{q}}", "old {{q | default('q0')}}", "old {% if id %}{{q}}{% endif %}"])
def test_a_renamed_column_is_compared(model, base_template):
    model.prompt("old", template=base_template)
    model.project.commit()
    model.wrong = {"old": {0}, "new": {0, 3}}
    model.prompt("new", template="new {{question}}", cases=renamed(CASES))
    outcome = model.check()
    assert changes(outcome) == {"c3": "regressed"}
    assert outcome.run["comparison"]["loosened"] == []


def test_a_renamed_column_is_followed_in_rows_with_no_id(model):
    cases = [{"q": case["q"]} for case in CASES]
    model.prompt("old", cases=cases)
    model.project.commit()
    model.wrong["new"] = {3}
    model.prompt("new", template="new {{question}}", cases=renamed(cases))
    comparison = model.check().run["comparison"]
    assert comparison["regressed"] == 1
    assert comparison["unchanged"] == 11
    assert comparison["loosened"] == []


def test_new_and_edited_rows_reach_the_base_under_its_own_column_name(model):
    cases = [*renamed(CASES[1:]), {"id": "c0", "question": "q50"}, {"id": "added", "question": "q60"}]
    model.prompt("new", template="new {{question}}", cases=cases)
    assert changes(model.check()) == {}
    assert model.asked["old", 50] == model.asked["old", 60] == 1


def test_a_constant_column_may_move_into_vars(model):
    model.prompt("old", template="{{side}} {{q}}", cases=[case | {"side": "old"} for case in CASES])
    model.project.commit()
    model.wrong["new"] = {3}
    model.prompt("new", prompt={"template": "{{tone}} {{q}}", "vars": {"tone": "new"}})
    assert changes(model.check()) == {"c3": "regressed"}


def test_a_column_that_became_a_mapping_reaches_the_base_as_it_was(model):
    model.wrong["new"] = {3}
    model.prompt("new", template="new {{q.text}}", cases=[case | {"q": {"text": case["q"]}} for case in CASES])
    assert changes(model.check()) == {"c3": "regressed"}


def test_a_case_that_was_made_harder_is_no_regression(model):
    model.wrong = {"old": {50}, "new": {50}}
    model.prompt("new", cases=[{"id": "c0", "q": "q50"}, *CASES[1:]])
    outcome = model.check()
    assert outcome.code == 0
    assert outcome.run["comparison"]["loosened"] == ["the input was edited in 1 case (c0)"]


def test_a_stored_run_is_compared_though_the_rows_gained_a_column(model):
    model.prompt("old")
    model.project.run("--out", "before")
    model.wrong["new"] = set(range(1, 12))
    model.prompt("new", cases=[CASES[0], *(case | {"note": "x"} for case in CASES[1:])])
    assert model.project.run("--baseline", "before/results.json").code == 1


def test_an_edited_case_that_fails_against_a_stored_run_is_inconclusive(model):
    model.project.run("--out", "before")
    model.wrong["new"] = {50}
    model.prompt("new", cases=[{"id": "c0", "q": "q50"}, *CASES[1:]])
    assert model.project.run("--baseline", "before/results.json").code == 3


@pytest.mark.parametrize("with_ids", [True, False])
def test_stored_outputs_are_compared_with_the_bases_own(project, with_ids):
    rows = [({"id": f"c{n}"} if with_ids else {}) | {"q": f"q{n}", "answer": "ok"} for n in range(4)]
    project.suite(prompt=None, output="case.answer", cases=rows, verdict=GATE)
    project.commit()
    rows[1]["answer"] = "no"
    project.suite(prompt=None, output="case.reply", cases=renamed(rows, "answer", "reply"), verdict=GATE)
    outcome = project.run("--baseline", "HEAD")
    assert outcome.code == 1
    assert outcome.run["comparison"]["regressed"] == 1


def test_the_base_calls_the_deployment_of_its_own_entry(model):
    model.prompt("old")
    with ModelServer() as other:
        other.answer = lambda call: "no" if call.last.endswith(("q1", "q2", "q3")) else "ok"
        model.project.configure({"base_url": other.url})
        outcome = model.check()
    assert changes(outcome) == dict.fromkeys(["c1", "c2", "c3"], "regressed")
    assert other.url in outcome.run["comparison"]["prompt_diff"]


def test_a_changed_header_is_compared_and_never_shown(model):
    model.prompt("old")
    model.project.configure({"headers": {"x-deployment": "canary-value"}})
    outcome = model.check()
    assert model.asked["old", 0] == 2
    assert "canary-value" not in outcome.run["comparison"]["prompt_diff"]


def test_the_base_uses_todays_key_where_its_variable_was_renamed(model, monkeypatch):
    model.project.configure({"api_key_env": "OLD_NAME"})
    model.prompt("old")
    model.project.commit()
    monkeypatch.setenv("NEW_NAME", "canary-123456")
    model.project.configure({"api_key_env": "NEW_NAME"})
    model.wrong["new"] = {3}
    model.prompt("new")
    assert changes(model.check()) == {"c3": "regressed"}


def test_a_misspelt_judge_in_the_base_does_not_stop_the_comparison(project):
    def suite(judge_model):
        judge = {"alias": "j", "prompt": {"template": "ok", "model": judge_model}}
        project.suite(judges=[judge], assertions=[{"kind": "expression", "expression": "has(judge.j)"}], verdict=GATE)

    suite("locl/j")
    project.commit()
    suite("local/j")
    outcome = project.run("--baseline", "HEAD")
    assert outcome.code == 0
    assert outcome.run["comparison"]["unchanged"] == 1


def test_a_var_that_moves_into_a_column_is_compared_with_its_old_value(model):
    project = model.project
    keys = {"verdict": {"regression": "fail"}}
    project.suite(prompt={"template": "{{side}} {{q}}", "vars": {"side": "old"}}, cases=CASES, **keys)
    project.commit()
    project.suite(template="{{side}} {{q}}", cases=[case | {"side": "new"} for case in CASES], **keys)
    model.wrong["new"] = {3}
    assert changes(model.check()) == {"c3": "regressed"}


def test_a_renamed_key_of_the_metadata_is_compared(model):
    model.prompt("{{metadata.side}}", cases=[case | {"metadata": {"side": "old"}} for case in CASES])
    model.project.commit()
    model.prompt("{{metadata.version}}", cases=[case | {"metadata": {"version": "new"}} for case in CASES])
    model.wrong["new"] = {3}
    assert changes(model.check()) == {"c3": "regressed"}


def test_an_expectation_that_moves_into_vars_grades_both_sides(project):
    keys = {"assertions": [{"type": "contains", "value": "{{want}}"}], "verdict": {"regression": "fail"}}
    project.suite(cases=[{"id": "a", "q": "ok", "want": "ok"}], **keys)
    project.commit()
    project.suite(prompt={"template": "Say {{q}}", "vars": {"want": "harder"}}, cases=[{"id": "a", "q": "ok"}], **keys)
    assert project.run("--baseline", "HEAD").cases["a"]["change"] == "unchanged"


def test_tools_that_move_out_of_the_cases_reach_the_base_as_they_were(project):
    def answer(call):
        if call["messages"][-1]["role"] == "tool" or not call.get("tools"):
            return call.last
        tool_call = {"id": "1", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
        return Say(None, "tool_calls", {"tool_calls": [tool_call]})

    project.server.answer = answer
    tool = {"name": "look_up", "parameters": {"type": "object"}}
    case = {"id": "a", "q": "Where is it?"}
    project.suite(
        prompt={"template": "{{q}}", "tools": "{{tools}}"}, cases=[case | {"tools": [tool | {"returns": "ok"}]}]
    )
    project.commit()
    project.suite(prompt={"template": "{{q}}", "tools": [tool | {"returns": "no"}]}, cases=[case])
    assert changes(project.run("--baseline", "HEAD")) == {"a": "regressed"}


def test_a_new_deployment_is_compared_once_it_has_been_recorded(model):
    project = model.project
    project.run("--record", "replies.jsonl")
    project.configure(replay="replies.jsonl")
    project.commit()
    project.configure({"base_url": project.server.url + "/other"}, replay="replies.jsonl")
    stale = model.check()
    assert stale.code == 3
    assert "the entry of `local` was changed, but not the recording" in stale.run["reason"]

    model.wrong["new"] = set(range(12))
    project.run("--record", "replies.jsonl")
    assert model.check().code == 1
