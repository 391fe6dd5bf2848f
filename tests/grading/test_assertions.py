import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.model_server import Say

import promptjury
from promptjury import Context, Problem, Reply, evaluate

FENCED = 'Here it is:\n```json\n{"answer": "Mars"}\n```\nAnything else?'
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats(-9, 9) | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", min_size=1, max_size=2), inner, max_size=3)
    ),
    max_leaves=8,
)


def field(path, expected, **more):
    return {"type": "json_field", "field": path, "expected": expected, **more}


@pytest.mark.parametrize(
    ("output", "assertion", "passed"),
    [
        ("It is Mars.", {"type": "contains", "value": "Mars"}, True),
        ("It is mars.", {"type": "contains", "value": "Mars"}, False),
        ("STRASSE", {"type": "contains", "value": "straße", "ignoreCase": True}, True),
        ("Mars", {"type": "not_contains", "value": "Jupiter"}, True),
        ("Jupiter", {"type": "not_contains", "value": "Jupiter"}, False),
        ("Mars", {"type": "exact_match", "value": "Mars"}, True),
        ("Mars\n", {"type": "exact_match", "value": "Mars"}, False),
        ("42", {"type": "exact_match", "value": 42}, True),
        ("b", {"type": "contains_any", "value": ["a", "b"]}, True),
        ("c", {"type": "contains_any", "value": ["a", "b"]}, False),
        ("b a", {"type": "contains_all", "value": ["a", "b"]}, True),
        ("b", {"type": "contains_all", "value": ["a", "b"]}, False),
        ("My CONFIDENCE is", {"type": "regex", "value": "(?i)confidence"}, True),
        ("price: $12", {"type": "regex", "value": r"(?<=\$)\d+(?!\d)"}, True),
        ("abc", {"type": "regex", "value": "^b"}, False),
        ("Mars is red", {"type": "starts_with", "value": "mars", "ignore_case": True}, True),
        (" Mars", {"type": "starts_with", "value": "Mars"}, False),
        ("cafe\u0301", {"type": "not_contains", "value": "caf\u00e9"}, False),
        ("a - b", {"type": "not_contains", "value": "\u2014"}, True),
        (FENCED, {"type": "is_json"}, True),
        (FENCED, {"type": "is_json", "strict": True}, False),
        ('{"a": 1}', {"type": "is_json", "schema": {"required": ["b"]}}, False),
        ('Sure: {"a": {"b": 1}}. Done {x}', {"type": "contains_json"}, True),
        ("As [1] says, {not json}", {"type": "contains_json"}, False),
        ('{"a": {"b": 1}, oops', {"type": "contains_json"}, False),
        ('{"a": 1} or [{"b": 2}]', {"type": "contains_json", "schema": {"type": "object", "required": ["b"]}}, True),
        ('{"a": 1}', {"type": "contains_json", "schema": {"required": ["b"]}}, False),
        ("```\n[1]\n```", {"type": "is_json"}, True),
        ('{"a": NaN}', {"type": "is_json"}, False),
        ('{"a": 1,}', {"type": "is_json"}, False),
        ("prose", {"type": "is_json", "negate": True}, True),
        (FENCED, field("answer", "Mars"), True),
        ('{"n": 1.0}', field("n", 1), True),
        ('{"n": true}', field("n", 1), False),
        ('{"n": "1"}', field("n", 1), False),
        ('{"n": [true]}', field("n", [1]), False),
        ('{"a": [{"b": null}]}', field("a.0.b", None), True),
        ('{"a": [{}]}', field("a.0.b", None), False),
        ('{"0": "key"}', field("0", "key"), True),
        ('{"n": 2}', field("n", 1, negate=True), True),
        ("prose", field("n", 1, negate=True), False),
        ("{}", field("n", 1, negate=True), False),
        ("Mars", {"kind": "expression", "expression": "output.startsWith('M')"}, True),
        ("Mars", {"kind": "expression", "expression": "output.size() > 9"}, False),
        ("Mars", {"kind": "expression", "expression": "output.answer == 1", "negate": True}, False),
    ],
)
def test_a_comparison_is_completed_with_a_yes_or_no_score(output, assertion, passed):
    result = evaluate(output, assertion)
    assert (result.status, result.passed, result.score) == ("completed", passed, 100 * passed)
    assert result.reason


def test_deep_comparison_scores_the_expected_leaves_and_reports_each():
    expected = {"answer": "Mars", "evidence": {"category": "astronomy", "tags": ["red", "rocky"]}, "notes": []}
    output = '{"answer": "Mars", "evidence": {"tags": ["red", "cold", "x"]}, "notes": [], "extra": 1}'
    result = evaluate(output, {"type": "json_deep_compare", "expected": expected, "threshold": 60})
    assert (result.passed, result.score) == (True, 60)
    assert [(leaf.path, leaf.matched, leaf.missing) for leaf in result.leaves] == [
        ("answer", True, False),
        ("evidence.category", False, True),
        ("evidence.tags.0", True, False),
        ("evidence.tags.1", False, False),
        ("notes", True, False),
    ]


@pytest.mark.parametrize(("threshold", "passed"), [(66.66, True), (66.67, False), (100, False)])
def test_the_unrounded_score_meets_the_threshold(threshold, passed):
    assertion = {"type": "json_deep_compare", "expected": [1, 2, 3], "threshold": threshold}
    assert evaluate("[1, 2, 0]", assertion).passed is passed


@given(JSON, JSON)
def test_any_json_matches_itself_whatever_is_added_beside_it(value, extra):
    output = json.dumps({"v": value, "extra": extra})
    assert evaluate(output, field("v", value)).passed
    assert evaluate(f"```json\n{output}\n```", {"type": "json_deep_compare", "expected": {"v": value}}).score == 100


@given(JSON, JSON)
def test_equal_fields_score_in_full_and_negate_inverts(left, right):
    output = json.dumps({"v": left})
    equal = evaluate(output, field("v", right)).passed
    assert evaluate(output, field("v", right, negate=True)).passed != equal
    assert evaluate(json.dumps({"v": right}), field("v", left)).passed == equal
    deep = evaluate(output, {"type": "json_deep_compare", "expected": {"v": right}})
    assert deep.score == pytest.approx(100 * sum(leaf.matched for leaf in deep.leaves) / len(deep.leaves))
    assert deep.passed or not equal


@pytest.mark.parametrize(
    ("assertion", "complaint"),
    [
        ({"type": "contains", "value": ""}, "empty"),
        ({"type": "regex", "value": ""}, "empty"),
        ({"type": "contains_all", "value": []}, "empty"),
        ({"type": "regex", "value": "(a"}, "not valid"),
        ({"type": "regex", "value": "a" * 4097}, "4 KiB"),
        ({"type": "regex", "value": "(" * 101 + ")" * 101}, "nests"),
        ({"type": "regex", "value": "((a{999}){999}){999}"}, "repeats"),
        ({"type": "json_deep_compare", "expected": 1, "threshold": 0.8}, "Write 80"),
        ({"type": "json_field", "field": "a"}, "`expected` is missing"),
        ({"type": "contians", "value": "a"}, "Did you mean `contains`"),
        ({"type": "contains", "valeu": "a"}, "Did you mean `value`"),
        ({"value": "a"}, "`type` or `kind`"),
        ({"type": "contains", "value": ["a", "b"]}, "use `contains_all` or `contains_any`"),
        ({"type": "not_contains", "value": ["a", "b"]}, "`contains_any` with `negate: true`"),
        ({"type": "exact_match", "value": {"a": 1}}, "use `json_deep_compare`"),
        ({"type": "regex", "value": "/sorry/i"}, r"Write `\(\?i\)sorry`"),
        ({"type": "not_regex", "value": "a"}, "type: regex, value: PATTERN, negate: true"),
        ({"type": "rubric_judge", "value": "Is kind."}, "that key is called `rubric`"),
        ({"type": "is_json", "value": {"type": "object"}}, "that key is called `schema`"),
        ({"type": "contains", "value": "a", "metric": "tone"}, "that key is called `label`"),
        ({"type": "command", "command": "node check.mjs"}, r'Write \["node", "check.mjs"\]'),
        ({"type": "not_json_field"}, "`type: json_field` with `negate: true`"),
        ({"type": "schema", "schema": {"title": "Any"}}, "accepts any JSON"),
    ],
)
def test_a_wrong_assertion_is_refused_with_its_remedy(assertion, complaint):
    with pytest.raises(Problem, match=complaint):
        evaluate("x", assertion)


@pytest.mark.parametrize(
    ("output", "pattern"), [("a" * 60 + "b", r"^(a|a?a)+\1c$|(a|aa)+$"), ("a" * (2**20 + 1), "a")], ids=["time", "size"]
)
def test_a_regex_past_its_limits_is_an_error_even_when_negated(output, pattern):
    result = evaluate(output, {"type": "regex", "value": pattern, "negate": True})
    assert (result.status, result.passed, result.score) == ("errored", False, None)


@pytest.mark.parametrize(
    ("assertion", "status", "passed"),
    [
        ({"type": "contains", "value": "Mars"}, "completed", True),
        ({"type": "not_contains", "value": "Mars"}, "completed", False),
        ({"type": "not_contains", "value": "sorry"}, "errored", False),
        ({"type": "regex", "value": "sorry", "negate": True}, "errored", False),
        ({"kind": "expression", "expression": "!output.contains('sorry')"}, "errored", False),
        ({"kind": "expression", "expression": "output != 'sorry!'"}, "completed", True),
        ({"kind": "expression", "expression": "!['sorry'].exists(w, output.contains(w))"}, "errored", False),
        ({"kind": "expression", "expression": "output.contains('sorry') == false"}, "errored", False),
        ({"kind": "expression", "expression": "output.indexOf('sorry') == -1"}, "errored", False),
        ({"kind": "expression", "expression": "!false && 'is' in output.split(' ')"}, "completed", True),
        ({"type": "regex", "value": "^(?!.*sorry)"}, "errored", False),
    ],
)
def test_a_cut_off_reply_cannot_prove_an_absence(assertion, status, passed):
    result = evaluate(Context("Mars is", reply=Reply("Mars is", finish_reason="length")), assertion)
    assert (result.status, result.passed) == (status, passed)


def test_a_figure_that_was_not_reported_is_unavailable_and_never_zero():
    result = evaluate("x", {"kind": "expression", "expression": "response.cost_usd < 0.01"})
    assert (result.status, result.passed) == ("unavailable", False)


def test_the_registry_lists_and_fetches_types():
    assert {"contains", "rubric_judge", "schema", "expression", "tool_call"} <= set(promptjury.metric_types())
    assert promptjury.get_metric("contains")(value="a").grade(Context("cat")).passed


def test_suite_level_values_are_templates_and_a_cases_own_are_literal(project):
    project.suite(
        cases=[
            {"id": "a", "q": '{"n": [1, 2], "t": "{{want}}"}', "want": [1, 2], "assertions": [field("t", "{{want}}")]}
        ],
        assertions=[field("n", "{{want}}"), {"type": "contains", "value": ": {{want}},"}],
    )
    assert [each["passed"] for each in project.run().assertions] == [True, True, True]


def test_a_number_is_compared_as_it_was_typed(project):
    project.write(
        "evals/s.eval.yaml", "prompt: {template: v3.1}\ncases: [{id: a}]\nassertions: [{type: contains, value: 3.10}]"
    )
    assert project.run().assertions[0]["reason"] == '"3.10" is not in "v3.1"'


def test_an_empty_value_is_refused_at_its_row(project):
    project.write("evals/d.csv", "q,want\nok,ok\nok,\n")
    project.suite(dataset={"file": "d.csv"}, assertions=[{"type": "contains", "value": "{{want}}"}])
    outcome = project.run()
    assert (outcome.code, project.server.calls) == (2, [])
    assert "evals/d.csv:3" in outcome.err


def test_thinking_is_kept_apart_and_never_graded(project):
    project.server.answer = lambda call: Say("<think>maybe Bergen</think>Oslo")
    project.suite(assertions=[{"type": "not_contains", "value": "Bergen"}, {"type": "exact_match", "value": "Oslo"}])
    attempt = project.run().cases["a"]["attempts"][0]
    assert (attempt["status"], attempt["thinking"]) == ("passed", "maybe Bergen")


def test_the_schema_assertion_names_the_place_that_does_not_fit(project):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    cases = [{"id": "fits", "q": '{"n": 1}'}, {"id": "wrong", "q": '{"n": "1"}'}, {"id": "prose", "q": "one"}]
    project.suite(prompt={"template": "{{q}}", "output_schema": schema}, cases=cases, assertions=[{"kind": "schema"}])
    outcome = project.run()
    assert outcome.statuses == ["passed", "failed", "failed"]
    assert 'n: "1" is not of type "integer"' in outcome.out


@pytest.mark.parametrize(
    ("output", "assertion", "difference"),
    [
        (
            "Le cafe\u0301 ouvre",
            {"type": "contains", "value": "caf\u00e9"},
            "U+0065 LATIN SMALL LETTER E + U+0301 COMBINING ACUTE ACCENT in place of U+00E9",
        ),
        ("10\u202fkm", {"type": "exact_match", "value": "10 km"}, "U+202F NARROW NO-BREAK SPACE in place of U+0020"),
        ("I can\u2019t", {"type": "contains_any", "value": ["won't", "can't"]}, "U+2019"),
        ("Ma\u200brs", {"type": "contains_all", "value": ["Mars"]}, "U+200B ZERO WIDTH SPACE"),
        ('{"id": "A\u20111"}', field("id", "A-1"), "U+2011 NON-BREAKING HYPHEN"),
    ],
)
def test_the_reason_shows_how_texts_that_look_alike_differ(output, assertion, difference):
    result = evaluate(output, assertion)
    assert not result.passed
    assert difference in result.reason


@pytest.mark.parametrize(
    ("name", "value", "output", "passed"),
    [
        ("not-icontains", "sorry", "SORRY", False),
        ("icontains", "mars", "MARS", True),
        ("not-contains", "sorry", "fine", True),
        ("equals", "Mars", "Mars.", False),
        ("not-equals", "Mars", "Venus", True),
        ("icontains-any", "mars", "MARS", True),
        ("not-contains-all", "a", "a", False),
        ("starts-with", "Mars", "It is Mars", False),
        ("not-regex", "a+", "baa", False),
        ("is-json", "", FENCED, False),
        ("not-is-json", "", "prose", True),
        ("contains-json", "", FENCED, True),
        ("levenshtein", "kitten", "sitting", True),
        ("latency", "", "anything", False),
        ("word-count", "", "one two three four", False),
        ("word-count", "", " one two\n", True),
    ],
)
def test_following_the_hint_for_a_promptfoo_type_gives_the_same_check(name, value, output, passed):
    with pytest.raises(Problem) as refusal:
        evaluate(output, {"type": name, "value": value})
    written = refusal.value.hint.split("`")[1].replace(", ...", "")
    for blank, filling in {"TEXT": value, "PATTERN": value, "EDITS": "3", "LIMIT": "500", "MIN,MAX": "2,3"}.items():
        written = written.replace(blank, filling)
    result = evaluate(Context(output, reply=Reply(output, latency_ms=900)), yaml.safe_load(written))
    assert result.status == "completed"
    assert result.passed is passed


@pytest.mark.parametrize(
    "assertion",
    [
        {"type": "rubric_judge", "template": "faithfulness", "context": "{{response.metadata.docs}}"},
        {"type": "rubric_judge", "rubric": "Answers {{ q | trim }}"},
        {"type": "not_contains", "value": "{{q}}"},
        {"type": "group", "assertions": [{"type": "not_contains", "value": "{{case.q}}"}]},
    ],
)
def test_a_template_in_a_cases_own_assertion_is_refused_where_it_could_pass_unseen(project, assertion):
    project.suite(cases=[{"id": "a", "q": "ok", "assertions": [assertion]}])
    assert "is plain text in a case's own assertion" in project.refusal()


def test_an_assertion_keeps_its_id_when_others_are_added_or_moved(project):
    mars, red, labelled = (
        {"type": "contains", "value": "Mars"},
        {"type": "contains", "value": "red"},
        {"type": "contains", "value": "ok", "label": "polite"},
    )
    project.suite(assertions=[mars, red, labelled])
    before = [result["id"] for result in project.run().assertions]
    project.suite(assertions=[{"type": "is_json"}, labelled | {"value": "please"}, red, mars, mars])
    after = [result["id"] for result in project.run().assertions]
    assert [after[3], after[2], after[1]] == before
    assert len(set(after)) == 5


def test_a_context_takes_the_expected_answer_and_metadata():
    context = Context("Mars", expected="Mars", metadata={"topic": "space"}, prompt_template="{{q}}", prompt_version="2")
    expression = "output == case.expected && metadata.topic == 'space'"
    assert evaluate(context, {"type": "expression", "expression": expression}).passed
