"""A folder that is named runs the projects inside it."""

import pytest


@pytest.fixture(autouse=True)
def _failing_inner_project(project):
    project.configure(local={"pricing": {"input": 10_000, "output": 0}})  # one dollar a call
    project.suite("inner", cases=[{"id": "a", "q": "no"}])
    project.write("svc/evals/inner.eval.yaml", project.read("evals/inner.eval.yaml"))
    project.write("svc/promptjury.yaml", project.read("promptjury.yaml"))
    (project.root / "evals/inner.eval.yaml").unlink()
    project.suite("outer")
    project.commit()


def test_one_report_has_the_runs_of_both(project):
    outcome = project.run(".")
    assert outcome.code == 1
    assert {run["suite"]: run["status"] for run in outcome.report["runs"]} == {"outer": "passed", "inner": "failed"}


def test_with_no_argument_the_report_names_the_project_that_did_not_run(project):
    outcome = project.run()
    assert outcome.run["suite"] == "outer"
    assert "svc" in outcome.report["notices"][0]


def test_a_mistake_in_either_is_found_before_any_call(project):
    project.write("svc/evals/inner.eval.yaml", "asertions: []")
    assert "svc/evals/inner.eval.yaml" in project.refusal(".")
    assert project.cli("validate", ".").code == 2


def test_they_share_one_cost_cap_and_one_estimate(project):
    assert "Calls to make: 2" in project.run(".", "--dry-run").out
    assert project.run(".", "--max-cost", "1").code == 3
    assert len(project.server.calls) == 1
