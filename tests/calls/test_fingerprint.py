"""When two requests count as the same."""

import pytest


def suite_with(project, *keys, parameters=None):
    schema = {"type": "object", "properties": {key: {"type": "string"} for key in keys}}
    prompt = {"template": "{{q}}", "output_schema": schema, "parameters": parameters or {}}
    project.suite(prompt=prompt, assertions=[{"type": "json_field", "field": "answer", "expected": "ok"}])


@pytest.fixture(autouse=True)
def _model_that_must_reason_first(project):
    def answer(call):
        first_key = next(iter(call["response_format"]["json_schema"]["schema"]["properties"]))
        return {"answer": "ok" if first_key == "reasoning" else "no"}

    project.server.answer = answer
    suite_with(project, "reasoning", "answer")


def test_the_order_of_a_schemas_keys_is_compared(project):
    project.commit()
    project.run()
    suite_with(project, "answer", "reasoning")
    assert project.run("--baseline", "main").cases["a"]["change"] == "regressed"


def test_a_recording_does_not_answer_for_another_order(project):
    project.run("--record", "replies.jsonl")
    suite_with(project, "answer", "reasoning")
    assert "the order of the keys" in project.run("--replay", "replies.jsonl").cases["a"]["attempts"][0]["error"]


def test_the_order_of_the_parameters_means_nothing(project):
    suite_with(project, "reasoning", "answer", parameters={"seed": 1, "max_tokens": 9})
    project.run()
    suite_with(project, "reasoning", "answer", parameters={"max_tokens": 9, "seed": 1})
    assert project.run().run["calls"]["cached"] == 1


def test_a_retrys_reply_replaces_the_cached_one(project):
    project.suite()
    project.server.answer = lambda call: "no"
    project.run()
    project.server.answer = lambda call: "ok"
    project.cli("retry", "latest", "a")
    outcome = project.run()
    assert outcome.statuses == ["passed"]
    assert outcome.run["calls"]["cached"] == 1
