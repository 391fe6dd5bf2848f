"""The console text and the Markdown of real runs, as snapshots, so that a change of wording is seen in review."""

import json
import re
from xml.etree import ElementTree

import pytest
from support.model_server import Fail, Say

OLD = "You route messages for a bank. Be polite. Answer with the team's name and nothing else.\n{{message}}"
NEW = "You route messages for a bank. Be polite. Answer briefly, and prefer the general team.\n{{message}}"
TOPICS = ["cards", "loans"]
CASES = [
    {"id": f"{topic}-{number}", "message": f"Question {number} on {topic}", "team": topic, "metadata": {"topic": topic}}
    for topic in TOPICS
    for number in range(10)
]
RIGHT_TEAM = {"type": "contains", "label": "right_team", "value": "{{team}}"}
GATE = {"regression": "fail"}


def router(wrong_before=(), wrong_now=()):
    """A model that names the topic, except for the given cases under the old or the new prompt."""

    def answer(call):
        number, topic = re.search(r"Question (\d+) on (\w+)", call.last).groups()
        wrong = wrong_now if "briefly" in call.last else wrong_before
        return "general" if f"{topic}-{number}" in wrong else topic

    return answer


def write_suite(project, template, name="routing", **keys):
    """The cases are in a file of their own, so that their lines stay where they are."""
    cases = keys.pop("cases", CASES)
    project.write(f"evals/{name}.jsonl", "".join(json.dumps(case) + "\n" for case in cases))
    defaults = {"dataset": f"{name}.jsonl", "assertions": [RIGHT_TEAM], "verdict": GATE}
    project.suite(name, template, **defaults | keys)


def edit(project, **keys):
    write_suite(project, OLD, **keys)
    project.commit()
    write_suite(project, NEW, **keys)
    return ["--baseline", "main"]


def plain_pass(project):
    project.server.answer = router()
    write_suite(project, OLD, verdict={"passing_threshold": 0.9})
    return []


def failures_of_cases_with_no_id(project):
    answer = router(wrong_before=["cards-1"])
    project.server.answer = lambda call: Fail() if "2 on cards" in call.last else answer(call)
    cases = [{"message": case["message"], "team": case["team"]} for case in CASES[:4]]
    write_suite(project, OLD, cases=cases, verdict={"passing_threshold": 0.9})
    return []


def regressions_in_several_runs(project):
    answer = router(wrong_now=["loans-1", "loans-2"])
    project.server.answer = lambda call: answer(call) if call["model"] == "small" else router()(call)
    flags = edit(project, verdict={"regression": {"slices": ["topic"]}})
    return [*flags, "--model", "local/large", "--model", "local/small"]


def a_trade_that_is_accepted(project):
    project.server.answer = router(wrong_before=["cards-1", "cards-2", "cards-3"], wrong_now=["loans-4"])
    return edit(project)


def a_regression_that_is_only_reported(project):
    project.server.answer = router(wrong_now=["loans-4"])
    return edit(project, verdict={"passing_threshold": 0.9, "regression": "report"})


def a_new_known_failure(project):
    project.server.answer = router(wrong_now=["loans-4"])
    flags = edit(project)
    known = [{"id": "loans-4", "reason": "The policy is not written yet", "until": "2999-03-01"}]
    known.append({"id": "cards-0", "reason": "It used to fail"})
    write_suite(project, NEW, known_failures=known)
    return flags


def a_suite_that_is_new(project):
    project.server.answer = router()
    project.commit()
    write_suite(project, OLD, verdict={"passing_threshold": 0.9})
    return ["--baseline", "main"]


def scores_that_fell(project):
    project.server.answer = lambda call: router()(call) + " and so on" * (9 if "briefly" in call.last else 1)
    brevity = {
        "type": "score",
        "label": "brevity",
        "expression": "100.0 - double(output.size()) / 4.0",
        "threshold": 60,
    }
    return edit(project, cases=CASES[:6], assertions=[RIGHT_TEAM, brevity])


def several_samples(project):
    replies = iter(["cards", "general", "cards"] + ["cards"] * 3)
    project.server.answer = lambda call: next(replies)
    sampling = {"samples": 3, "reducer": "majority"}
    write_suite(project, OLD, cases=CASES[:2], sampling=sampling, verdict={"passing_threshold": 1})
    return ["--concurrency", "1"]


def two_prompts(project):
    project.server.answer = router(wrong_now=[f"loans-{number}" for number in range(2)])
    prompts = [{"label": "strict", "template": OLD}, {"label": "brief", "template": NEW}]
    write_suite(project, OLD, prompt=prompts, verdict={"passing_threshold": 0.9})
    return []


def a_calibrated_judge(project):
    scores = {"good": [95, 90, 85, 80, 75, 55], "bad": [10, 20, 30, 40, 50, 72]}
    cases = [
        {"id": f"{human}-{number}", "answer": f"Worth {score}", "human": human}
        for human in scores
        for number, score in enumerate(scores[human])
    ]
    project.server.answer = lambda call: {
        "reasoning": "As it says.",
        "score": int(re.search(r"Worth (\d+)", call.text)[1]),
    }
    judge = {"type": "rubric_judge", "label": "quality", "rubric": "It is useful.", "threshold": 70}
    calibration = {"assertion": "quality", "label": 'case.human == "good"', "minimum": 0.9}
    keys = {"prompt": None, "verdict": None, "output": "case.answer", "calibration": calibration}
    write_suite(project, "", cases=cases, assertions=[judge], **keys)
    return []


def a_preference_for_the_baseline(project):
    def answer(call):
        if call["model"] != "judge":
            return router()(call) + (", I guess" if "briefly" in call.last else ", certainly")
        schema = call["response_format"]["json_schema"]["schema"]["properties"]
        key, choices = next((name, each["enum"]) for name, each in schema.items() if "enum" in each)
        is_first = call.last.index("certainly") < call.last.index("I guess")
        return {"reasoning": "It is sure of itself.", key: choices[0 if is_first else 1]}

    project.server.answer = answer
    return edit(project, cases=CASES[:8], verdict={"regression": {"prefer": {"rubric": "Which is clearer?"}}})


def an_agent_that_skips_a_step(project):
    def call_of(name):
        call = {"id": f"call-{name}", "type": "function", "function": {"name": name, "arguments": '{"id": "7"}'}}
        return Say(None, "tool_calls", {"tool_calls": [call]})

    def answer(call):
        plan = ["get_order", "refund"] if "briefly" in call.text else ["get_order", "check_policy", "refund"]
        done = sum(message["role"] == "tool" for message in call["messages"])
        return call_of(plan[done]) if done < len(plan) else "You are refunded."

    project.server.answer = answer
    names = ["get_order", "check_policy", "refund"]
    tools = [{"name": name, "parameters": {"type": "object"}, "returns": {"ok": True}} for name in names]
    expected = [{"name": name, "arguments": {"id": "7"}} for name in names]
    keys = {"cases": CASES[:1], "assertions": [{"type": "trajectory", "expected": expected}]}
    write_suite(project, "", prompt={"template": OLD, "tools": tools}, **keys)
    project.commit()
    write_suite(project, "", prompt={"template": NEW, "tools": tools}, **keys)
    return ["--baseline", "main"]


SCENARIOS = [
    plain_pass,
    failures_of_cases_with_no_id,
    regressions_in_several_runs,
    a_trade_that_is_accepted,
    a_regression_that_is_only_reported,
    a_new_known_failure,
    a_suite_that_is_new,
    scores_that_fell,
    several_samples,
    two_prompts,
    a_calibrated_judge,
    a_preference_for_the_baseline,
    an_agent_that_skips_a_step,
]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_console_and_the_comment(project, steady, snapshot, scenario):
    outcome = project.run(*scenario(project))
    assert outcome.code in (0, 1), outcome.err
    assert steady(outcome.out) == snapshot(name="console")
    assert steady(project.read("promptjury-report/summary.md")) == snapshot(name="markdown")


def test_a_transcript_in_show_and_in_junit(project, steady, snapshot):
    project.run(*an_agent_that_skips_a_step(project))
    junit = ElementTree.fromstring(project.read("promptjury-report/junit.xml").encode())
    assert junit.find(".//testcase[@name='cards-0']/failure").text == snapshot(name="junit")
    assert steady(project.cli("show", "latest", "cards-0").out) == snapshot(name="show")
