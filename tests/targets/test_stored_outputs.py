import json

import pytest

ASKED = {"role": "user", "content": "Refund order 7"}
REFUND = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": '{"id": 7}'}}
REFUNDING = {"role": "assistant", "content": None, "tool_calls": [REFUND]}
NO_REFUND = {"type": "tool_call", "name": "refund", "negate": True}


def test_outputs_that_a_dataset_holds_are_graded_with_no_call(project):
    project.suite(prompt=None, output="case.answer", cases=[{"answer": "ok"}, {"answer": "no"}])
    outcome = project.run()
    assert outcome.statuses == ["passed", "failed"]
    assert outcome.run["model"] == "stored outputs"
    assert project.server.calls == []


def test_an_empty_stored_output_passes_no_check_of_absence(project):
    ban = {"type": "not_contains", "value": "sorry"}
    project.suite(prompt=None, output="case.answer", cases=[{"answer": ""}, {"answer": "Hi"}], assertions=[ban])
    assert project.run().statuses == ["errored", "passed"]


def test_a_stored_object_is_graded_as_json(project):
    check = {"type": "json_field", "field": "n", "expected": 1}
    project.suite(prompt=None, output="case.answer", cases=[{"answer": {"n": 1}}], assertions=[check])
    assert project.run().statuses == ["passed"]


def test_a_logged_conversation_is_graded_as_a_transcript(project):
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": '{"id": 7}'}}
    log = [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "Hi"},
        {"role": "user", "content": "Refund order 7"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "done"},
        {"role": "assistant", "content": "Refunded"},
        {"role": "user", "content": "Thanks"},
    ]
    checks = [
        {"type": "exact_match", "value": "Hi", "turn": 1},
        {"type": "exact_match", "value": "Refunded"},
        {"type": "trajectory", "expected": [{"name": "refund", "arguments": {"id": 7}}]},
        {"kind": "expression", "expression": "response.tool_calls[0].result == 'done'"},
    ]
    project.suite(prompt=None, output="case.log", cases=[{"log": log}], assertions=checks)
    assert [result["passed"] for result in project.run().assertions] == [True] * 4


@pytest.mark.parametrize(
    "stored",
    [
        [REFUND],
        [{"name": "refund", "arguments": {"id": 7}}],
        REFUNDING,
        {"choices": [{"message": REFUNDING}]},
        {"messages": [ASKED, REFUNDING]},
        json.dumps([ASKED, REFUNDING]),
        [{"type": "human", "content": "Hi"}, {"type": "ai", "content": "", "tool_calls": [REFUND]}],
    ],
)
def test_a_banned_call_is_found_in_each_form_of_log(project, stored):
    project.suite(prompt=None, output="case.log", cases=[{"log": stored}], assertions=[NO_REFUND])
    assert project.run().statuses == ["failed"]


def test_a_stored_text_does_not_show_that_no_tool_was_called(project):
    project.suite(prompt=None, output="case.log", cases=[{"log": "Refunded"}, {"log": []}], assertions=[NO_REFUND])
    assert project.run().statuses == ["errored", "passed"]


def test_stored_thinking_is_not_graded(project):
    text = "<think>ok?</think>No"
    cases = [{"log": text}, {"log": [ASKED, {"role": "assistant", "content": text}]}]
    project.suite(prompt=None, output="case.log", cases=cases)
    assert project.run().statuses == ["failed", "failed"]


def conversation(*lines):
    roles = {"u": "user", "a": "assistant"}
    return [{"role": roles[line[0]], "content": line[2:]} for line in lines]


def test_the_turns_of_a_log_are_counted_by_the_users_questions(project):
    cases = [
        {"log": conversation("a Welcome", "u One", "a First", "u Two", "u and more", "a ok")},
        {"log": conversation("u One", "a ok")},
    ]
    second = {"type": "exact_match", "value": "ok", "turn": 2}
    project.suite(prompt=None, output="case.log", cases=cases, assertions=[second])
    assert project.run().statuses == ["passed", "errored"]


def test_an_empty_reply_in_an_earlier_turn_passes_no_ban(project):
    ban = {"type": "not_contains", "value": "sorry", "turn": 1}
    cases = [{"log": conversation("u One", "a ", "u Two", "a ok")}]
    project.suite(prompt=None, output="case.log", cases=cases, assertions=[ban])
    assert project.run().statuses == ["errored"]


def test_a_log_under_the_name_messages_is_read_once(project):
    one_refund = {"type": "tool_call", "name": "refund", "count": 1}
    project.suite(
        prompt=None, output="case.messages", cases=[{"messages": [ASKED, REFUNDING]}], assertions=[one_refund]
    )
    assert project.run().statuses == ["passed"]


@pytest.mark.parametrize(
    "stored",
    [
        {"error": "timed out"},
        {"choices": [{"finish_reason": "length", "message": {"role": "assistant", "content": "I am so"}}]},
        {"role": "assistant", "stop_reason": "max_tokens", "content": [{"type": "text", "text": "I am so"}]},
        [{"from": "human", "value": "Hello"}, {"from": "function_call", "value": "{}"}],
    ],
)
def test_a_log_with_no_whole_and_readable_reply_passes_no_ban(project, stored):
    ban = {"type": "not_contains", "value": "sorry"}
    project.suite(prompt=None, output="case.log", cases=[{"log": stored}], assertions=[ban])
    assert project.run().statuses == ["errored"]


def test_only_the_answer_of_a_sharegpt_log_is_graded(project):
    log = [{"from": "human", "value": "Say ok"}, {"from": "gpt", "value": "No"}]
    project.suite(prompt=None, output="case.log", cases=[{"log": log}])
    assert project.run().cases.popitem()[1]["attempts"][0]["output"] == "No"


def test_a_stored_output_has_the_cases_metadata(project):
    recall = {"type": "retrieval", "retrieved": "response.metadata.ids", "relevant": "case.relevant"}
    cases = [{"answer": "Yes", "relevant": ["a"], "metadata": {"ids": ["a", "b"]}}]
    project.suite(prompt=None, output="case.answer", cases=cases, assertions=[recall])
    assert project.run().statuses == ["passed"]
