"""Every workflow that we ship or show is one that GitHub would accept, and uses the action as action.yml defines it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.project import COMMAND

ROOT = Path(__file__).parents[2]
ACTION = "<owner>/promptjury@<commit>"
SHIPPED = [*sorted(ROOT.glob("examples/workflows/*.yml")), *sorted(ROOT.glob(".github/workflows/*.yml"))]
STARTERS = [[], ["--model", "ollama/qwen3:0.6b"], ["apps/my bot", "--model", "azure/mine"]]


def starters(folder):
    """What `init` writes, for each way of calling it."""
    for number, arguments in enumerate(STARTERS):
        project = folder / f"starter-{number}"
        subprocess.run(["git", "init", "--quiet", project], check=True)
        subprocess.run([COMMAND, "init", "--action", "./", *arguments], cwd=project, check=True, capture_output=True)
        yield f"starter-{number}.yml", (project / ".github/workflows/promptjury.yml").read_text(encoding="utf-8")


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
    folder = root / ".github/workflows"
    folder.mkdir(parents=True)
    for name in ("action.yml", "Dockerfile"):
        shutil.copy(ROOT / name, root)
    shipped = [(file.name, file.read_text(encoding="utf-8")) for file in SHIPPED]
    for name, text in [*shipped, *documented(), *starters(tmp_path_factory.mktemp("starters"))]:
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


def test_no_file_names_an_account_that_is_said_to_hold_the_action():
    """Whoever registered such a name would be handed the keys of everyone who had copied the line."""
    pattern = r"(uses: *|github\.com/)[A-Za-z0-9-]+/promptjury\b"
    assert check("git", "grep", "--line-number", "--extended-regexp", pattern, cwd=ROOT) == (1, "")


def test_the_merge_job_runs_when_a_shard_has_failed():
    assert jobs(ROOT / "examples/workflows/shards.yml")["verdict"]["if"] == "always()"
