"""The image, built from the Dockerfile and run as GitHub's runner would."""

import os

import pytest
from support.github_project import HARMFUL, HARMLESS, PROMPT, USELESS
from support.github_runner import annotations

RUNNER = 1001
REPORTS = {"index.html", "results.json", "junit.xml", "summary.md", "console.txt", "annotations.txt"}


@pytest.fixture
def step(repository, container):
    def run(ref, *event):
        workspace = repository.checkout(ref)
        for path in (workspace, *workspace.rglob("*")):
            os.lchown(path, RUNNER, RUNNER)
        (workspace / "httpx.py").write_text("raise SystemExit('a repository file shadowed a module')")
        os.lchown(workspace / "httpx.py", RUNNER, RUNNER)
        done = repository.run(workspace, *event, machine=container)
        assert [path for path in workspace.rglob("*") if path.lstat().st_uid != RUNNER] == []
        return done, workspace

    return run


def test_a_failing_suite_leaves_reports_and_outputs_before_the_step_fails(repository, step):
    repository.push("main", {PROMPT: USELESS})
    done, workspace = step("main")
    assert done.exit_code == 1, done.log
    assert done.outputs.items() >= {"status": "failed", "failed": "4", "report-dir": "promptjury-report"}.items()
    assert {file.name for file in (workspace / done.outputs["report-dir"]).iterdir()} >= REPORTS
    assert "0 of 4 passed" in done.summary
    assert {found["file"] for found in annotations(done.log, "error")} == {"evals/planets.jsonl"}


def test_a_pull_request_goes_from_green_to_red_and_back_in_one_comment(repository, step):
    def push(prompt):
        repository.push("change", {PROMPT: prompt})
        done, _ = step("refs/pull/7/merge", "pull_request", repository.pull_request())
        assert len(repository.comments) == 231, done.log
        return done, repository.comments[-1]["body"]

    for number in range(230):
        repository.say(f"Remark {number}", {"login": "reviewer", "type": "User"})

    done, comment = push(HARMLESS)
    assert done.exit_code == 0
    assert done.outputs["status"] == "passed"
    assert done.messages("error") == ""
    assert "0 regressed" in comment

    done, comment = push(HARMFUL)
    assert done.exit_code == 1
    assert done.outputs["regressed"] == "1"
    assert "`red` regressed" in comment
    places = [(found["file"], found["line"]) for found in annotations(done.log, "error")]
    assert places == [("evals/planets.jsonl", "2"), (PROMPT, "2")]

    done, comment = push(HARMLESS)
    assert done.exit_code == 0
    assert "promptjury: passed" in comment
    assert "`red`" not in comment
