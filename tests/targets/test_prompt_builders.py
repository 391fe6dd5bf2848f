import sys

BUILD = "def build(case):\n    return [{'role': 'system', 'content': 'SAY'}, {'role': 'user', 'content': case['q']}]\n"


def test_a_function_builds_the_turns(project):
    project.write("prompts.py", BUILD)
    project.suite(prompt={"function": "prompts:build"})
    assert project.run().statuses == ["passed"]
    assert project.server.calls[0].text == "SAY\nok"


def test_a_command_builds_the_text(project):
    code = "import json, sys; print('Say ' + json.load(sys.stdin)['q'], end='')"
    project.suite(prompt={"command": [sys.executable, "-c", code]})
    project.run()
    assert project.server.calls[0].text == "Say ok"


def test_a_builder_that_crashes_errors_the_case_with_no_call(project):
    project.write("prompts.py", "def build(case):\n    raise ValueError('no template')\n")
    project.suite(prompt={"function": "prompts:build"})
    outcome = project.run()
    assert "no template" in outcome.cases["a"]["attempts"][0]["error"]
    assert outcome.code == 3
    assert project.server.calls == []


def test_the_base_builds_its_prompt_with_its_own_code(project):
    project.write("prompts.py", BUILD)
    project.suite(prompt={"function": "prompts:build"})
    project.commit()
    project.write("prompts.py", "def build(case):\n    return 'something else'\n")
    assert project.run("--baseline", "main").cases["a"]["change"] == "regressed"
