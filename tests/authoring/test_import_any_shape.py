"""`promptjury import --map --where`, and imports that would break a suite."""

import json

import pytest
import yaml
from support.docs import follow
from support.project import shared

SUITE = "evals/s.eval.yaml"
LOGS = [
    {"request": {"messages": [{"content": "ok, where is it?"}]}, "user": "ann@example.com", "rating": 1, "n": 7},
    {"request": {"messages": [{"content": "ok, thanks"}]}, "user": "bob@example.com", "rating": 5, "n": 8},
    {"event": "health check"},
]
QUESTION = "q=request.messages[0].content"
UNHAPPY = "has(row.rating) && rating < 3"


@pytest.fixture(autouse=True)
def logs(project):
    project.suite()
    project.write("logs.jsonl", "".join(json.dumps(row) + "\n" for row in LOGS))


def add(project, *flags, file="logs.jsonl", into=SUITE):
    return project.cli("import", file, "--into", into, "--yes", *flags)


def new_cases(project):
    return yaml.safe_load(project.read(SUITE))["cases"][1:]


def test_chosen_rows_become_cases_with_only_the_mapped_fields(project):
    fields = ["--map", QUESTION, "--map", 'id="log-" + string(n)', "--map", "metadata.rating=rating"]
    outcome = add(project, "--where", UNHAPPY, *fields)
    assert "1 accepted, 0 rejected, 0 already there, 2 left out by --where." in outcome.out
    assert new_cases(project) == [{"q": "ok, where is it?", "id": "log-7", "metadata": {"rating": 1}}]
    assert project.run().statuses == ["passed", "passed"]


def test_a_second_import_adds_nothing(project):
    add(project, "--where", UNHAPPY, "--map", QUESTION)
    assert "0 accepted, 0 rejected, 1 already there" in add(project, "--where", UNHAPPY, "--map", QUESTION).out


def test_a_row_on_which_an_expression_fails_is_rejected_at_its_line(project):
    outcome = add(project, "--map", QUESTION)
    assert "logs.jsonl:3:1: error: `--map q` fails on this row" in outcome.out
    assert "2 accepted, 1 rejected" in outcome.out


def test_where_alone_copies_rows_of_another_dataset_as_they_are(project):
    project.write("other.jsonl", '{"q": "ok one", "topic": "billing"}\n{"q": "ok two", "topic": "shipping"}\n')
    add(project, "--where", 'topic == "billing"', file="other.jsonl")
    assert new_cases(project) == [{"q": "ok one", "topic": "billing"}]


def test_rows_may_stand_deep_inside_a_file(project):
    project.write("export.json", {"data": {"traces": LOGS}, "errors": []})
    add(project, "--select", "data.traces", "--where", UNHAPPY, "--map", QUESTION, file="export.json")
    assert new_cases(project) == [{"q": "ok, where is it?"}]


def test_a_row_may_be_a_list_and_may_be_given_an_assertion(project):
    project.write("pairs.jsonl", '["ok Oslo", "Oslo"]\n["ok Bergen", "Paris"]\n')
    add(project, "--map", "q=row[0]", "--map", "expected=row[1]", "--map", 'assertion="contains"', file="pairs.jsonl")
    assert project.run().statuses == ["passed", "passed", "failed"]


@pytest.mark.parametrize("text", ["no", "null", "1e3", "012", "a: b", "# x", "{{x}}", " é\n", "2027-01-01", "~"])
def test_a_text_is_still_that_text_in_yaml(project, text):
    project.write("one.jsonl", json.dumps({"text": text}))
    add(project, "--map", "q=text", file="one.jsonl")
    assert project.run().run["results"][1]["variables"] == {"q": text}


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--map", "q"], "FIELD=CEL"),
        (["--map", "q=request."], "`--map q` is not valid CEL"),
        (["--map", "a=n", "--map", "a.b=n"], "fills `a` twice"),
        (["--where", "false"], "chooses no row"),
        (["--where", "1"], "true or false"),
        ([], "use --map"),
    ],
)
def test_a_mistake_writes_nothing_and_names_its_remedy(project, flags, complaint):
    outcome = add(project, *flags)
    assert outcome.code == 2
    assert complaint in outcome.out + outcome.err
    assert new_cases(project) == []


def test_rows_that_lack_the_field_that_the_prompt_reads_are_not_written(project):
    project.write("rows.csv", "input,expected,assertion\nWhich planet is red?,Mars,contains\n")
    outcome = add(project, file="rows.csv")
    assert outcome.code == 2
    assert "`q`" in outcome.err
    assert "nothing was written" in outcome.err
    assert new_cases(project) == []


def test_rows_that_would_break_a_suite_are_not_added_to_its_dataset(project):
    dataset = project.write("evals/cases.jsonl", '{"q": "ok"}\n')
    project.suite(dataset="cases.jsonl")
    assert add(project, "--where", UNHAPPY, "--map", "question=user", into=dataset).code == 2
    assert dataset.read_text() == '{"q": "ok"}\n'


def test_a_mistake_that_another_suite_has_already_stops_no_import(project):
    project.write("evals/broken.eval.yaml", "asertions: []")
    assert add(project, "--where", UNHAPPY, "--map", QUESTION, into="evals/new.jsonl").code == 0


def test_the_manuals_examples_run(project):
    assert "1 accepted, 0 rejected, 0 already there, 2 left out" in follow("docs/import.md", project)


def test_a_suite_grows_from_a_public_dataset(project):
    flags = ["--where", 'category == "card_arrival"', "--map", "q=text", "--map", "metadata.intent=category"]
    outcome = add(project, *flags, file=shared("data/banking77/test.csv"))
    assert "40 accepted, 0 rejected, 0 already there, 3,040 left out" in outcome.out
    assert [found for found in project.validate() if found["stops_run"]] == []
