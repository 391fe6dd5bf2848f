import threading
import time

import pytest
from support.model_server import Fail, Say


def cases(letters):
    return [{"id": f"c{n}", "q": {"p": "ok", "f": "no", "e": "error"}[letter]} for n, letter in enumerate(letters)]


@pytest.fixture(autouse=True)
def _errors_on_request(project):
    project.server.answer = lambda call: Fail(400, "ok, but busy") if call.last == "error" else call.last


@pytest.mark.parametrize(
    ("letters", "threshold", "status", "code"),
    [
        ("pf", 0.5, "passed", 0),
        ("pe", 0.5, "passed", 0),
        ("f", 0.5, "failed", 1),
        ("pfe", 0.9, "failed", 1),
        ("pfe", 0.6, "inconclusive", 3),
        ("e", 0, "inconclusive", 3),
        ("pf", None, "ungated", 0),
        ("pe", None, "inconclusive", 3),
        ("p" * 55 + "f" * 45, 0.55, "passed", 0),
        ("ppf", 0.6667, "failed", 1),
    ],
)
def test_status_and_exit_code(project, letters, threshold, status, code):
    project.suite(cases=cases(letters), verdict=None if threshold is None else {"passingThreshold": threshold})
    outcome = project.run()
    assert (outcome.report["status"], outcome.code) == (status, code)
    assert [each[0] for each in outcome.statuses] == list(letters)
    assert outcome.out.splitlines()[-1].startswith(status.upper())


def test_an_error_is_never_graded_as_output_nor_hidden_in_a_mean(project):
    project.suite(cases=cases("pee"))
    outcome = project.run()
    attempt, summary = outcome.cases["c1"]["attempts"][0], outcome.run["summary"]
    assert (attempt["output"], attempt["score"]) == (None, None) and "busy" in attempt["error"]
    assert (summary["avg_score"], summary["scored"], summary["errored"]) == (100, 1, 2)
    assert "mean score 100.0 over 1 of 3 cases" in outcome.out


@pytest.mark.parametrize("reply", [Say(""), Say(" \n"), Say(None, "length"), Say("ok", "content_filter")])
def test_a_reply_with_nothing_to_grade_is_an_error(project, reply):
    project.server.answer = lambda call: reply
    project.suite(assertions=[{"type": "not_contains", "value": "sorry"}])
    assert project.run().statuses == ["errored"]


@pytest.mark.parametrize(
    ("kinds", "status"),
    [("ufp", "failed"), ("fe", "failed"), ("pe", "inconclusive"), ("up", "passed"), ("u", "ungated")],
)
def test_the_worst_run_decides(project, kinds, status):
    for kind in kinds:
        project.suite(kind, cases=cases(kind.replace("u", "p")), **{"verdict": None} if kind == "u" else {})
    assert project.run().report["status"] == status


def test_a_list_of_models_makes_one_run_each(project):
    project.server.answer = lambda call: "ok" if call["model"] == "org/big" else "no"
    project.suite(prompt={"template": "{{q}}", "model": ["local/org/big", "local/small"]})
    runs = project.run().report["runs"]
    assert [(run["model"], run["status"]) for run in runs] == [("local/org/big", "passed"), ("local/small", "failed")]
    assert project.run("--model", "local/org/big").code == 0


def test_no_stale_green_survives_an_invalid_run(project):
    project.suite()
    project.run()
    project.write("promptjury-report/mine.txt", "keep")
    project.suite(asertions=[])
    assert project.run().code == 2
    assert {file.name for file in (project.root / "promptjury-report").iterdir()} == {".gitignore", "mine.txt"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["--case", "zz"],
        ["--where", "q == 'zz'"],
        ["--project", "zz"],
        ["evals/zz*.yaml"],
        ["--format", "xml"],
        ["--shard", "3/2"],
    ],
)
def test_a_selection_of_nothing_or_bad_usage_is_invalid(project, arguments):
    project.suite()
    assert (project.run(*arguments).code, project.server.calls) == (2, [])


def test_cases_can_be_selected(project):
    project.suite(cases=[*cases("pf"), {"id": "tagged", "q": "ok", "metadata": {"priority": "high"}}])
    assert list(project.run("--case", "c1").cases) == ["c1"]
    assert list(project.run("--where", "metadata.priority == 'high'").cases) == ["tagged"]


def test_calls_in_flight_are_bounded_and_results_keep_their_order(project):
    together, in_flight, peak = threading.Barrier(3, timeout=30), [], []

    def answer(call):
        in_flight.append(call)
        peak.append(len(in_flight))
        time.sleep(0.01 * together.wait())
        in_flight.pop()
        return "ok"

    project.server.answer = answer
    project.suite(cases=[{"id": f"c{n}", "q": str(n)} for n in range(12)])
    assert list(project.run("--concurrency", 3).cases) == [f"c{n}" for n in range(12)]
    assert max(peak) == 3


def test_spent_quota_stops_the_run_with_one_message_and_a_partial_report(project):
    project.server.answer = lambda call: Fail(429, "You exceeded your quota", "insufficient_quota")
    project.suite(cases=[{"q": str(n)} for n in range(200)])
    outcome = project.run("--concurrency", 2)
    assert (outcome.code, outcome.run["summary"]["errored"]) == (3, 200)
    assert len(project.server.calls) < 10 and outcome.out.count("ERRORED") <= 2
