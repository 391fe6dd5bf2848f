import json

import pytest
from support.model_server import Fail

CASES = [{"id": "b", "q": "ok then"}, {"id": "a", "q": "no"}]


def entries(project):
    return [json.loads(line) for line in project.read("replies.jsonl").splitlines()]


@pytest.fixture
def recorded(project):
    project.suite(template="Answer briefly: {{q}}", cases=CASES)
    project.run("--record", "replies.jsonl")
    project.server.calls.clear()
    return project


def test_a_replay_needs_no_key_and_no_network_and_says_that_it_replayed(recorded):
    recorded.configure({"api_key_env": "UNSET_KEY"}, replay="replies.jsonl")
    outcome = recorded.run()
    assert (outcome.statuses, recorded.server.calls) == (["passed", "failed"], [])
    for file in ("console.txt", "summary.md", "junit.xml", "index.html"):
        assert "2 replies were replayed" in recorded.read(f"promptjury-report/{file}")


def test_a_recording_is_stable_whatever_the_order_of_the_cases(recorded):
    before = recorded.read("replies.jsonl")
    recorded.suite(template="Answer briefly: {{q}}", cases=CASES[::-1])
    recorded.run("--record", "replies.jsonl")
    assert recorded.read("replies.jsonl") == before
    assert [(entry["schema_version"], entry["call"]["case"]) for entry in entries(recorded)] == [(1, "a"), (1, "b")]


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ({"template": "Answer kindly: {{q}}"}, 'from "Answer briefly: no" to "Answer kindly: no"'),
        ({"parameters": {"seed": 1}}, "its parameters changed"),
        ({"model": "local/other"}, "the model changed from local/m to local/other"),
    ],
)
def test_a_miss_says_what_changed_and_never_goes_live(recorded, prompt, cause):
    recorded.suite(prompt={"template": "Answer briefly: {{q}}", **prompt}, cases=CASES)
    outcome = recorded.run("--replay", "replies.jsonl")
    assert (outcome.code, recorded.server.calls) == (3, [])
    assert cause in (error := outcome.cases["a"]["attempts"][0]["error"]) and "`a`" in error


def test_samples_and_judges_replay_as_they_were(project):
    numbers = iter(range(99))
    project.server.answer = lambda call: (
        f"reply {next(numbers)}" if call["model"] == "m" else {"score": 70 + next(numbers)}
    )
    project.suite(sampling={"samples": 3}, assertions=[{"type": "rubric_judge", "rubric": "Good."}])
    live, replayed = (project.run(flag, "replies.jsonl").cases["a"]["attempts"] for flag in ("--record", "--replay"))
    assert [(each["output"], each["score"]) for each in live] == [(each["output"], each["score"]) for each in replayed]
    assert len(project.server.calls) == 6


def test_recording_again_loses_only_the_cases_that_are_gone(recorded):
    recorded.run("--record", "replies.jsonl", "--case", "a", "--cache", "off")
    recorded.server.answer = lambda call: Fail()
    recorded.run("--record", "replies.jsonl", "--cache", "off")
    assert len(entries(recorded)) == 2
    recorded.suite(template="Answer briefly: {{q}}", cases=CASES[:1])
    recorded.run("--record", "replies.jsonl")
    assert [entry["call"]["case"] for entry in entries(recorded)] == ["b"]


def test_retrying_a_recorded_run_replaces_that_case_alone(recorded):
    recorded.server.answer = lambda call: "ok again"
    recorded.cli("retry", "latest", "a")
    assert [entry["reply"]["text"] for entry in entries(recorded)] == ["ok again", "Answer briefly: ok then"]


def test_naming_a_model_sets_the_projects_recording_aside(recorded):
    recorded.configure(replay="replies.jsonl")
    assert recorded.run("--model", "local/other").run["calls"]["live"] == 2


def test_a_file_that_is_no_recording_is_neither_replayed_nor_overwritten(recorded):
    recorded.write("data.jsonl", '{"q": 1}\n')
    for flag in ("--record", "--replay"):
        outcome = recorded.run(flag, "data.jsonl")
        assert outcome.code == 2 and "data.jsonl:1" in outcome.err
    assert (recorded.read("data.jsonl"), recorded.server.calls) == ('{"q": 1}\n', [])
