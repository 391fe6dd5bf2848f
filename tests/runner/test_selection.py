import json

import pytest

CASES = [{"id": "a", "q": "ok"}, {"id": "b", "q": "no"}, {"id": "c", "q": "no!"}]


@pytest.fixture(autouse=True)
def _suite(project):
    project.suite(cases=CASES)


def test_limit_runs_the_first_cases_of_each_suite(project):
    project.suite("other", cases=CASES[::-1])
    runs = project.run("--limit", "2").report["runs"]
    assert [[result["id"] for result in run["results"]] for run in runs] == [["c", "b"], ["a", "b"]]


def test_failed_runs_the_cases_that_did_not_pass_wherever_they_now_stand(project):
    project.run()
    project.suite(cases=CASES[::-1])
    assert list(project.run("--failed").cases) == ["c", "b"]


def test_failed_goes_by_each_cases_latest_outcome(project):
    project.run()
    project.suite(cases=[CASES[0], {"id": "b", "q": "ok now"}, CASES[2]])
    project.run("--case", "b")
    assert list(project.run("--failed").cases) == ["c"]


def test_failed_tells_models_apart(project):
    project.server.answer = lambda call: "ok" if call["model"] == "good" else call.last
    models = ["--model", "local/good", "--model", "local/m"]
    project.run(*models)
    assert project.run("--failed", *models).run["model"] == "local/m"


def test_failed_with_nothing_to_run_is_not_a_pass(project):
    assert "no case failed" in project.refusal("--failed")


def test_render_prints_what_a_run_then_sends(project):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say {{q}}"}]
    project.suite(prompt={"messages": messages, "parameters": {"max_tokens": 9}}, cases=CASES)
    printed = project.cli("render", "evals/s.eval.yaml", "--case", "b").out
    (rendered,) = json.loads(project.cli("render", "evals/s.eval.yaml", "--case", "b", "--format", "json").out)
    assert project.server.calls == []
    assert "--- system\nBe brief.\n--- user\nSay no\n--- parameters" in printed
    project.run("--case", "b")
    assert rendered["request"]["messages"] == project.server.calls[0]["messages"]
