"""Each config in configs/ was run by real promptfoo. Its converted suites send and decide the same."""

import json
import shutil

import pytest
from support.promptfoo import CONFIGS, answer, environment, requests_of


@pytest.mark.parametrize("name", sorted(each.name for each in CONFIGS.iterdir()))
def test_a_converted_config_sends_the_same_requests_and_gives_the_same_verdicts(project, monkeypatch, name):
    shutil.copytree(CONFIGS / name, project.root, dirs_exist_ok=True)
    recorded = [json.loads(line) for line in project.read("recorded.jsonl").splitlines()]
    project.server.answer = answer
    for variable, value in environment(project.server).items():
        monkeypatch.setenv(variable, value)

    converted = project.cli("convert", "promptfooconfig.yaml")
    assert converted.code == 0, converted.out + converted.err
    outcome = project.run("--cache", "off")
    assert outcome.code in (0, 1), outcome.out + outcome.err

    results = [result for run in outcome.report["runs"] for result in run["results"]]
    verdicts = sorted((result["variables"]["name"], result["status"] == "passed") for result in results)
    assert verdicts == [(line["name"], line["passed"]) for line in recorded if "passed" in line]
    assert requests_of(project.server) == [line["request"] for line in recorded if "request" in line]
    assert outcome.code == (0 if all(passed for _, passed in verdicts) else 1)
