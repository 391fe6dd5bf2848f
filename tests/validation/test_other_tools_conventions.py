"""What another tool would act on is refused here, and doing what the hint says makes the suite work."""

import json

import pytest

TURNS = [{"role": "system", "content": "Hi"}, {"role": "user", "content": "ok"}]


@pytest.mark.parametrize("column", ["__expected", "__expected2", "__prefix"])
def test_a_special_column_of_promptfoo_is_refused(project, column):
    project.write("evals/rows.csv", f"q,expected,{column}\nok,ok,\nok,ok,not-contains: ok")
    project.suite(dataset="rows.csv")
    refusal = project.refusal()
    assert "rows.csv:3:" in refusal
    assert "`promptjury convert`" in refusal


def test_promptfoos_expected_column_is_not_taken_for_ours(project):
    project.write("evals/rows.csv", "q,__expected\nok,contains: no")
    project.suite(dataset="rows.csv", assertions=[{"type": "not_contains", "value": "{{expected}}"}])
    assert "`promptjury convert`" in project.refusal()


@pytest.mark.parametrize(
    ("field", "key"),
    [
        ({"skip": True}, "`dataset.where`"),
        ({"xfail": "flaky"}, "`known_failures`"),
        ({"sampling": {"samples": 3}}, "top"),
    ],
)
def test_a_setting_that_nothing_reads_is_refused(project, field, key):
    project.suite(cases=[{"q": "ok", **field}])
    assert key in project.refusal()


@pytest.mark.parametrize(
    "keys",
    [
        {"dataset": {"file": "rows.csv", "where": "skip != 'true'"}},
        {"dataset": {"file": "rows.csv", "metadata": ["skip"]}},
        {"dataset": "rows.csv", "template": "{{q}} {{skip}}"},
        {"cases": [{"q": "ok", "skip": False, "xfail": ""}]},
    ],
)
def test_such_a_field_is_fine_where_it_is_read_or_turned_off(project, keys):
    project.write("evals/rows.csv", "q,skip\nok,false\nok,true")
    project.suite(**keys)
    assert project.validate() == []


@pytest.mark.parametrize("value", ["file://x.ts", {"file": "x.ts"}])
def test_a_path_in_place_of_a_text_is_refused_until_it_is_under_files(project, value):
    project.write("evals/x.ts", "ok")
    project.suite(cases=[{"q": value}])
    assert "`files: [q]`" in project.refusal()
    project.suite(cases=[{"q": value}], files=["q"])
    assert project.run().code == 0


def test_an_expected_value_that_is_a_path_is_refused(project):
    project.suite(cases=[{"q": "ok", "ban": "file://x.txt"}], assertions=[{"type": "not_contains", "value": "{{ban}}"}])
    assert "`files: [ban]`" in project.refusal()


def test_a_file_url_and_a_tools_argument_are_only_data(project):
    project.suite(cases=[{"q": "file:///etc/ok", "arguments": {"file": "x.ts"}}])
    assert project.validate() == []


@pytest.mark.parametrize(
    ("value", "entry"), [(TURNS, "{{input}}"), (json.dumps(TURNS), "{{input}}"), ([TURNS], "{{input[0]}}")]
)
def test_turns_are_not_flattened_into_one(project, value, entry):
    project.suite(template="{{input}}", cases=[{"input": value}])
    assert f'put "{entry}" in the list under `prompt.messages`' in project.refusal()
    project.suite(prompt={"messages": [entry]}, cases=[{"input": value}])
    project.run()
    assert project.server.calls[0]["messages"] == TURNS


def test_turns_may_be_quoted_on_purpose(project):
    project.suite(template="Summarise {{input}}", cases=[{"input": TURNS}])
    assert "{{input | string}}" in project.refusal()
    project.suite(template="Summarise {{input | string}}", cases=[{"input": TURNS}])
    project.run()
    assert project.server.calls[0].last == f"Summarise {json.dumps(TURNS)}"


def test_a_template_in_a_cases_own_rubric_is_refused(project):
    rubric = {"type": "rubric_judge", "rubric": "Faithful.", "context": "{{response.metadata.docs}}"}
    project.suite(cases=[{"q": "ok", "assertions": [rubric]}])
    assert "is not filled in" in project.refusal()


def test_a_judge_is_only_needed_if_an_expression_reads_it(project):
    judge = {"alias": "out", "prompt": {"template": "{{output}}", "model": "openai/m"}}
    project.suite(judges=[judge], assertions=[{"type": "expression", "expression": "output == 'ok'"}])
    assert project.run().code == 0


@pytest.mark.parametrize("text", ["'has('", "'a || b'", "'why?'"])
def test_a_string_in_an_expression_is_not_taken_for_a_guard(project, text):
    check = {"type": "expression", "expression": f"output == want + {text}"}
    project.suite(cases=[{"q": "ok", "want": "ok"}, {"q": "no"}], assertions=[check])
    assert "this case has no `want`" in project.refusal()


def test_a_prompts_words_are_not_taken_for_a_fallback(project):
    project.suite(template="When tone is not defined, use {{tone}}")
    assert "no case has the variable `tone`" in project.refusal()
