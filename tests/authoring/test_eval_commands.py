"""`promptjury eval ...` checks, starts, lists, shows and follows the runs of a version."""

import json
import threading

import pytest
from support.model_server import Fail
from support.versions import DRAFT, FOLDER, echo_eval, write_draft


@pytest.fixture(autouse=True)
def draft(project):
    write_draft(project)


def test_validate_checks_a_file_and_saves_nothing(project):
    saved = project.read(f"{FOLDER}/eval.yaml")
    project.write("good.yaml", echo_eval(description="Another"))
    project.write("bad.yaml", echo_eval("@acme/words@9.9.9"))
    assert project.cli("eval", "validate", DRAFT, "--file", "good.yaml").code == 0
    assert project.cli("eval", "validate", DRAFT, "--file", "bad.yaml").code == 2
    assert project.read(f"{FOLDER}/eval.yaml") == saved


def test_run_returns_with_the_id_while_the_model_is_still_working(project):
    may_answer = threading.Event()
    project.server.answer = lambda call: may_answer.wait(60) and call.last
    try:
        started = project.cli("eval", "run", DRAFT)
        run_id = started.out.strip()
        assert started.code == 0
        assert project.cli("eval", "watch", run_id, "--timeout", "0").code == 3
    finally:
        may_answer.set()
    assert project.cli("eval", "watch", run_id).code == 0
    shown = project.cli("eval", "show", run_id).out
    assert [fact for fact in ("PASSED", "1 of 1 passed", "mean score", "took") if fact not in shown] == []


@pytest.mark.parametrize(("answer", "exit_code"), [("ok", 0), ("no", 1), (Fail(), 3)])
def test_run_with_watch_exits_with_the_verdict(project, answer, exit_code):
    project.server.answer = lambda call: answer
    assert project.cli("eval", "run", DRAFT, "--watch").code == exit_code


def test_a_run_with_no_threshold_never_fails(project):
    project.write(f"{FOLDER}/eval.yaml", echo_eval(verdict={}))
    project.server.answer = lambda call: "no"
    assert project.cli("eval", "run", DRAFT, "--watch").code == 0


def test_run_refuses_an_eval_with_no_dataset(project):
    project.write(f"{FOLDER}/eval.yaml", echo_eval(None))
    outcome = project.cli("eval", "run", DRAFT)
    assert outcome.code == 2
    assert "dataset.ref" in outcome.err


def test_run_refuses_a_provider_that_is_not_set_up(project):
    project.cli("version", "set-model-config", DRAFT, "--provider", "anthropic", "--model", "m")
    outcome = project.cli("eval", "run", DRAFT)
    assert outcome.code == 2
    assert "ANTHROPIC_API_KEY" in outcome.err


def test_runs_lists_those_of_the_version_newest_first(project):
    ids = [project.cli("eval", "run", DRAFT, "--watch").run["id"] for _ in range(2)]
    project.suite()
    project.run("evals/s.eval.yaml")
    listed = json.loads(project.cli("eval", "runs", DRAFT, "--format", "json").out)
    assert [run["id"] for run in listed] == ids[::-1]
