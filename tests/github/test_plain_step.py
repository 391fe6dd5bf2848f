"""`promptjury github` does in a plain step all that the container action does."""

import re

import pytest
import typer
from support.github_project import HARMFUL, HARMLESS, PROMPT, SUITE, project
from support.github_runner import PlainStep, annotations

from promptjury.cli import app


@pytest.fixture
def harmful_change(repository):
    repository.push("change", {PROMPT: HARMFUL})


def without_timing(text):
    return re.sub(r"[\d,]+ ms", "", text)


def test_it_takes_the_flags_of_run():
    commands = typer.main.get_command(app).commands
    run, github = ({flag.name for flag in commands[name].params} for name in ("run", "github"))
    assert run - github == {"format", "watch"}


def test_it_gives_the_outputs_summary_annotations_and_comment_of_the_action(repository, harmful_change):
    payload = repository.pull_request()
    action = repository.run(repository.checkout(), "pull_request", payload)
    plain = repository.run(repository.checkout(), "pull_request", payload, machine=PlainStep())
    assert plain.exit_code == action.exit_code == 1
    assert plain.outputs == action.outputs
    assert without_timing(plain.summary) == without_timing(action.summary)
    assert annotations(plain.log, "error") == annotations(action.log, "error")
    assert repository.comments[1]["body"].endswith(plain.summary)


def test_a_later_run_updates_its_comment(repository, harmful_change):
    repository.run_pull_request(machine=PlainStep())
    repository.push("change", {PROMPT: HARMLESS})
    step = repository.run_pull_request(machine=PlainStep())
    assert step.exit_code == 0
    (comment,) = repository.comments
    assert "promptjury: passed" in comment["body"]


def test_jobs_of_a_matrix_get_a_comment_each(repository, harmful_change):
    for flags in (["--model", "local/a"], ["--model", "local/b"], ["--model", "local/b", "--comment-key", "3.13"]):
        repository.run_pull_request(machine=PlainStep(*flags))
    assert len(repository.comments) == 3


def test_flags_and_paths_start_at_the_steps_own_folder(github, model):
    github.push("main", {f"bot/{name}": text for name, text in project(model).items()})
    github.push("change", {f"bot/{PROMPT}": HARMFUL})
    flags = [SUITE, "--regression", "report", "--out", "out", "--no-comment"]
    step = github.run_pull_request(machine=PlainStep(*flags, folder="bot"))
    assert step.exit_code == 0
    assert step.outputs["regressed"] == "1"
    assert step.outputs["report-dir"] == "bot/out"
    assert github.comments == []


def test_shards_are_merged(repository, harmful_change):
    payload = repository.pull_request()
    workspace = repository.checkout()
    for shard in (1, 2):
        flags = ["--shard", f"{shard}/2", "--out", f"shards/{shard}"]
        repository.run(workspace, "pull_request", payload, machine=PlainStep(*flags))
    assert repository.comments == []
    step = repository.run(workspace, "pull_request", payload, machine=PlainStep("--merge", "shards"))
    assert step.outputs["regressed"] == "1"
    assert len(repository.comments) == 1


def test_without_a_token_the_base_is_out_of_reach_and_the_step_says_what_to_set(repository, harmful_change):
    step = repository.run_pull_request(machine=PlainStep(token=""))
    assert step.outputs == {"status": "inconclusive"}
    assert "GITHUB_TOKEN" in step.messages("error")
