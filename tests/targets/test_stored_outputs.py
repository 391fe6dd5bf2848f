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
