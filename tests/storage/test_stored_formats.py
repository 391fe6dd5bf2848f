"""What each released format version stored still opens, whole. Add a folder for a new version; never edit one."""

import json
import shutil

import pytest
from support.agents import calls, tool_messages
from support.project import REPOSITORY

CHANGES = {"kept": "unchanged", "broken": "regressed", "down": "not_compared"}


@pytest.fixture(autouse=True, params=sorted((REPOSITORY / "tests/stored").iterdir()), ids=lambda folder: folder.name)
def _stored(project, request):
    shutil.copytree(request.param, project.root, dirs_exist_ok=True)
    shutil.copytree(request.param / "history", project.root / ".promptjury/runs")


def holds(new, old):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items() if key != "schema_version")
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def echo(call):
    if call["model"] == "judge":
        return {"score": 90}
    if "tools" in call and not tool_messages(call):
        return calls(("look_up", {}))
    return call.last


def each_change(outcome):
    return {name: case["change"] for name, case in outcome.cases.items()}


@pytest.mark.parametrize("source", ["results.json", "latest"])
def test_a_report_and_the_history_give_back_every_field(project, source):
    outcome = project.cli("report", source)
    assert holds(outcome.report["runs"], json.loads(project.read("results.json"))["runs"])
    assert each_change(outcome) == CHANGES


def test_a_stored_run_is_retried_from_its_snapshot(project):
    shutil.rmtree(project.root / "evals")
    project.server.answer = echo
    assert each_change(project.cli("retry", "latest")) == CHANGES | {"down": "unchanged"}


def test_a_recording_replays(project):
    outcome = project.run("--baseline", "@acme/echo@1.0.0", "--replay", "replies.jsonl")
    assert (each_change(outcome), project.server.calls) == (CHANGES, [])


def test_a_lock_still_freezes_its_versions(project):
    assert project.validate() == []
    project.write("evals/prompts/echo/1.0.0/files/userPrompt.txt", "Edited")
    assert "was edited" in project.validate()[0]["message"]
