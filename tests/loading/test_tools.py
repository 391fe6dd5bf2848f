"""The ways in which a suite offers tools to the model."""

import json

import pytest
from support.project import shared

import promptjury

PARAMETERS = {"type": "object", "properties": {"id": {"type": "string"}}}
NAMED = {"name": "find", "description": "Finds an order."}
TOOL = NAMED | {"parameters": PARAMETERS}


def offered(project):
    project.run()
    return [tool["function"] for tool in project.server.calls[0]["tools"]]


@pytest.mark.parametrize(
    ("name", "content", "tools"),
    [
        ("t.json", [{"type": "function", "function": TOOL}], "t.json"),
        ("t.json", [{"type": "function", **TOOL, "strict": True}], {"file": "t.json"}),
        ("t.yaml", [{"name": "find", "description": "Finds an order.", "input_schema": PARAMETERS}], ["t.yaml"]),
        (
            "t.json",
            {"tools": [{"name": "find", "description": "Finds an order.", "inputSchema": PARAMETERS}]},
            "t.json",
        ),
        ("t.py", f"TOOLS = [{TOOL}]", {"file": "t.py", "select": "TOOLS"}),
        ("t.json", [{"functionDeclarations": [TOOL | {"parameters": PARAMETERS | {"type": "OBJECT"}}]}], "t.json"),
        ("t.json", {"toolConfig": {"tools": [{"toolSpec": NAMED | {"inputSchema": {"json": PARAMETERS}}}]}}, "t.json"),
        ("t.json", {"result": {"tools": [NAMED | {"inputSchema": PARAMETERS, "_meta": {}}]}}, "t.json"),
    ],
    ids=["chat", "responses", "anthropic", "mcp", "python", "gemini", "bedrock", "mcp reply"],
)
def test_tools_are_read_from_the_applications_own_file(project, name, content, tools):
    project.write(f"evals/{name}", content)
    project.suite(prompt={"template": "{{q}}", "tools": tools})
    assert offered(project) == [TOOL]


@pytest.mark.parametrize("returns", ["{{statuss}}", "{{arguments.di}}", "{{status"])
def test_a_mistake_in_a_tools_answer_is_shown_at_its_line(project, returns):
    project.write("evals/t.yaml", [TOOL | {"returns": returns}])
    project.suite(prompt={"template": "{{q}}", "tools": "t.yaml"})
    last_line = project.read("evals/t.yaml").count("\n")
    assert f"evals/t.yaml:{last_line}:" in project.refusal()


def test_a_later_entry_answers_for_a_tool_from_a_file(project):
    project.write("evals/tools.json", [TOOL])
    project.suite(prompt={"template": "{{q}}", "tools": ["tools.json", {"name": "find", "returns": "{{q}}"}]})
    assert promptjury.load_suite("evals/s.eval.yaml").definition.prompt.handlers["find"].returns == "{{q}}"
    assert offered(project) == [TOOL]


def test_a_cell_holds_a_cases_own_tools_as_json(project):
    project.write("evals/rows.tsv", f"q\tfunctions\nok\t{json.dumps([TOOL])}")
    project.suite(prompt={"template": "{{q}}", "tools": "{{functions}}"}, dataset="rows.tsv")
    assert offered(project) == [TOOL]


def test_pythons_names_for_types_become_json_schemas(project):
    properties = {"type": {"type": "float", "default": {"type": "dict"}}, "at": {"type": "tuple"}, "x": {"type": "any"}}
    tool = {"name": "f", "parameters": {"type": "dict", "properties": properties}}
    project.suite(prompt={"template": "{{q}}", "tools": "{{fs}}"}, cases=[{"q": "ok", "fs": [tool]}])
    assert offered(project)[0]["parameters"] == {
        "type": "object",
        "properties": {"type": {"type": "number", "default": {"type": "dict"}}, "at": {"type": "array"}, "x": {}},
    }


def test_the_berkeley_cases_run_as_they_are_published(project):
    project.write("evals/bfcl.jsonl", shared("data/agents/bfcl_simple.jsonl").read_bytes())
    project.suite(prompt={"messages": "{{question[0]}}", "tools": "{{function}}"}, dataset="bfcl.jsonl")
    project.run("--concurrency", 1)
    calls = project.server.calls
    assert len(calls) == 50
    assert calls[0].last == "Find the area of a triangle with a base of 10 units and height of 5 units."
    assert {call["tools"][0]["function"]["parameters"]["type"] for call in calls} == {"object"}


@pytest.mark.parametrize("code", [{"function": "os:system"}, {"command": ["touch", "ran"]}])
def test_a_case_cannot_name_code(project, code):
    project.suite(prompt={"template": "{{q}}", "tools": "{{fs}}"}, cases=[{"q": "ok", "fs": [{"name": "f", **code}]}])
    assert "may not name code" in project.refusal()
