import json
import threading

import pytest
from support.model_server import Fail

CASES = [{"id": "a", "q": "ok"}, {"id": "b", "q": "ok but flaky"}, {"id": "c", "q": "no"}]


@pytest.fixture
def errored(project):
    project.server.answer = lambda call: Fail() if "flaky" in call.last else call.last
    project.suite(cases=CASES, verdict={"passing_threshold": 0.6})
    project.commit()
    assert project.run().code == 3
    project.server.answer = lambda call: "ok"
    project.server.calls.clear()
    return project


def test_runs_are_listed_newest_first_and_shown(errored):
    errored.suite("other")
    errored.run("evals/other.eval.yaml")
    listed = json.loads(errored.cli("runs", "--format", "json").out)
    assert [(run["suite"], run["commit"]) for run in listed] == [
        (name, errored.git("rev-parse", "HEAD")) for name in ("other", "s")
    ]
    table = errored.cli("runs", "s").out
    assert listed[1]["id"] in table
    assert listed[0]["id"] not in table
    shown = errored.cli("show", listed[1]["id"]).out
    assert "INCONCLUSIVE" in shown
    assert "took" in shown
    assert '"ok" is not in "no"' in errored.cli("show", listed[1]["id"], "c").out
    assert json.loads(errored.cli("show", "latest", "a", "--format", "json").out)["status"] == "passed"
    assert [errored.cli("show", *names).code for names in (["nope"], ["latest", "nope"])] == [2, 2]


def test_retry_redoes_the_errored_cases_under_the_original_suite(errored):
    errored.suite(template="Changed {{q}}", cases=CASES[::-1], verdict={"passing_threshold": 1})
    outcome = errored.cli("retry", "latest")
    assert [call.last for call in errored.server.calls] == ["ok but flaky"]
    assert outcome.code == 0
    assert outcome.run["summary"]["passed"] == 2
    assert [(each["retry_count"], bool(each["retried_at"])) for each in outcome.run["results"]] == [
        (0, False),
        (1, True),
        (0, False),
    ]
    assert [run["status"] for run in json.loads(errored.cli("runs", "--format", "json").out)] == ["passed"]


def test_retry_of_a_named_case_bypasses_the_cache(errored):
    errored.cli("retry", "latest", "c")
    result = errored.cli("retry", "latest", "c").cases["c"]
    assert result["status"] == "passed"
    assert result["retry_count"] == 2
    assert len(errored.server.calls) == 2
    assert errored.cli("retry", "latest", "zz").code == 2


def test_the_report_carries_the_trend_and_the_cases_that_flip(project):
    project.suite(cases=CASES)
    for flaky in ("ok", "no", "ok"):
        project.server.answer = lambda call, flaky=flaky: flaky if "flaky" in call.last else call.last
        project.run("--case", "a")
        outcome = project.run("--cache", "off")
    (history,) = outcome.report["history"]
    assert [run["pass_rate"] for run in history["runs"]] == [0.6667, 0.3333, 0.6667]
    assert history["flippers"] == [{"id": "b", "flips": 2, "runs": 3, "model": "local/m"}]


def test_history_is_pruned_only_on_request(errored):
    for _ in range(3):
        newest = errored.run().run["id"]
    assert errored.cli("prune", "--keep", 1).out == "Deleted 3 runs.\n"
    assert [run["id"] for run in json.loads(errored.cli("runs", "--format", "json").out)] == [newest]


def test_a_detached_run_returns_its_id_and_is_watched_to_its_verdict(project):
    released = threading.Event()
    project.server.answer = lambda call: released.wait(60) and "no"
    project.suite()
    started = project.process("run", "--detach")
    name = started.out.strip()
    try:
        assert started.code == 0
        assert project.cli("watch", name, "--timeout", 0.1).code == 3
        assert "still going" in project.cli("show", name).out
        assert "still going" in project.run("--resume", name).err
    finally:
        released.set()
    outcome = project.cli("watch", name)
    assert outcome.code == 1
    assert outcome.run["id"] == name


def test_a_case_counts_once_in_a_versions_change_however_often_it_ran(project):
    project.suite(cases=CASES)
    for flaky in ("ok", "no"):
        project.server.answer = lambda call, flaky=flaky: flaky if "flaky" in call.last else call.last
        project.run("--cache", "off")
    project.server.answer = lambda call: "ok"
    project.suite(template="Changed {{q}}", cases=CASES)
    (history,) = project.run().report["history"]
    assert [version["change"] for version in history["versions"]] == [None, 50.0]


def test_a_damaged_list_of_outcomes_only_loses_its_comparison(project):
    project.suite()
    project.run()
    (outcomes,) = project.root.glob(".promptjury/runs/*/*/outcomes.json")
    outcomes.write_text('{"passed": [')
    project.suite(template="Changed {{q}}")
    (history,) = project.run().report["history"]
    assert [version["change"] for version in history["versions"]] == [None, None]
