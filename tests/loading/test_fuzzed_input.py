"""Whatever a reader is given, it answers with a result or a diagnostic, and never with a crash."""

import csv
import io
import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.versions import write_draft

import promptjury

reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])

PIECES = [
    *'{}[]",:;\t\n\r \\|&*!#-.@/0\0é',
    "```",
    "```json\n",
    "<<",
    "---",
    "{{q}}",
    "1e999",
    "NaN",
    "null",
    "\\ud800",
]
WORDS = ["q", "id", "score", "reasoning", "messages", "assertions", "documents", "metadata", "type", "file", "ok"]
noise = st.lists(st.sampled_from(PIECES + WORDS), max_size=25).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | noise | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3),
    max_leaves=6,
)


def assert_explained(found):
    assert all(each.message and each.source and each.source.line >= 1 for each in found)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "yaml", "xlsx"])
@reusing_fixtures
@given(noise.map(str.encode) | st.binary() | values.map(lambda value: json.dumps([value]).encode()))
def test_any_dataset(project, suffix, content):
    project.write(f"evals/rows.{suffix}", content)
    project.suite(dataset=f"rows.{suffix}")
    assert_explained(promptjury.validate())


@reusing_fixtures
@given(st.lists(st.tuples(noise, noise), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_a_table_gives_back_the_cells_that_were_written(project, cells, separator):
    rows = [(f"a{q}z".replace("\r", ""), f"a{want}z".replace("\r", "")) for q, want in cells]
    csv.writer(out := io.StringIO(), delimiter=separator).writerows([("q", "want"), *rows])
    project.write("evals/rows.csv", out.getvalue().replace("\0", "").encode())
    project.suite(template="{{q}} {{want}}", dataset="rows.csv")
    cases = promptjury.load_suite("evals/s.eval.yaml").definition.cases
    assert [tuple(case.fields.values()) for case in cases] == [tuple(c.replace("\0", "") for c in row) for row in rows]


SUITE = {
    "prompt": {
        "messages": [{"role": "user", "content": "{{q}}", "inputs": {"q": "case.q"}}],
        "output_schema": {"type": "object"},
        "vars": {"v": 1},
        "tools": [{"name": "t"}],
    },
    "dataset": {"ref": "@acme/words@1.0.0", "where": "false || true", "sample": {"n": 1}},
    "cases": [{"id": "a", "q": "ok", "messages": [{"role": "user", "content": "Hi"}], "metadata": {"k": 1}}],
    "judges": [{"alias": "g", "prompt": {"template": "{{output}}"}}],
    "assertions": [{"kind": "expression", "expression": "judge.g == ''"}, {"type": "rubric_judge", "rubric": "Good."}],
    "sampling": {"samples": 2},
    "policy": {"rules": [{"type": "metadata_pass_rate", "group_by": "k", "minimum": 1}]},
    "classification": {"expected": "id", "predicted": "output"},
}


@settings(reusing_fixtures, max_examples=400)
@given(st.data(), values)
def test_any_value_anywhere_in_a_suite(project, data, value):
    project.write("evals/datasets/words/1.0.0/cases.jsonl", '{"q": "ok"}')
    holder = suite = json.loads(json.dumps(SUITE))
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not isinstance(holder[key], dict | list) or data.draw(st.integers(0, 4)) == 4:
            break
        holder = holder[key]
    holder[key] = value
    project.write("evals/s.eval.yaml", yaml.safe_dump(suite).encode())
    assert_explained(promptjury.validate())


@reusing_fixtures
@given(st.sampled_from(["@", "@acme/", "@acme/extraction@"]), noise.filter(bool))
def test_any_ref(project, start, rest):
    if not (project.root / "evals").exists():
        write_draft(project)
    assert [each.severity for each in promptjury.validate(start + rest)] == ["error"]


@given(noise)
def test_any_text_as_json(text):
    result = promptjury.evaluate(text, {"type": "is_json"})
    assert result.status == "completed"
    if result.passed and "```" not in text:
        json.loads(text)


@reusing_fixtures
@given(noise, values, noise)
def test_a_judge_passes_nothing_but_a_high_score(project, before, score, after):
    project.server.answer = lambda call: before + json.dumps({"reasoning": "So.", "score": score}) + after
    result = promptjury.evaluate("Mars", {"type": "rubric_judge", "rubric": "Good."})
    if result.status == "completed":
        assert type(score) in (int, float) and 0 <= score <= 100 and result.passed == (score >= 80)
