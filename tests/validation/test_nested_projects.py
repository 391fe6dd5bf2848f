"""A project that has another one, with its own promptjury.yaml, in a folder below it."""

import pytest


@pytest.fixture(params=["in git", "outside git"])
def nested(project, request):
    """The outer suite passes, and the inner one fails."""
    project.write("svc/promptjury.yaml", project.read("promptjury.yaml"))
    project.write("svc/evals/inner.eval.yaml", project.suite(cases=[{"q": "no"}]).read_text())
    project.suite()
    if request.param == "in git":
        project.commit()
    return project


def test_a_run_with_no_argument_names_the_project_that_it_left_out(nested):
    outcome = nested.run()
    assert outcome.code == 0
    assert "1 other project in this folder did not run: svc" in outcome.out


def test_a_folder_that_is_named_runs_the_projects_inside_it(nested):
    outcome = nested.run(".")
    assert outcome.code == 1
    assert {run["suite"]: run["status"] for run in outcome.report["runs"]} == {"s": "passed", "inner": "failed"}


def test_a_folder_that_is_named_validates_the_projects_inside_it(nested):
    nested.write("svc/evals/inner.eval.yaml", "prompt: [")
    assert [found["file"].removeprefix("svc/") for found in nested.validate(".")] == ["evals/inner.eval.yaml"]
