import json

import pytest
from support.versions import shape

HEAD = 'prompt: {template: "{{q}}"}\nverdict: {passing_threshold: 1}\n'
CASES = "cases: [{q: ok}]\n"
CHECK = "assertions: [{type: contains, value: ok}]\n"


def only(found):
    (diagnostic,) = found
    assert diagnostic["hint"]
    return diagnostic


def with_expression(project, expression, **keys):
    keys = {
        "prompt": {"template": "{{q}}", "output_schema": shape(answer="string", n="integer")},
        "cases": [{"q": "ok", "total": 4}],
    } | keys
    project.suite(assertions=[{"kind": "expression", "expression": expression}], **keys)


def test_a_sound_suite_is_valid(project):
    project.suite()
    outcome = project.cli("validate")
    assert (outcome.code, outcome.out) == (0, "Valid.\n")


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (HEAD + CASES + "assertions: [{type: contains", 4, "not valid YAML"),
        (HEAD + CASES + "asertions: [{type: contains, value: ok}]", 4, "Did you mean `assertions`?"),
        (HEAD + CASES + CHECK + CHECK, 5, "given twice"),
        (HEAD + CASES + "assertions: [{type: contians, value: ok}]", 4, "Did you mean `contains`?"),
        (HEAD + CASES + "assertions: [{type: contains, value: ''}]", 4, "empty"),
        (HEAD + CASES + "assertions: [{type: regex, value: '('}]", 4, "pattern"),
        (HEAD + CASES + "assertions: [{kind: schema}]", 4, "output schema"),
        (HEAD + CASES + "assertions: [{type: rubric_judge, rubric: Good., threshold: 0.8}]", 4, "80"),
        (HEAD + CASES, 3, "no assertion"),
        (HEAD + "cases: []\n" + CHECK, 3, "no case"),
        (HEAD + "dataset: {file: gone.csv}\n" + CHECK, 3, "there is no file"),
        (HEAD + "dataset: {file: ../../outside.csv}\n" + CHECK, 3, "outside"),
        (HEAD + "cases: [{qq: ok}]\n" + CHECK, 1, "Did you mean `qq`?"),
        (HEAD + "cases:\n- {q: ok}\n- {other: ok}\n" + CHECK, 5, "`q` has no value"),
        (HEAD + "cases:\n- {id: a, q: ok}\n- {id: a, q: ok}\n" + CHECK, 5, "also used at evals/s.eval.yaml:4"),
        (HEAD + CHECK + "cases:\n- q: ok\n  asertions: []", 6, "Did you mean `assertions`?"),
        (HEAD + CHECK + "cases:\n- q: ok\n  vars:\n    assertions: [{type: is_json}]", 7, "Unindent"),
        (HEAD + CASES + CHECK + "sampling: {samples: 21}", 5, "20"),
        (HEAD + CASES + CHECK + "model: local/m", 5, "under `prompt`"),
        (HEAD.replace("1}", "90}") + CASES + CHECK, 2, "Write 0.9 for 90%"),
        (HEAD.replace("{{q}}", "{{q") + CASES + CHECK, 1, "template is not valid"),
        (HEAD.replace('"}', '", model: opnai/m}') + CASES + CHECK, 1, "Did you mean `openai`?"),
        (HEAD.replace('"}', '", temperature: 0}') + CASES + CHECK, 1, "under `parameters`"),
        ("```yaml\n" + HEAD + CASES + CHECK + "```", 1, "Markdown fence"),
        (HEAD + CHECK + "cases:\n- id:\xa0a\n  q: ok", 6, "no-break space"),
        (HEAD + CHECK + "cases:\n- {q: Hello, who are you}", 5, "holds a comma"),
        (HEAD.replace("{{q}}", "Say {q}") + CASES + CHECK, 1, "`syntax: format`"),
        (HEAD.replace("{{q}}", "Say $q") + CASES + CHECK, 1, "`syntax: dollar`"),
        (HEAD.replace('"}', '", output_schema: {a: {type: string}}}') + CASES + CHECK, 1, "allows any value"),
        (HEAD.replace('"}', '", output_schema: {items: {requierd: [a]}}}') + CASES + CHECK, 1, "`required`?"),
        (HEAD.replace('"}', '", parameters: {stream: true}}') + CASES + CHECK, 1, "Remove it"),
        (HEAD + CASES + 'assertions: [{type: regex, value: "\\bok"}]', 4, "single quotes"),
        (HEAD + CHECK.replace("ok", "'{{q}}'") + "cases: [{q: 3.10}]", 4, "searched for 3.1"),
        (HEAD + "assertions: [{type: contains_any, value: '{{q}}'}]\ncases: [{q: '[\"a\"]'}]", 4, "`dataset.schema`"),
        (HEAD + "assertions: [{kind: expression, expression: output.contains(q)}]\ncases: [{q: ''}]", 4, "is empty"),
        ("", 1, "empty"),
    ],
)
def test_one_mistake_gets_one_error_with_its_place_and_remedy(project, text, line, said):
    project.write("evals/s.eval.yaml", text)
    found = only(project.validate())
    assert (found["severity"], found["file"], found["line"]) == ("error", "evals/s.eval.yaml", line)
    assert said in f"{found['message']} {found['hint']}"
    assert f"evals/s.eval.yaml:{line}:" in project.refusal()


def test_everything_is_reported_at_once(project):
    project.write(
        "evals/a.eval.yaml",
        """
        descripton: Two kinds of mistake
        prompt: {template: "{{qestion}}"}
        cases: [{question: ok}]
        assertions:
          - {type: contains}
          - {kind: expression, expression: "output.size() +"}
        verdict: {passing_threshold: 2}
        """,
    )
    project.write("evals/b.eval.yaml", "prompt: [")
    places = [(each["file"][6], each["line"]) for each in project.validate()]
    assert places == [("a", 1), ("a", 2), ("a", 5), ("a", 6), ("a", 7), ("b", 1)]


def test_a_mistake_in_every_row_is_counted(project):
    project.suite(cases=[{"q": "ok"}, *({"n": n} for n in range(500))])
    found = project.validate()
    assert len(found) == 5
    assert "495 more places" in found[-1]["message"]


def test_the_text_points_at_the_column_and_the_other_formats_agree(project):
    project.write("evals/s.eval.yaml", HEAD + CASES + "assertions: [{kind: expression, expression: output == case.qq}]")
    place, source, caret, *_ = project.cli("validate").out.splitlines()
    assert place.startswith("evals/s.eval.yaml:4:60: note")
    assert source[caret.index("^") :] == "qq}]"
    assert "file=evals/s.eval.yaml,line=4,col=60" in project.cli("validate", "--format", "github").out


@pytest.mark.parametrize(
    ("expression", "severity", "said"),
    [
        ("output.anwser == 'x'", "note", "Did you mean `answer`?"),
        ("output.answer", "note", "true or false"),
        ("output.answer == case.total", "note", "int("),
        ("output.n / case.total > 0.5", "note", "double("),
        ("output.answer.containz('x')", "error", "contains"),
        ("judge.quality.score > 1", "error", "no judge `quality`"),
        ("output.answer = 'x'", "error", "=="),
    ],
)
def test_an_expression_that_is_certain_to_break_stops_the_run(project, expression, severity, said):
    with_expression(project, expression)
    found = only(project.validate())
    assert found["severity"] == severity
    assert said in project.refusal()
    assert project.cli("validate").code == (2 if severity == "error" else 0)


def test_a_csv_cell_is_never_equal_to_a_number(project):
    project.write("evals/rows.csv", "q,want\nok,4\n")
    with_expression(project, "output.n == case.want", dataset={"file": "rows.csv"}, cases=None)
    assert "int(" in project.refusal()


def test_a_judges_result_is_typed_by_its_schema(project):
    judge = {"alias": "g", "prompt": {"template": "{{output}}", "output_schema": shape(score="number")}}
    with_expression(project, "judge.g.scor > 1", judges=[judge])
    assert "Did you mean `score`?" in only(project.validate())["hint"]


def test_each_place_has_its_scope(project):
    judge = {"alias": "g", "prompt": {"template": "{{a}}", "inputs": {"a": "judge.g"}}}
    with_expression(project, "judge.g == ''", prompt={"template": "{{a}}", "inputs": {"a": "output"}}, judges=[judge])
    assert sorted(each["message"] for each in project.validate()) == [
        "`judge` is not in scope in a judge's inputs",
        "`output` is not in scope in the candidate's inputs",
    ]


def test_unmapped_and_unused_variables_are_found(project):
    project.suite(prompt={"template": "{{text}}", "inputs": {"txt": "case.q"}})
    assert sorted((each["severity"], each["message"]) for each in project.validate()) == [
        ("error", "the variable `text` of `prompt` is not mapped"),
        ("warning", "`prompt` has no variable `txt`"),
    ]


def test_a_missing_key_is_a_note_that_stops_the_run(project):
    project.suite(prompt={"template": "{{q}}", "model": "openai/gpt-5.4-mini"})
    assert only(project.validate())["severity"] == "note"
    assert "OPENAI_API_KEY" in project.refusal()


def test_no_gate_is_a_warning(project):
    project.suite(verdict=None)
    assert only(project.validate())["severity"] == "warning"
    assert project.run().run["status"] == "ungated"


def test_a_key_pasted_into_the_configuration_is_not_echoed(project):
    project.configure(local={"api_key": "canary-123456"})
    project.suite()
    assert "canary" not in project.refusal() + json.dumps(project.validate())


def test_both_spellings_of_keys_and_merges_are_read(project):
    project.write(
        "evals/s.eval.yaml",
        """
        prompt: {template: "{{q}}"}
        cases:
          - &first {q: OK, id: a}
          - {<<: *first, id: b}
        assertions: [{kind: exact_match, value: ok, ignoreCase: true}]
        verdict: {passingThreshold: 1}
        """,
    )
    assert project.run().statuses == ["passed", "passed"]


@pytest.mark.parametrize("word", ["no", "on", "1:30", "2027-01-02", "007", "1_000"])
def test_yamls_surprises_stay_strings(project, word):
    check = "assertions: [{kind: expression, expression: output == case.q}]"
    project.write("evals/s.eval.yaml", f"{HEAD}cases:\n- q: {word}\n{check}")
    assert project.run().code == 0
    assert project.server.calls[0].last == word


@pytest.mark.parametrize(
    ("assertion", "said"),
    [
        ({"kind": "expression", "expression": "!output.contains('{{q}}')"}, "not a template"),
        ({"type": "contains_any", "value": ["ok", "{{q}}"]}, "plain text in a case's own assertion"),
    ],
)
def test_a_doubt_that_stops_nothing_is_in_the_runs_reports(project, assertion, said):
    project.suite(cases=[{"q": "ok", "assertions": [assertion]}])
    outcome = project.run()
    assert outcome.code == 0
    assert said in outcome.out


def test_a_ban_on_a_tool_that_does_not_exist_is_refused(project):
    ban = {"type": "tool_call", "name": "delete_users", "negate": True}
    project.suite(prompt={"template": "{{q}}", "tools": [{"name": "delete_user"}]}, assertions=[ban])
    assert "Did you mean `delete_user`?" in project.refusal()


@pytest.mark.parametrize(
    "text",
    [
        HEAD + CHECK + "cases: [{q: ok, note: }]",
        HEAD + "cases: [{q: 19.90}]\nassertions: [{type: contains, value: \"{{'%.2f' | format(q)}}\"}]",
        HEAD + CASES + "assertions: [{type: contains_any, value: '{\"ok\": true'}]",
        HEAD.replace("{{q}}", "GET /orders/{id}") + CHECK + "cases: [{id: a}]",
    ],
)
def test_what_only_resembles_a_mistake_is_valid(project, text):
    project.write("evals/s.eval.yaml", text)
    assert project.validate() == []


def test_a_missing_key_shows_no_omitted_case(project):
    suite = {"prompt": {"template": "{{q}}", "model": "openai/m"}, "cases": [{"q": "canary"}]}
    project.write("evals/s.eval.json", suite | {"assertions": [{"type": "is_json"}]})
    refusal = project.refusal("--omit-outputs")
    assert "OPENAI_API_KEY" in refusal
    assert "canary" not in refusal


def test_a_rule_cannot_take_the_name_of_a_built_in_check(project):
    project.suite(policy={"rules": [{"id": "regression", "type": "overall_pass_rate", "minimum": 1}]})
    assert "called `regression`" in project.refusal()


def test_the_report_folder_cannot_be_a_file(project):
    assert "is a file" in project.refusal("--out", project.suite())
