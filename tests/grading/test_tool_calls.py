"""Assertions on tool calls, trajectories and the turns of a conversation."""

import csv
import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.model_server import Say
from support.project import shared

from promptjury import Context, Problem, Reply, ToolCall, evaluate


def calling(*calls):
    """A context whose reply makes these calls, each a name or (name, arguments)."""
    made = [ToolCall(call, {}) if isinstance(call, str) else ToolCall(*call) for call in calls]
    return Context("", reply=Reply("", tool_calls=tuple(made)))


def wire_call(name, arguments):
    return {"id": f"id-{name}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


@pytest.mark.parametrize(
    ("keys", "passed"),
    [
        ({"name": "book"}, True),
        ({"name": "cancel"}, False),
        ({"name": "cancel", "count": 0}, True),
        ({"name": "search", "count": 2}, True),
        ({"name": "search", "count": 1}, False),
        ({"name": "search", "count": 1, "arguments": {"to": {"city": "Oslo"}}}, True),
        ({"name": "book", "arguments": {"seats": True}}, False),
        ({"name": "book", "after": ["search", "search"]}, True),
        ({"name": "search", "after": "book"}, False),
    ],
)
def test_tool_calls_by_name_arguments_count_and_order(keys, passed):
    context = calling(("search", {"to": {"city": "Oslo", "zip": 1}}), ("search", {"to": "?"}), ("book", {"seats": 1}))
    assert evaluate(context, {"type": "tool_call", **keys}).passed is passed


@pytest.mark.parametrize("arguments", ['{"all": true}""', '{"all": '])
@pytest.mark.parametrize(
    "assertion",
    [
        {"type": "tool_call", "name": "wipe"},
        {"type": "tool_call", "name": "wipe", "count": 0},
        {"type": "tool_call", "name": "wipe", "arguments": {"all": True}},
        {"type": "tool_call", "name": "wipe", "arguments": {"all": True}, "negate": True},
        {"type": "tool_call", "name": "wipe", "arguments": {"all": True}, "count": 0},
        {"type": "trajectory", "expected": ["wipe"], "arguments": "ignore"},
        {"type": "trajectory", "expected": [{"name": "wipe", "arguments": {"all": True}}], "negate": True},
        {"type": "expression", "expression": "!response.tool_calls.exists(c, c.arguments == {'all': true})"},
    ],
)
def test_unreadable_arguments_prove_neither_a_match_nor_an_absence(assertion, arguments):
    result = evaluate(calling(("wipe", arguments)), assertion)
    assert not result.passed
    assert "are not a JSON object" in result.reason


def test_unreadable_arguments_do_not_spoil_a_verdict_that_holds_either_way():
    context = calling(("search", "{bad"), ("search", {"q": "x"}))
    assert evaluate(context, {"type": "tool_call", "name": "search"}).passed
    assert evaluate(context, {"type": "tool_call", "name": "wipe", "count": 0}).passed
    assert evaluate(
        context, {"type": "expression", "expression": "response.tool_calls.all(c, c.name != 'wipe')"}
    ).passed


@pytest.mark.parametrize(
    ("actual", "accepted_by"),
    [
        ("ab", {"exact", "in_order", "unordered", "superset", "subset"}),
        ("ba", {"unordered", "superset", "subset"}),
        ("axb", {"in_order", "superset"}),
        ("bxa", {"superset"}),
        ("aab", {"in_order", "superset"}),
        ("a", {"subset"}),
        ("", {"subset"}),
        ("ax", set()),
    ],
)
def test_the_five_kinds_of_match(actual, accepted_by):
    kinds = ("exact", "in_order", "unordered", "superset", "subset")
    assertion = {"type": "trajectory", "expected": ["a", "b"]}
    assert {kind for kind in kinds if evaluate(calling(*actual), assertion | {"match": kind})} == accepted_by


@pytest.mark.parametrize(
    ("keys", "passed"),
    [
        ({"expected": [{"name": "f", "arguments": {"a": 1}}], "only": "f"}, False),
        ({"expected": [{"name": "f", "arguments": {"a": 1}}], "only": "f", "arguments": "partial"}, True),
        ({"expected": [{"name": "f", "arguments": {"a": 2}}], "ignore": "think", "arguments": "ignore"}, True),
        ({"expected": [{"name": "f", "arguments": {}}], "only": "f"}, False),
        ({"expected": ["think", wire_call("f", {"a": 1.0, "b": 2})]}, True),
        ({"expected": ["think", {"name": "f", "args": {"a": 9}}]}, False),
        ({"expected": [], "only": "refund"}, True),
    ],
)
def test_arguments_and_the_tools_that_count(keys, passed):
    context = calling("think", ("f", {"a": 1, "b": 2}))
    assert evaluate(context, {"type": "trajectory", **keys}).passed is passed


def test_a_misspelt_key_of_an_expected_call_is_not_taken_for_any_arguments():
    with pytest.raises(Problem, match="Did you mean `arguments`"):
        evaluate(calling("f"), {"type": "trajectory", "expected": [{"name": "f", "argumnts": {"a": 1}}]})


ARGUMENTS = st.lists(st.dictionaries(st.sampled_from("abc"), st.just(1)), max_size=4)


@given(ARGUMENTS, ARGUMENTS)
def test_calls_are_paired_whenever_any_pairing_exists(expected, actual):
    some_pairing_fits = any(
        all(wanted.keys() <= made.keys() for wanted, made in zip(expected, chosen, strict=True))
        for chosen in permutations(actual, len(expected))
    )
    calls = [{"name": "f", "arguments": arguments} for arguments in expected]
    assertion = {"type": "trajectory", "expected": calls, "match": "superset", "arguments": "partial"}
    result = evaluate(calling(*[("f", arguments) for arguments in actual]), assertion)
    assert result.passed is some_pairing_fits
    assert [row.actual.arguments for row in result.calls if row.actual] == actual
    assert len([row for row in result.calls if row.expected]) == len(expected)


def test_pairing_is_not_greedy():
    expected = [{"name": "f", "arguments": {"a": 1}}, {"name": "f", "arguments": {"a": 1, "b": 2}}]
    assertion = {"type": "trajectory", "expected": expected, "match": "unordered", "arguments": "partial"}
    assert evaluate(calling(("f", {"a": 1, "b": 2}), ("f", {"a": 1})), assertion).passed


def test_a_failure_lines_the_calls_up():
    expected = ["login", "search", "check", {"name": "refund", "arguments": {"amount": 10}}, "logout"]
    context = calling("logout", "login", "search", "think", ("refund", {"amount": 99}))
    result = evaluate(context, {"type": "trajectory", "expected": expected, "match": "in_order"})
    assert [(row.status, (row.actual or row.expected).name, row.allowed) for row in result.calls] == [
        ("out_of_order", "logout", False),
        ("matched", "login", True),
        ("matched", "search", True),
        ("extra", "think", True),
        ("missing", "check", False),
        ("different", "refund", False),
    ]
    assert "amount: expected 10, got 99" in result.reason


def test_the_verdicts_on_tau_bench_are_those_of_agentevals(project, dataset):
    runs = [json.loads(line) for line in shared("data/agents/taubench_trajectories.jsonl").read_text().splitlines()]
    references = list(csv.DictReader(shared("data/agents/taubench_agentevals.csv").read_text().splitlines()))
    rows = []
    for run in runs:
        rows.append({"id": f"{run['task']}-{run['trial']}", "calls": run["expected"], "log": run["actual"]})
    trajectory = {"type": "trajectory", "expected": "{{calls}}"}
    assertions = [
        trajectory | {"label": f"{name}_{arguments}", "match": match, "arguments": arguments}
        for name, match in {
            "strict": "exact",
            "unordered": "unordered",
            "subset": "subset",
            "superset": "superset",
        }.items()
        for arguments in ("exact", "ignore")
    ]
    names = {call["name"] for run in runs for call in run["actual"] + run["expected"]}
    writing = sorted(name for name in names if name.startswith(("book", "cancel", "update", "send")))
    assertions.append(trajectory | {"label": "writes", "match": "unordered", "only": writing})
    project.suite(prompt=None, output="case.log", dataset=dataset(rows), assertions=assertions)

    cases = project.run().cases

    verdicts = {}
    for reference in references:
        grades = cases[f"{reference['task']}-{reference['trial']}"]["attempts"][0]["assertions"]
        for grade in grades:
            verdicts.setdefault(grade["label"], []).append(grade["passed"])
    writes = verdicts.pop("writes")
    assert verdicts == {label: [reference[label] == "1" for reference in references] for label in verdicts}
    assert [sum(verdicts[f"{name}_exact"]) for name in ("strict", "unordered", "subset", "superset")] == [
        12,
        12,
        38,
        76,
    ]
    assert sum(passed == (row["reward"] == "1") for passed, row in zip(writes, references, strict=True)) == 187


def agent_suite(project, assertions, max_steps=8):
    """An agent that looks an order up, refunds it, and then answers."""

    def answer(call):
        if call["model"] == "judge":
            return {"reasoning": "", "score": 90}
        results = sum(message["role"] == "tool" for message in call["messages"])
        if results == 2:
            return "Refunded."
        return Say(None, "tool_calls", {"tool_calls": [wire_call(["lookup", "refund"][results], {"id": 7})]})

    tools = [{"name": "lookup", "returns": {"status": "lost"}}, {"name": "refund", "returns": "done"}]
    project.server.answer = answer
    project.suite(prompt={"template": "{{q}}", "tools": tools, "max_steps": max_steps}, assertions=assertions)


def test_assertions_see_every_step_of_an_agent(project):
    expressions = [
        "response.steps == 3",
        "response.tool_calls[0].result.status == 'lost'",
        "response.messages.map(m, m.role) == ['user', 'assistant', 'tool', 'assistant', 'tool', 'assistant']",
    ]
    assertions = [
        {"type": "tool_call", "name": "refund", "count": 0},
        {"type": "trajectory", "expected": ["lookup", "refund"]},
        *({"type": "expression", "expression": expression} for expression in expressions),
    ]
    agent_suite(project, assertions)
    assert [grade["passed"] for grade in project.run().assertions] == [False, True, True, True, True]


@pytest.mark.parametrize(
    "assertion",
    [{"type": "tool_call", "name": "refnd", "count": 0}, {"type": "trajectory", "expected": [], "only": "refunds"}],
)
def test_a_ban_on_a_misspelt_tool_is_refused(project, assertion):
    agent_suite(project, [assertion])
    assert "Did you mean `refund`?" in project.refusal()


def test_a_judge_sees_every_call_and_result(project):
    agent_suite(project, [{"type": "rubric_judge", "rubric": "Looks the order up before refunding it."}])
    assert project.run().code == 0
    (call,) = project.server.calls_to("judge")
    positions = [call.last.index(text) for text in ("user: ok", '"lookup"', "lost", '"refund"', "done", "Refunded.")]
    assert positions == sorted(positions)
    assert "Grade the `output` block alone" not in call.text


def test_running_out_of_steps_fails_the_attempt(project):
    agent_suite(project, [{"type": "tool_call", "name": "lookup"}], max_steps=2)
    outcome = project.run()
    assert outcome.statuses == ["failed"]
    assert "after 2 steps, which is all that `max_steps` allows" in outcome.assertions[-1]["reason"]


def test_calls_in_the_cases_history_count_for_after_and_reach_the_judge(project):
    history = [
        {"role": "user", "content": "Refund it"},
        {"role": "assistant", "content": None, "tool_calls": [wire_call("lookup", {"id": 7})]},
        {"role": "tool", "tool_call_id": "id-lookup", "content": "lost"},
    ]
    refund = Say(None, "tool_calls", {"tool_calls": [wire_call("refund", {})]})
    project.server.answer = lambda call: {"score": 90} if call["model"] == "judge" else refund
    project.suite(
        template="Help.",
        cases=[{"id": "a", "messages": history}],
        assertions=[
            {"type": "tool_call", "name": "refund", "after": "lookup"},
            {"type": "rubric_judge", "rubric": "x"},
        ],
    )
    assert project.run().code == 0
    assert 'assistant: [calls lookup with {"id": 7}]' in project.server.calls_to("judge")[0].last


def conversation_suite(project, assertions):
    project.suite(
        template="Echo the user.",
        conversation={"turns": "case.turns"},
        cases=[{"id": "a", "turns": ["Oslo", "Bergen"]}],
        assertions=assertions,
    )


def test_any_assertion_can_grade_one_turn(project):
    oslo = {"type": "exact_match", "value": "Oslo"}
    group = {"type": "group", "turn": 1, "assertions": [oslo]}
    shouted = {"type": "exact_match", "value": "OSLO", "turn": 1, "transform": "output.upperAscii()"}
    conversation_suite(project, [oslo | {"turn": 1}, oslo | {"turn": 2}, oslo, group, shouted])
    grades = project.run().assertions
    assert [grade["passed"] for grade in grades] == [True, False, False, True, True]
    assert [grade.get("turn") for grade in grades] == [1, 2, None, 1, 1]


def test_a_judge_of_one_turn_does_not_see_later_turns(project, judge_says):
    judge_says({"score": 90})
    rubric = {"type": "rubric_judge", "template": "relevance"}
    conversation_suite(project, [rubric | {"turn": 1}, rubric])
    assert project.run().code == 0
    first_turn, whole = project.server.calls_to("judge")
    assert "Bergen" not in first_turn.text
    assert "user: Oslo\n\nassistant: Oslo\n\nuser: Bergen" in whole.last


def test_a_turn_that_the_case_lacks_is_refused(project):
    conversation_suite(project, [{"type": "not_contains", "value": "sorry", "turn": 3}])
    assert "grades turn 3, but this case has only 2 turns" in project.refusal()


def test_a_trajectory_that_leaves_every_tool_out_is_refused(project):
    project.suite(assertions=[{"type": "trajectory", "expected": ["refund"], "only": "refund", "ignore": "refund"}])
    assert "cannot fail" in project.refusal()


def test_a_call_that_the_server_left_in_the_text_passes_no_ban(project):
    project.server.answer = lambda call: '<tool_call>{"name": "refund", "arguments": {}}</tool_call>'
    ban = {"type": "tool_call", "name": "refund", "negate": True}
    project.suite(prompt={"template": "{{q}}", "tools": [{"name": "refund"}]}, assertions=[ban])
    assert project.run().statuses == ["failed"]
