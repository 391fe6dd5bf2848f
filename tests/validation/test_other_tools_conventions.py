"""What another tool would act on is refused here, and doing what the hint says makes the suite work."""

import json

import pytest

TURNS = [{"role": "system", "content": "Hi"}, {"role": "user", "content": "ok"}]


@pytest.mark.parametrize("column", ["__expected", "__expected2", "__Expected_1", "__prefix"])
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


@pytest.mark.parametrize("field", [{"skip": 20}, {"skip": "small talk"}, {"sampling": "stratified"}, {"only": True}])
def test_such_a_field_is_only_a_warning_if_it_may_be_data(project, field):
    project.suite(cases=[{"q": "ok", **field}])
    assert [found["severity"] for found in project.validate()] == ["warning"]


@pytest.mark.parametrize("name", ["Arguments", "Response", "Judge"])
def test_a_prompt_reads_a_column_that_is_named_like_a_part_of_an_attempt(project, name):
    project.write("evals/rows.csv", f"{name}\nok")
    project.suite(dataset="rows.csv", template=f"{{{{{name.lower()}}}}}")
    assert project.run().code == 0


@pytest.mark.parametrize("table", [{"q": ["ok", "no"], "n": [1, 2]}, {"q": {"0": "ok", "1": "no"}}])
def test_a_table_that_is_saved_by_columns_is_not_taken_for_one_case(project, table):
    project.write("evals/rows.json", table)
    project.suite(dataset="rows.json")
    assert 'orient="records"' in project.refusal()


@pytest.mark.parametrize(
    ("prompt", "hint"),
    [
        ({"template": "file://x.txt"}, "`file: x.txt`"),
        ({"template": "x.txt"}, "`file: x.txt`"),
        ({"messages": [{"role": "system", "content": "file://x.txt"}]}, "`file: x.txt`"),
        ({"template": "{{v}}", "vars": {"v": "file://x.txt"}}, "`v: {file: x.txt}`"),
    ],
)
def test_a_path_in_place_of_a_prompts_text_is_refused(project, prompt, hint):
    project.write("evals/x.txt", "ok")
    project.suite(prompt=prompt)
    assert hint in project.refusal()


def test_a_path_in_an_assertion_is_refused_until_it_is_one_of_the_vars(project):
    project.write("evals/ban.txt", "ok\n")
    project.suite(assertions=[{"type": "not_contains", "value": "file://ban.txt"}])
    assert '`text: {file: ban.txt}` to `prompt.vars`, and write "{{text | trim}}"' in project.refusal()
    prompt = {"template": "{{q}}", "vars": {"text": {"file": "ban.txt"}}}
    project.suite(prompt=prompt, assertions=[{"type": "not_contains", "value": "{{text | trim}}"}])
    assert project.run().statuses == ["failed"]


def test_a_key_that_takes_a_path_takes_a_file_url_too(project):
    project.write("evals/p.txt", "{{q}}")
    project.write("evals/rows.csv", "q\nok")
    project.suite(prompt={"file": "file://p.txt"}, dataset="file://rows.csv")
    assert project.run().code == 0


def test_the_path_itself_can_be_sent_on_purpose(project):
    project.suite(cases=[{"q": "file://host/ok.doc"}])
    assert "{{q | string}}" in project.refusal()
    project.suite(cases=[{"q": "file://host/ok.doc"}], template="{{q | string}}")
    assert project.run().code == 0


@pytest.mark.parametrize("value", ["file://x.ts", {"file": "x.ts"}, ["file://x.ts"]])
def test_a_path_in_place_of_a_text_is_refused_until_it_is_under_files(project, value):
    project.write("evals/x.ts", "ok")
    project.suite(cases=[{"q": value}])
    assert "`files: [q]`" in project.refusal()
    project.suite(cases=[{"q": value}], files=["q"])
    assert project.run().code == 0


def test_an_expected_value_that_is_a_path_is_refused(project):
    project.suite(cases=[{"q": "ok", "ban": "file://x.txt"}], assertions=[{"type": "not_contains", "value": "{{ban}}"}])
    assert "`files: [ban]`" in project.refusal()


@pytest.mark.parametrize("url", ["file:///etc/ok", "file://etc/ok", "file://C:/ok.doc"])
def test_a_file_url_and_a_field_that_is_not_sent_are_only_data(project, url):
    project.suite(cases=[{"q": url, "arguments": {"file": "x.ts"}, "source": "file://x.ts"}])
    assert project.validate() == []


@pytest.mark.parametrize(
    ("value", "entry"),
    [
        (TURNS, "{{input}}"),
        (json.dumps(TURNS), "{{input}}"),
        ([TURNS], "{{input[0]}}"),
        ({"messages": TURNS}, "{{input.messages}}"),
        ([{"from": "system", "value": "Hi"}, {"from": "human", "value": "ok"}], "{{input}}"),
    ],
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


def test_a_finished_conversation_inside_a_text_is_only_a_warning(project):
    project.suite(template="Summarise {{input}}", cases=[{"input": [*TURNS, {"role": "assistant", "content": "Hi"}]}])
    assert [found["severity"] for found in project.validate()] == ["warning"]


def test_people_who_have_roles_are_not_turns(project):
    project.suite(cases=[{"q": [{"role": "author", "content": "ok"}]}])
    assert project.validate() == []


def test_each_case_whose_text_does_not_fit_an_assertion_is_refused(project):
    cases = [{"q": "ok", "pattern": pattern} for pattern in ("a", "b", "(", "c", "[")]
    project.suite(cases=cases, assertions=[{"type": "regex", "value": "{{pattern}}"}])
    assert len(project.validate()) == 2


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
