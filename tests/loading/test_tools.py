from pathlib import Path

from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.validation.selection import Selection, load_targets


def load(project):
    opened = Project(Path.cwd())
    findings = Findings(opened.files)
    suites = load_targets(opened, [], findings, Selection())
    findings.raise_if_stopped()
    return suites[0]


def test_a_later_entry_answers_for_a_tool_from_a_file(project):
    project.write("evals/tools.json", [{"type": "function", "function": {"name": "f", "description": "Finds."}}])
    project.suite(prompt={"template": "{{q}}", "tools": ["tools.json", {"name": "f", "returns": "{{q}}"}]})
    prompt = load(project).prompt
    assert prompt.tools[0].description == "Finds."
    assert prompt.handlers["f"].returns == "{{q}}"


def test_a_case_brings_its_own_tools(project):
    tool = {"name": "f", "parameters": {"type": "dict"}, "returns": 1}
    project.suite(prompt={"template": "{{q}}", "tools": "{{fs}}"}, cases=[{"q": "ok", "fs": [tool]}])
    (case,) = load(project).cases
    assert case.tools[0].parameters == {"type": "object"}
    assert case.handlers["f"].literal
