"""The examples of docs/providers.md and docs/applications.md, run by the command line."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.wire_server import Answer, chat, wire  # noqa: F401

from promptjury.providers import BUILTIN_PROVIDERS

# ruff: noqa: F811
DOCS = Path(__file__).parents[2] / "docs"
KEY = "canary-123456"


@pytest.fixture
def example(tmp_path, wire):
    """Write a page's files into a project, and run its suite."""

    def example(page, *, change=("", ""), without=None):
        for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", (DOCS / page).read_text(), re.S):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text.replace(*change))
        variables = {"LOCAL_URL": wire.url, "LOCAL_KEY": KEY, "API_URL": wire.url, "API_TOKEN": KEY, without: ""}
        variables.pop(None, None)
        command = [Path(sys.executable).with_name("promptjury"), "run", "--format", "json"]
        return subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)

    return example


def only_run(done):
    [run] = json.loads(done.stdout)["runs"]
    return run


def test_the_providers_example_passes_and_is_priced(example, wire):
    wire.script(chat(usage={"prompt_tokens": 1000, "completion_tokens": 100}))
    done = example("providers.md")
    assert done.returncode == 0, done.stderr
    assert float(only_run(done)["summary"]["total_cost_usd"]) == 0.00026
    assert (wire.seen[0].headers["authorization"], wire.seen[0].headers["x-team"]) == (f"Bearer {KEY}", "search")


def test_a_missing_key_is_found_before_any_call(example, wire):
    done = example("providers.md", without="LOCAL_KEY")
    assert (done.returncode, wire.seen) == (2, [])
    assert "LOCAL_KEY" in done.stdout + done.stderr


def test_a_rejected_key_is_inconclusive_and_reaches_no_file(example, wire, tmp_path):
    wire.script(Answer(401, {"error": {"message": f"Incorrect API key: {KEY}"}}))
    done = example("providers.md")
    assert done.returncode == 3
    assert "check the key in LOCAL_KEY" in done.stdout
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize("target", ["rag", "cli", "api"])
def test_the_applications_example_passes_with_each_target(example, wire, target):
    passages = {"passages": ["Mars is called the Red Planet."]}
    wire.script({"answer": "Mars", "debug": passages})
    done = example("applications.md", change=("target: rag", f"target: {target}"))
    assert done.returncode == 0, done.stderr
    assert only_run(done)["results"][0]["attempts"][0]["metadata"] == passages


def test_every_built_in_provider_is_documented():
    page = (DOCS / "providers.md").read_text()
    assert [name for name in BUILTIN_PROVIDERS if f"\n| `{name}`" not in page] == []
