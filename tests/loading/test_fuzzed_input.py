"""Whatever a reader is given, it answers with a result or a diagnostic, and never with a crash."""

import csv
import io
import json

import pytest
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


AGENT = {
    "prompt": [
        {"label": "a", "messages": [{"role": "user", "content": [{"type": "text", "text": "{{q}}"}]}, "{{history}}"]},
        {"label": "b", "template": "Hi", "tools": "{{tools}}", "model": [{"model": "local/m", "parameters": {}}]},
        {"label": "c", "command": ["true"], "tools": [{"name": "t", "parameters": {}, "returns": "{{arguments.a}}"}]},
    ],
    "conversation": {"turns": "case.turns"},
    "dataset": [{"file": "data/*.json", "select": "rows"}],
    "cases": [{"q": "ok", "turns": ["Hi"], "history": [], "tools": [{"name": "t"}], "text": "data/rows.json"}],
    "files": ["text"],
    "transform": "output",
    "assertions": [
        {"use": "data/checks.yaml", "label": "fine", "turn": 1},
        {"type": "group", "assertions": [{"type": "contains", "value": "{{q}}"}]},
    ],
    "known_failures": [{"id": "a", "reason": "Later."}],
    "verdict": {"regression": {"critical": "q == 'ok'"}},
}
ROW = {"id": "a", "q": "ok", "turns": ["Hi"], "history": [], "tools": []}


@pytest.fixture
def datasets(project):
    project.write("evals/datasets/words/1.0.0/cases.jsonl", '{"q": "ok"}')
    project.write("evals/data/rows.json", {"rows": [ROW]})
    project.write("evals/data/checks.yaml", [{"type": "is_json", "label": "fine"}])


@pytest.mark.usefixtures("datasets")
@pytest.mark.parametrize("sound", [SUITE, AGENT], ids=["prompt", "agent"])
def test_the_suites_that_are_fuzzed_start_out_valid(project, sound):
    project.write("evals/s.eval.yaml", sound)
    assert [each for each in promptjury.validate() if each.stops_run] == []


def with_one_value_replaced(sound, data, value):
    holder = whole = json.loads(json.dumps(sound))
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not isinstance(holder[key], dict | list) or not holder[key] or data.draw(st.integers(0, 4)) == 4:
            break
        holder = holder[key]
    holder[key] = value
    return whole


@pytest.mark.usefixtures("datasets")
@pytest.mark.parametrize("sound", [SUITE, AGENT], ids=["prompt", "agent"])
@settings(reusing_fixtures, max_examples=300)
@given(st.data(), values)
def test_any_value_anywhere_in_a_suite(project, sound, data, value):
    project.write("evals/s.eval.yaml", with_one_value_replaced(sound, data, value))
    assert_explained(promptjury.validate())


TEMPLATE = {"lc": 1, "id": ["PromptTemplate"], "kwargs": {"template": "{q}", "template_format": "f-string"}}
PROMPT_FILES = [
    {"system": "Hi", "messages": [{"role": "user", "content": "{{q}}"}, {"role": "assistant", "tool_calls": []}]},
    {
        "lc": 1,
        "id": ["ChatPromptTemplate"],
        "kwargs": {"messages": [{"id": ["HumanMessagePromptTemplate"], "kwargs": {"prompt": TEMPLATE}}]},
    },
    {"_type": "prompt", "template_path": None, "template": "{q}"},
    [["system", "Hi"], ["placeholder", "{history}"]],
]


@settings(reusing_fixtures, max_examples=200)
@given(st.sampled_from(PROMPT_FILES), st.data(), values)
def test_any_value_anywhere_in_a_prompt_file(project, sound, data, value):
    project.write("evals/p.json", with_one_value_replaced(sound, data, value))
    project.suite(prompt={"file": "p.json"})
    assert_explained(promptjury.validate())


@pytest.mark.parametrize("name", ["p.prompty", "p.yaml", "p.jsonl", "p.toml", "p.mustache"])
@settings(reusing_fixtures, max_examples=40)
@given(noise)
def test_any_prompt_file(project, name, text):
    project.write(f"evals/{name}", text.encode())
    project.suite(prompt={"file": name})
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
