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
