"""Every workflow that we ship or show is one that GitHub would accept, and uses the action as action.yml defines it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
ACTION = "promptjury/promptjury@v0"
STARTER = ROOT / "templates/scaffold/workflow.yml"
SHIPPED = [STARTER, *sorted(ROOT.glob("examples/workflows/*.yml")), *sorted(ROOT.glob(".github/workflows/*.yml"))]


def documented():
    """The YAML blocks about GitHub, each completed to a workflow if it is a job's keys or its steps."""
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        for number, block in enumerate(re.findall(r"(?ms)^```ya?ml\n(.*?)^```", page.read_text(encoding="utf-8"))):
            if page.name == "github.md" or "uses:" in block:
                part = yaml.safe_load(block)
                job = {"runs-on": "ubuntu-latest"} | ({"steps": part} if isinstance(part, list) else part)
                whole = block if "jobs" in part else yaml.safe_dump({"on": "pull_request", "jobs": {"prompts": job}})
                yield f"{page.stem}-{number}.yml", whole


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """All the workflows beside the action. They use it as `./`, so that actionlint checks inputs and outputs."""
    root = tmp_path_factory.mktemp("workflows")
    (root / ".git").mkdir()
    (folder := root / ".github/workflows").mkdir(parents=True)
    for name in ("action.yml", "Dockerfile"):
        shutil.copy(ROOT / name, root)
    for name, text in [*((file.name, file.read_text(encoding="utf-8")) for file in SHIPPED), *documented()]:
        (folder / name).write_text(text.replace(ACTION, "./"), encoding="utf-8")
    return root


def check(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def jobs(file):
    return yaml.safe_load(file.read_text(encoding="utf-8"))["jobs"]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_every_workflow(repository):
    assert check("actionlint", cwd=repository) == (0, "")


@pytest.mark.parametrize("schema, files", [("workflows", ".github/workflows/*"), ("actions", "action.yml")])
def test_githubs_schemas_accept_every_file(repository, schema, files):
    command = [sys.executable, "-m", "check_jsonschema", "--quiet", "--builtin-schema", f"vendor.github-{schema}"]
    assert check(*command, *repository.glob(files), cwd=repository) == (0, "")


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.name)
def test_a_workflow_can_only_read_unless_a_job_asks_for_more(file):
    assert yaml.safe_load(file.read_text(encoding="utf-8"))["permissions"] == {"contents": "read"}


def test_the_starter_keeps_its_cache_and_report_when_the_gate_is_red():
    (job,) = jobs(STARTER).values()
    steps = {step["uses"].partition("@")[0]: step for step in job["steps"]}
    assert job["permissions"] == {"contents": "read", "pull-requests": "write"}
    assert steps["actions/cache/restore"]["with"]["path"] == steps["actions/cache/save"]["with"]["path"]
    assert steps["actions/cache/save"]["if"] == steps["actions/upload-artifact"]["if"] == "always()"


def test_the_merge_job_runs_when_a_shard_has_failed():
    assert jobs(ROOT / "examples/workflows/shards.yml")["verdict"]["if"] == "always()"
