"""Judges that expressions read by alias, and the input mapping that feeds prompts."""

import threading

import pytest
from support.model_server import Fail, Say
from support.versions import shape

JUDGE = {"alias": "g", "prompt": {"template": "Grade {{output}}", "output_schema": shape(score="number")}}


def judged_suite(project, *expressions, judge=JUDGE, verdict=lambda call: {"score": 9}, cases=("true",)):
    project.suite(
        prompt={"template": '{"ok": {{q}}}', "output_schema": shape(ok="boolean")},
        cases=[{"id": f"case-{n}", "q": q} for n, q in enumerate(cases)],
        judges=[judge],
        assertions=[{"kind": "expression", "expression": each} for each in expressions],
    )
    project.server.answer = lambda call: verdict(call) if call["model"] == "judge" else call.last


def test_a_judge_runs_only_when_evaluation_reaches_it(project):
    judged_suite(project, "output.ok && judge.g.score >= 8", cases=["false", "true"])
    assert project.run().statuses == ["failed", "passed"]
    assert [call.last for call in project.server.calls_to("judge")] == ['Grade {"ok": true}']


def test_a_judge_runs_once_an_attempt(project):
    judged_suite(project, "judge.g.score > 1 && judge.g.score < 10", "judge.g.score == 9.0")
    assert project.run("--samples", 2, "--cache", "off").code == 0
    assert len(project.server.calls_to("judge")) == 2


def test_a_slow_judge_blocks_no_other_case_and_spends_no_expression_time(project):
    other_case_judged = threading.Event()

    def verdict(call):
        if "true" in call.last:
            return {"score": 9 * other_case_judged.wait(10)}
        threading.Timer(0.3, other_case_judged.set).start()
        return {"score": 9}

    judged_suite(project, "judge.g.score > 8", verdict=verdict, cases=["true", "false"])
    assert project.run().statuses == ["passed", "passed"]


@pytest.mark.parametrize("reply", ["Looks decent to me.", '{"score": "high"}', Say('{"score": 9', "length")])
def test_a_bad_reply_is_an_error_that_keeps_it(project, reply):
    judged_suite(project, "judge.g.score >= 8", verdict=lambda call: reply)
    outcome = project.run()
    assert (outcome.code, outcome.assertions[0]["status"]) == (3, "errored")
    assert getattr(reply, "content", reply) in project.cli("show", "latest", "case-0").out


def test_a_judges_outage_is_no_verdict(project):
    judged_suite(project, "!(judge.g.score < 8)", verdict=lambda call: Fail())
    assert project.run().statuses == ["errored"]


def test_a_judge_without_a_schema_gives_its_text(project):
    judge = {"alias": "g", "prompt": {"template": "Is it {{a}}?", "inputs": {"a": "output.ok"}}}
    judged_suite(project, "judge.g == 'unsafe'", judge=judge, verdict=lambda call: "unsafe")
    assert project.run().code == 0


def test_two_files_may_use_one_variable_name(project):
    project.write("evals/system.txt", "Rules: {{text}}")
    project.write("evals/user.txt", "Ask: {{text}}")
    files = [
        {"file": "system.txt", "role": "system", "inputs": {"text": "rules.join(' & ')"}},
        {"file": "user.txt", "role": "user", "inputs": {"text": "case.q.upperAscii()"}},
    ]
    project.suite(
        prompt={"inputMapping": {"files": files}},
        cases=[{"q": "ok", "rules": ["a", "b"]}],
        judges=[{"alias": "g", "prompt": {"template": "{{asked}}", "inputs": {"asked": "input.user.text"}}}],
        assertions=[{"kind": "expression", "expression": "input.system.text == 'a & b' && judge.g == 'OK'"}],
    )
    assert project.run().code == 0
    assert project.server.calls[0].text == "Rules: a & b\nAsk: OK"
