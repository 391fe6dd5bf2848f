import pytest
import yaml
from support.two_prompts import CASES, changes

KNOWN = [{"id": "c3", "reason": "The policy text is not written yet"}]
STRICT = {"passing_threshold": 1}


def states(outcome):
    return {known["id"]: known["state"] for known in outcome.run["summary"]["known_failures"]}


def test_a_known_failure_runs_and_is_shown_but_counts_toward_no_check(model):
    model.wrong["new"] = {3}
    model.prompt("new", known_failures=KNOWN, verdict=STRICT)
    outcome = model.check()
    assert outcome.code == 0
    assert outcome.cases["c3"]["status"] == "failed"
    assert states(outcome) == {"c3": "failing"}
    assert outcome.run["checks"][0]["reason"].startswith("11 of 11 passed")
    assert model.asked.total() == 24


def test_the_change_that_adds_one_is_told_that_it_loosens_the_gate(model):
    model.prompt("new", known_failures=KNOWN)
    assert "c3" in " ".join(model.check().run["comparison"]["loosened"])


def test_accepting_one_case_lets_no_other_through(model):
    model.wrong["new"] = {3, 4}
    model.prompt("new", known_failures=KNOWN)
    outcome = model.check()
    assert outcome.code == 1
    assert changes(outcome) == {"c3": "not_compared", "c4": "regressed"}


def test_a_known_failure_that_passes_is_reported_and_makes_up_for_nothing(model):
    model.wrong = {"old": {3}, "new": {4}}
    model.prompt("new", known_failures=KNOWN)
    outcome = model.check()
    assert states(outcome) == {"c3": "passing"}
    assert outcome.code == 1


@pytest.mark.parametrize(("until", "state", "code"), [("2020-01-01", "expired", 1), ("2999-01-01", "failing", 0)])
def test_after_its_last_day_it_counts_again(model, until, state, code):
    model.wrong["new"] = {3}
    model.prompt("new", known_failures=[KNOWN[0] | {"until": until}])
    outcome = model.check()
    assert states(outcome) == {"c3": state}
    assert outcome.code == code


def test_running_only_a_known_failure_fails_nothing(model):
    model.wrong["new"] = {3}
    model.prompt("new", known_failures=KNOWN, verdict=STRICT)
    assert model.check("--case", "c3").code == 0


@pytest.mark.parametrize(
    ("entries", "complaint"),
    [(KNOWN * 2, "listed twice"), ([{"id": "c3"}], "reason"), ([KNOWN[0] | {"until": "March"}], "is not a date")],
)
def test_a_wrong_entry_is_refused(model, entries, complaint):
    model.prompt("new", known_failures=entries)
    assert complaint in model.project.refusal()


def test_accept_writes_the_entry_and_keeps_the_rest_of_the_file(model):
    model.wrong["new"] = {3}
    before = "# Keep this comment.\n" + model.project.read("evals/s.eval.yaml")
    model.project.write("evals/s.eval.yaml", before)
    accepted = model.project.cli("accept", "c3", "--reason", "Legal: not yet #12", "--until", "2999-03-01")
    assert accepted.code == 0
    after = model.project.read("evals/s.eval.yaml")
    assert after.startswith(before)
    assert yaml.safe_load(after)["known_failures"][0]["reason"] == "Legal: not yet #12"
    outcome = model.check()
    assert outcome.code == 0
    assert outcome.run["summary"]["known_failures"][0]["until"] == "2999-03-01"


@pytest.mark.parametrize("case_id", ["1.10", "007", "no", "-x"])
def test_accept_keeps_an_id_that_looks_like_something_else(project, case_id):
    project.suite(cases=[{"id": "a", "q": "ok"}, {"id": case_id, "q": "bad"}])
    project.cli("accept", "--reason", "Later", "--", case_id)
    assert states(project.run()) == {case_id: "failing"}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["c33"], "no case `c33`"),
        (["c0"], "--suite"),
        (["c3"], "already"),
        (["c4", "--until", "2020-01-01"], "in the past"),
    ],
)
def test_accept_refuses_and_writes_nothing(model, arguments, complaint):
    model.prompt("new", known_failures=KNOWN)
    model.project.suite("other", cases=CASES[:1])
    before = model.project.read("evals/s.eval.yaml")
    outcome = model.project.cli("accept", *arguments, "--reason", "Later")
    assert outcome.code == 2
    assert complaint in outcome.err
    assert model.project.read("evals/s.eval.yaml") == before


def test_accept_adds_to_a_list_that_is_spelled_in_camel_case(model):
    model.prompt("new", knownFailures=KNOWN)
    model.project.cli("accept", "c4", "--reason", "Later")
    assert list(states(model.check())) == ["c3", "c4"]


def test_accept_changes_only_the_suite_that_is_named(model):
    model.project.suite("other", cases=CASES[:1])
    model.project.cli("accept", "c0", "--reason", "Later", "--suite", "evals/other.eval.yaml")
    assert "known_failures" in model.project.read("evals/other.eval.yaml")
    assert "known_failures" not in model.project.read("evals/s.eval.yaml")


def test_accept_never_changes_a_prompt_that_ends_the_file(project):
    text = "cases: [{id: a}]\nassertions: [{type: contains, value: x}]\nprompt:\n  template: |\n    Say ok"
    project.write("evals/s.eval.yaml", text)
    outcome = project.cli("accept", "a", "--reason", "Not yet")
    assert "End the file with a line break" in outcome.err
    assert project.read("evals/s.eval.yaml") == text
