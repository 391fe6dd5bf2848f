"""Datasets in the shapes that users already have: several files, nested lists, no header, and paths of texts."""

import json

import pytest
from support.project import shared


def test_several_datasets_are_read_in_order_and_before_the_inline_cases(project, outputs):
    project.write("evals/a.csv", "q,tier\none,gold\nskipped,free")
    project.write("evals/b.jsonl", '{"q": "two"}')
    project.suite(dataset=[{"file": "a.csv", "where": "tier == 'gold'"}, "b.jsonl"], cases=[{"q": "three"}])
    assert outputs() == ["one", "two", "three"]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("cases/*.yaml", ["a", "b"]),
        ("cases/**/*.yaml", ["a", "b", "c"]),
        ("*/deep/*.y?ml", ["c"]),
        ("**/*.yaml", ["a", "b", "c"]),
        ("../evals/cases/[b].yaml", ["b"]),
    ],
)
def test_a_glob_takes_its_files_by_name_and_leaves_out_suites_and_hidden_files(project, outputs, pattern, found):
    for path in ("b", "a", "deep/c", ".hidden"):
        project.write(f"evals/cases/{path}.yaml", [{"q": path[-1]}])
    project.suite(dataset=pattern)
    assert outputs() == found


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("rows.json", {"task": {"examples": [{"q": "a"}, {"q": "b"}]}}, {"select": "task.examples"}),
        ("rows.yaml", {"name": "Mine", "cases": [{"q": "a"}, {"q": "b"}], "evaluators": []}, {}),
        ("rows.json", '{"q": "a"}\n{"q": "b"}\n', {}),
        ("rows.tsv", "a\t1, 2\nb\t3, 4\n", {"columns": ["q", "n"]}),
        ("rows.csv", "1;a\n2;b\n", {"columns": ["", "q"]}),
        ("rows.csv", "N,Q\n1,a\n2,b\n", {"columns": ["q", "n"]}),
        ("rows.json", [["a", 1], ["b", 2]], {"columns": ["q", "n"]}),
        ("rows.yaml", ["a", "b"], {"columns": "q"}),
    ],
)
def test_rows_are_found_wherever_the_file_keeps_them(project, outputs, name, content, keys):
    project.write(f"evals/{name}", content)
    project.suite(dataset={"file": name, **keys})
    assert outputs() == ["a", "b"]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_file_that_holds_one_case_needs_no_list(project, outputs, indent):
    project.write("evals/rows.json", json.dumps({"q": "a", "calls": [{"name": "f"}]}, indent=indent))
    project.suite(dataset="rows.json")
    assert outputs() == ["a"]


def test_a_published_table_with_no_header_keeps_every_row(project):
    project.write("evals/sts.csv", shared("data/measures/stsb-en-test.csv").read_bytes())
    project.suite(dataset={"file": "sts.csv", "columns": ["q", "other", "score"]})
    assert "1,379" in project.run("--dry-run").out
    outcome = project.run("--limit", 1)
    assert outcome.run["results"][0]["attempts"][0]["output"] == "A girl is styling her hair."


@pytest.mark.parametrize(
    "text",
    ["The café refused my card.", "Müller—ok", "20°C ± 2", "¿Dónde está el señor?", "Price: £5", "It’s “fine”"],
)
@pytest.mark.parametrize("table", ["q\r\n{}\r\n", "q,want\r\n{},card\r\n", "q;intent\n{};declined_card_payment"])
def test_one_row_is_enough_to_read_windows_1252(project, outputs, text, table):
    project.write("evals/rows.csv", table.format(text).encode("cp1252"))
    project.suite(dataset="rows.csv")
    assert outputs() == [text]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Dziękuję bardzo", "cp1250"), ("Teşekkür ederim, kartım çalışmıyor", "cp1254"), ("こんにちは", "cp932")],
)
def test_another_encoding_is_refused_and_not_misread(project, text, encoding):
    project.write("evals/rows.csv", f"q\n{text}\n".encode(encoding))
    project.suite(dataset="rows.csv")
    assert "Save it as UTF-8" in project.refusal()


def test_a_utf_8_project_does_not_load_the_encoding_detector(project):
    project.suite(cases=[{"q": "ok, café"}])
    outcome = project.process("validate", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "promptjury.common.text" in outcome.err
    assert "chardet" not in outcome.err


@pytest.mark.parametrize("written", ["src/a.ts", "file://src/a.ts", {"file": "src/a.ts"}, "data/src/a.ts"])
def test_a_field_under_files_holds_the_files_text(project, outputs, written):
    project.write("evals/data/src/a.ts", "let a = {{b}};\n")
    project.write("evals/data/rows.jsonl", json.dumps({"q": written}))
    project.suite(dataset="data/rows.jsonl", files=["q"])
    assert outputs() == ["let a = {{b}};\n"]


def test_a_field_under_files_may_list_paths_and_be_trimmed(project, outputs):
    project.write("evals/a.txt", b" one\n")
    project.write("evals/b.txt", b"two\n")
    project.suite(template="{{q | join('+')}}", cases=[{"q": ["a.txt", "b.txt"]}], files={"field": "q", "trim": True})
    assert outputs() == ["one+two"]


@pytest.mark.parametrize("path", ["../../outside.txt", "../.git/config"])
def test_a_row_cannot_read_a_file_outside_the_repositorys_own(project, path):
    project.commit()
    (project.root.parent / "outside.txt").write_text("ok")
    project.suite(cases=[{"q": path}], files=["q"])
    assert "outside" in project.refusal()


def test_a_row_of_a_dataset_cannot_run_code(project):
    row = {"q": "ok", "assertions": [{"type": "command", "command": ["touch", "ran"]}]}
    project.write("evals/rows.jsonl", json.dumps(row))
    project.suite(dataset="rows.jsonl")
    assert "runs code" in project.refusal()
    assert not (project.root / "ran").exists()
