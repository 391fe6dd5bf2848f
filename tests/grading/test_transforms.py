"""Grading a value that is worked out from the output."""

import pytest
from support.versions import shape

from promptjury import evaluate

ANSWER = '{"thoughts": "maybe Bergen", "answer": "Oslo", "sources": [1, 2]}'


def test_an_assertion_grades_the_value_of_its_transform():
    result = evaluate(ANSWER, {"type": "not_contains", "value": "Bergen", "transform": "json(output).answer"})
    assert result.passed
    assert result.transformed == "Oslo"


def test_a_transforms_value_keeps_its_type():
    assert evaluate(ANSWER, {"type": "expression", "expression": "output[1] == 2", "transform": "json(output).sources"})
    assert evaluate(ANSWER, {"type": "json_field", "field": "0", "expected": 1, "transform": "json(output).sources"})


@pytest.mark.parametrize("output", ["prose", "{}", '{"answer": null}'])
def test_an_output_that_cannot_be_transformed_fails_even_a_ban(output):
    result = evaluate(output, {"type": "not_contains", "value": "sorry", "transform": "json(output).answer"})
    assert result.status == "completed"
    assert not result.passed
    assert result.reason.startswith("the transform failed")


def test_the_suites_transform_comes_first_and_reaches_judges_and_classes(project, judge_says):
    judge_says({"score": 90})
    project.suite(
        prompt={"template": "{{q}}", "output_schema": shape(thoughts="string", answer="string", sources="array")},
        transform="output.answer",
        cases=[{"id": "a", "q": ANSWER, "city": "Oslo", "assertions": [{"type": "exact_match", "value": "Oslo"}]}],
        assertions=[
            {"type": "exact_match", "value": "OSLO", "transform": "output.upperAscii()"},
            {"type": "expression", "expression": "output == case.city && response.text.contains('Bergen')"},
            {"type": "schema"},
            {"type": "rubric_judge", "rubric": "Names a city.", "input": ""},
        ],
        classification={"expected": "case.city", "predicted": "output"},
    )
    outcome = project.run()
    assert outcome.code == 0, outcome.out + outcome.err
    assert outcome.cases["a"]["attempts"][0]["output"] == ANSWER
    assert outcome.run["classification"]["accuracy"] == 1
    assert "Bergen" not in project.server.calls_to("judge")[0].text


def test_negating_nested_groups_does_not_pass_an_output_that_cannot_be_read():
    inner = {"type": "group", "assertions": [{"type": "json_field", "field": "wipe", "expected": True}]}
    ban = {"type": "group", "negate": True, "assertions": [inner]}
    assert evaluate('{"wipe": false}', ban).passed
    assert not evaluate('{"wipe": tr', ban).passed


def test_a_template_in_a_cases_own_negated_group_is_refused(project):
    ban = {"type": "group", "negate": True, "assertions": [{"type": "contains", "value": "{{q}}"}]}
    project.suite(cases=[{"q": "ok", "assertions": [ban]}])
    assert "not filled in" in project.refusal()
