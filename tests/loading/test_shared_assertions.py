"""`use`: an assertion that is written once, and checked by several suites."""

import pytest

SHIPPED = [
    {"type": "contains", "label": "polite", "value": "please"},
    {"type": "contains", "label": "answers", "value": "{{q}}"},
]


def verdicts(project):
    outcome = project.run("evals/s.eval.yaml")
    return [(assertion["label"], assertion["passed"]) for assertion in outcome.assertions]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"label": "answers"}, [("answers", True)]),
        ({}, [("polite", False), ("answers", True)]),
        ({"label": "polite", "negate": True}, [("polite", True)]),
    ],
)
def test_a_suite_uses_the_assertions_of_another(project, entry, expected):
    project.suite("shipped", assertions=SHIPPED)
    project.suite(assertions=[{"use": "shipped.eval.yaml", **entry}])
    assert verdicts(project) == expected


def test_a_plain_list_of_assertions_may_use_further_ones(project):
    project.write("evals/checks/first.yaml", [{"use": "second.yaml", "label": "polite"}])
    project.write("evals/checks/second.yaml", SHIPPED)
    project.suite(assertions=[{"use": "checks/first.yaml"}])
    assert verdicts(project) == [("polite", False)]


def test_the_judge_that_an_assertion_reads_comes_with_it(project):
    project.write("evals/other/judge.txt", "Judged {{output}}")
    judges = [{"alias": name, "prompt": {"file": "judge.txt"}} for name in ("read", "unread")]
    check = {"type": "expression", "label": "judged", "expression": "judge.read == 'Judged ok'"}
    project.write("evals/other/checks.yaml", {"judges": judges, "assertions": [check]})
    project.suite(assertions=[{"use": "other/checks.yaml", "label": "judged"}])
    assert project.validate() == []
    assert verdicts(project) == [("judged", True)]


def test_a_mistake_is_reported_in_the_file_that_has_it(project):
    project.write("evals/checks.yaml", "- {type: is_json}\n- {type: contains}")
    project.suite(assertions=[{"use": "checks.yaml"}])
    assert "evals/checks.yaml:2:" in project.refusal()
