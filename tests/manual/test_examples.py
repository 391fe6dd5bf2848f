import json
import shutil
import subprocess
import sys

import pytest
from support.project import REPOSITORY


def copy(project, name):
    ignored = shutil.ignore_patterns(".promptjury", "promptjury-report", "__pycache__")
    shutil.copytree(REPOSITORY / "examples" / name, project.root, dirs_exist_ok=True, ignore=ignored)


def demo(project, *flags):
    copy(project, "support")
    return subprocess.run([sys.executable, "demo.py", *flags], cwd=project.root, capture_output=True, text=True)


def demo_run(project, edit):
    (run,) = json.loads(project.read(f"promptjury-report/{edit}/results.json"))["runs"]
    return run


def regressed(run):
    return [result["id"] for result in run["results"] if result["change"] == "regressed"]


def test_the_demo_accepts_an_edit_that_trades_cases_and_refuses_one_that_does_harm(project):
    done = demo(project)
    assert done.returncode == 0, done.stdout + done.stderr
    accepted = demo_run(project, "add-examples")
    assert accepted["status"] == "passed"
    assert regressed(accepted)
    refused = demo_run(project, "add-fallback")
    assert [check["id"] for check in refused["checks"] if check["status"] == "failed"] == ["regression"]
    assert regressed(refused)
    assert all(name in done.stdout for name in regressed(refused))
    assert not (project.root / ".git").exists()


def test_one_flag_points_the_demo_at_a_live_model(project, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", project.server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    project.server.answer = lambda call: {"team": "billing"}
    assert demo(project, "--model", "openai/gpt-5.4-mini").returncode == 0
    assert demo_run(project, "add-fallback")["summary"]["passed"] == 10


@pytest.mark.parametrize(("name", "replies", "passed"), [("support", 40, 32), ("agent", 20, 7)])
def test_an_example_replays_with_no_key(project, name, replies, passed):
    copy(project, name)
    outcome = project.run()
    assert outcome.code == 0
    assert outcome.run["calls"]["replayed"] == replies
    assert outcome.run["summary"]["passed"] == passed


def test_the_agent_example_runs_its_tools_for_real(project):
    copy(project, "agent")
    project.write("app/shop.py", project.read("app/shop.py").replace("Tuesday", "Sunday"))
    assert project.run().cases["where-is-my-order"]["status"] == "errored"


def test_the_newer_version_passes_more_cases_and_names_the_one_that_it_breaks(project):
    copy(project, "extraction")
    assert project.run("@acme/extraction@1.0.0").statuses.count("passed") == 5
    assert project.run().statuses.count("passed") == 7
    compared = project.run("--baseline", "@acme/extraction@1.0.0")
    assert compared.code == 0
    assert compared.run["comparison"]["outcome"] == "mixed"
    assert regressed(compared.run) == ["two-people"]
