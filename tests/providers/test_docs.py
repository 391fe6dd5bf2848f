"""The examples of docs/providers.md and docs/clouds.md."""

import re
import subprocess
import sys

import pytest
import yaml
from support.docs import blocks
from support.project import REPOSITORY
from support.wire_server import Answer, chat

from promptjury.providers import BUILTIN_PROVIDERS

PAGE = (REPOSITORY / "docs/providers.md").read_text()
KEY = "canary-123456"


@pytest.fixture
def example(project, wire, monkeypatch):
    """A project with the page's files."""
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE, re.DOTALL):
        project.write(name, text)
    monkeypatch.setenv("LOCAL_URL", wire.url)
    monkeypatch.setenv("LOCAL_KEY", KEY)
    return project


def test_the_providers_example_passes_and_is_priced(example, wire):
    wire.script(chat(usage={"prompt_tokens": 1000, "completion_tokens": 100}))
    outcome = example.run()
    assert outcome.code == 0, outcome.err
    assert float(outcome.run["summary"]["total_cost_usd"]) == 0.00026
    assert wire.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert wire.seen[0].headers["x-team"] == "search"


def test_a_missing_key_is_found_before_any_call(example, wire, monkeypatch):
    monkeypatch.setenv("LOCAL_KEY", "")
    assert "LOCAL_KEY" in example.refusal()
    assert wire.seen == []


def test_a_rejected_key_is_inconclusive_and_reaches_no_file(example, wire):
    wire.script(Answer(401, {"error": {"message": f"Incorrect API key: {KEY}"}}))
    outcome = example.run("--format", "json")
    assert outcome.code == 3
    assert "check the key in LOCAL_KEY" in outcome.out
    assert not [path for path in example.root.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_every_built_in_provider_is_documented():
    assert [name for name in BUILTIN_PROVIDERS if f"\n| `{name}`" not in PAGE] == []


def test_each_cloud_has_a_valid_workflow_that_may_ask_for_an_identity(tmp_path):
    files = []
    for number, (_, _, text) in enumerate(blocks("docs/clouds.md")):
        assert yaml.safe_load(text)["permissions"]["id-token"] == "write"
        files.append(tmp_path / f"{number}.yml")
        files[-1].write_text(text.replace("<owner>", "acme").replace("<commit>", "v1"))
    assert len(files) == 3
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.github-workflows", *files]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
