"""Checks that users write themselves: commands, functions and plugins."""

import json
import sys
import time

import pytest

from promptjury import evaluate

ECHO = [sys.executable, "-c", "import json, sys; print(json.load(sys.stdin)['config'])"]
LINE_BY_LINE = """
import json, os, sys
for line in sys.stdin:
    attempt = json.loads(line)
    verdict = {"passed": attempt["output"] == attempt["config"]["want"], "reason": str(os.getpid())}
    print(json.dumps(verdict), flush=True)
"""


@pytest.mark.parametrize(
    ("printed", "keys", "status", "passed", "score"),
    [
        ('{"passed": true, "score": 30, "reason": "fine"}', {}, "completed", True, 30),
        ("false", {}, "completed", False, 0),
        ('{"score": 70}', {"threshold": 70}, "completed", True, 70),
        ('{"passed": true, "score": 5}', {"threshold": 80}, "completed", False, 5),
        ('{"passed": true}', {"threshold": 80}, "errored", False, None),
        ('{"score": 70}', {}, "errored", False, None),
        ('{"pass": false, "score": 90}', {"threshold": 80}, "errored", False, None),
        ('{"passed": "false"}', {}, "errored", False, None),
        ('{"passed": true, "score": 400}', {}, "errored", False, None),
        ('{"passed": true, "error": "no database"}', {}, "errored", False, None),
        ("Looks fine", {"negate": True}, "errored", False, None),
    ],
)
def test_what_a_command_prints_is_read_strictly(project, printed, keys, status, passed, score):
    result = evaluate("x", {"type": "command", "command": ECHO, "config": printed, **keys})
    assert result.status == status
    assert result.passed is passed
    assert result.score == score


def test_a_command_that_crashes_is_an_error(project):
    command = [sys.executable, "-c", "import sys; print('true'); sys.exit('no model file')"]
    result = evaluate("x", {"type": "command", "command": command})
    assert result.status == "errored"
    assert "no model file" in result.reason


def test_a_persistent_command_serves_many_cases(project):
    project.write("check.py", LINE_BY_LINE)
    command = {"type": "command", "command": [sys.executable, "check.py"], "persistent": True}
    cases = [{"q": str(number), "want": str(number or "other")} for number in range(12)]
    project.suite(cases=cases, assertions=[command | {"config": {"want": "{{want}}"}}])
    outcome = project.run()
    assert outcome.statuses == ["failed"] + ["passed"] * 11
    processes = {result["attempts"][0]["assertions"][0]["reason"] for result in outcome.run["results"]}
    assert len(processes) <= 4


def test_a_function_reads_the_attempt_after_a_transform_that_is_code_too(project):
    project.write(
        "own_checks.py",
        """
        import json

        def split(attempt):
            return {"output": attempt["output"].split(attempt["config"])}

        def show(attempt):
            shown = {key: attempt[key] for key in ("output", "prompt", "provider")}
            return {"passed": attempt["case"]["q"] == attempt["response"]["text"], "reason": json.dumps(shown)}
        """,
    )
    transform = {"function": "own_checks:split", "config": "-"}
    project.suite(
        cases=[{"id": "a", "q": "a-b"}],
        assertions=[{"type": "command", "function": "own_checks:show", "transform": transform}],
    )
    (grade,) = project.run().assertions
    assert grade["passed"]
    assert json.loads(grade["reason"]) == {"output": ["a", "b"], "prompt": "a-b", "provider": "local/m"}


def plugin(project, body):
    """Installs a metric called `own`, whose class has this body."""
    lines = "\n".join(f"    {line}" for line in body.strip().splitlines())
    imports = "from promptjury import Grade, JudgeModel, Metric, Verbatim, metric"
    project.write("checks.py", f"{imports}\n\n@metric('own')\nclass Own(Metric):\n{lines}\n")
    project.configure(plugins=["checks.py"])


def test_a_plugin_keeps_its_own_fields_that_are_named_like_common_keys(project):
    plugin(
        project,
        """
weight: float
turn: str
transform: str = "lower"
warnings: int = 0
def grade(self, context):
    return Grade(False, f"{self.weight} {self.turn} {self.transform} {context.output}")
""",
    )
    project.suite(assertions=[{"type": "own", "weight": 0, "turn": "left", "transform": "upper case"}])
    outcome = project.run()
    assert outcome.statuses == ["failed"]
    assert outcome.assertions[0]["reason"] == "0.0 left upper case ok"


def test_a_plugin_keeps_its_name_where_a_built_in_type_has_it_too(project):
    project.write(
        "checks.py",
        """
        from promptjury import Grade, Metric, metric

        @metric("score")
        class Own(Metric):
            def grade(self, context):
                return Grade(True, "my own")
        """,
    )
    project.configure(plugins=["checks.py"])
    project.suite(assertions=[{"type": "score"}, {"type": "expression", "expression": "output == 'ok'"}])
    assert project.process("run").assertions[0]["reason"] == "my own"


def test_a_plugins_field_is_a_template_unless_its_type_says_otherwise(project):
    plugin(
        project,
        """
secret: str
pattern: Verbatim[str]
at_most: int
def grade(self, context):
    return Grade(self.secret not in context.output, f"{self.pattern} {self.at_most + 1}")
""",
    )
    assertion = {"type": "own", "secret": "{{q}}", "pattern": "{{q}} {#", "at_most": "{{limit}}"}
    project.suite(cases=[{"id": "a", "q": "hunter2", "limit": 3}], assertions=[assertion])
    (grade,) = project.process("run").assertions
    assert not grade["passed"]
    assert grade["reason"] == "{{q}} {# 4"


def test_a_plugin_sees_the_prompt_and_the_reference_and_may_round_past_100(project):
    plugin(
        project,
        """
def grade(self, context):
    seen = [context.expected, context.metadata["topic"], context.prompt_template, len(context.prompt_version) > 0]
    return Grade(True, str(seen), 100.00001)
""",
    )
    case = {"id": "a", "q": "ok", "expected": "Mars", "metadata": {"topic": "space"}}
    project.suite(cases=[case], assertions=[{"type": "own"}])
    (grade,) = project.process("run").assertions
    assert grade["score"] == 100
    assert grade["reason"] == "['Mars', 'space', '{{q}}', True]"


def test_a_model_that_a_plugin_declares_is_checked_before_any_call(project):
    plugin(project, "model: JudgeModel = None\ndef grade(self, context): ...")
    project.suite(assertions=[{"type": "own", "model": "openai/gpt-5.4-mini"}])
    outcome = project.process("run")
    assert outcome.code == 2
    assert "OPENAI_API_KEY" in outcome.err
    assert project.server.calls == []


def test_calls_go_on_while_a_plugin_grades(project):
    """The metric waits for the judge's call of another case, which is made only if the metric blocks nothing."""
    plugin(
        project,
        """
def grade(self, context):
    import pathlib, time
    pathlib.Path("grading").touch()
    deadline = time.monotonic() + 20
    while not pathlib.Path("judged").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return Grade(pathlib.Path("judged").exists(), "waited")
""",
    )

    def answer(call):
        if call["model"] == "judge":
            (project.root / "judged").touch()
            return {"score": 90}
        while call.last == "second" and not (project.root / "grading").exists():
            time.sleep(0.01)
        return call.last

    project.server.answer = answer
    cases = [
        {"q": "first", "assertions": [{"type": "own"}]},
        {"q": "second", "assertions": [{"type": "rubric_judge", "rubric": "Is kind."}]},
    ]
    project.suite(cases=cases, assertions=None)
    assert project.process("run").statuses == ["passed", "passed"]


def test_a_plugin_may_grade_a_long_output_by_a_built_in_type(project):
    plugin(
        project,
        """
def grade(self, context):
    from promptjury import evaluate
    return Grade(evaluate(context.output * 50_000, {"type": "contains", "value": "ok"}).passed, "it has ok")
""",
    )
    project.suite(assertions=[{"type": "own"}])
    assert project.process("run").statuses == ["passed"]
