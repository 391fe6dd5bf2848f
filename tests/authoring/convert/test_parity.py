"""Each config in configs/ was run by real promptfoo. Its converted suites send and decide the same."""

import json
import shutil
import subprocess

import pytest
from support.promptfoo import CONFIGS, environment, requests_of, scripted_server, verdicts_of


@pytest.fixture
def server():
    with scripted_server() as server:
        yield server


def has_tsx():
    search = subprocess.run(["node", "--eval", "require.resolve('tsx')"], capture_output=True, check=False)
    return search.returncode == 0


@pytest.mark.parametrize("name", sorted(each.name for each in CONFIGS.iterdir()))
def test_a_converted_config_sends_the_same_requests_and_gives_the_same_verdicts(project, monkeypatch, name):
    if name == "typescript" and not has_tsx():
        pytest.skip("Node.js cannot find tsx. Install it, and name its node_modules in NODE_PATH.")
    shutil.copytree(CONFIGS / name, project.root, dirs_exist_ok=True)
    recorded = [json.loads(line) for line in project.read("recorded.jsonl").splitlines()]
    for variable, value in environment(project.server).items():
        monkeypatch.setenv(variable, value)

    converted = project.cli("convert", "promptfooconfig.yaml")
    assert converted.code == 0, converted.out + converted.err
    outcome = project.run("--cache", "off")
    assert outcome.code in (0, 1), outcome.out + outcome.err

    runs = [
        [(result["variables"]["name"], result["status"] == "passed") for result in run["results"]]
        for run in outcome.report["runs"]
    ]
    verdicts = verdicts_of(runs)
    assert verdicts == [line for line in recorded if "passed" in line]
    assert requests_of(project.server) == [line["request"] for line in recorded if "request" in line]
    assert outcome.code == (0 if all(all(line["passed"]) for line in verdicts) else 1)
