import pytest
from support.versions import write_dataset

ROWS = 'input,expected,assertion,notes\n"It is Mars","Mars","contains","smoke test"\n"no: {{x}}","no","exact_match",\n'
HEAD = '# Kept.\nprompt: {template: "{{input}}"}\n'
OWN = "{input: a, expected: a, assertion: contains}"


def add(project, target="evals/s.eval.yaml", rows=ROWS, name="rows.csv", **options):
    project.write(name, rows)
    return project.cli("import", name, "--into", target, *([] if options else ["--yes"]), **options)


@pytest.mark.parametrize(
    ("cases", "before"),
    [
        ("", 0),
        ("cases:\n", 0),
        ("cases: []  # Kept.\n", 0),
        (f"cases: [{OWN}]\n", 1),
        (f"cases:\n  - {OWN}  # Kept.\n\n# Kept.\nproject: p\n", 1),
    ],
)
def test_rows_join_a_suite_once_and_its_comments_stay(project, cases, before):
    suite = project.write("evals/s.eval.yaml", HEAD + cases)
    assert "2 accepted, 0 rejected" in add(project).out
    assert (text := suite.read_text()).count("# Kept.") == (HEAD + cases).count("# Kept.")
    assert "0 accepted, 0 rejected, 2 already there" in add(project).out
    assert suite.read_text() == text
    assert project.run().statuses == ["passed"] * before + ["passed", "failed"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "yaml"])
def test_rows_start_and_then_extend_a_dataset_file(project, suffix):
    project.suite(template="{{input}}", dataset=f"rows.{suffix}", assertions=None)
    add(project, f"evals/rows.{suffix}")
    more = [
        {"input": ' é, "x"\n', "expected": "^ é", "assertion": "regex"},
        {"input": "It is Mars", "expected": "Mars", "assertion": "contains"},
    ]
    assert "1 accepted, 0 rejected, 1 already there" in add(project, f"evals/rows.{suffix}", more, "more.json").out
    assert project.run().statuses == ["passed", "failed", "passed"]


def test_each_rejected_row_is_shown_and_nothing_is_written_without_consent(project):
    suite = project.write("evals/s.eval.yaml", HEAD)
    outcome = add(project, rows=ROWS + "a,(,regex,\na,b,similar,\n,b,contains,\na,,contains,\n", typed="n\n")
    assert "2 accepted, 4 rejected" in outcome.out
    assert all(f"rows.csv:{line}:" in outcome.out for line in range(4, 8))
    assert outcome.code
    assert suite.read_text() == HEAD
    assert add(project, typed="y\n").code == 0
    assert "It is Mars" in suite.read_text()


def test_a_draft_takes_rows_and_a_published_dataset_does_not(project):
    write_dataset(project, "words@draft", [])
    assert add(project, "@acme/words@draft").code == 0
    project.cli("version", "publish", "@acme/words", "1.0.0")
    for target in ("@acme/words@1.0.0", "evals/datasets/words/1.0.0/cases.jsonl"):
        assert "is frozen" in add(project, target).err
