import json
import re

import pytest
from support.project import shared
from support.versions import DRAFT, FOLDER, echo_eval, shape, write_dataset, write_draft, write_prompt


def states(project):
    return {each["ref"]: each["state"] for each in json.loads(project.cli("version", "list", "--format", "json").out)}


def publish(project, number="1.0.0"):
    return project.cli("version", "publish", DRAFT, number)


def test_the_specifications_full_example_runs_unchanged(project):
    definition = re.search(r"(?s)```yaml\n(.*?)```", shared("spec/evals.md").read_text(encoding="utf-8"))[1]
    cases = [{"id": text, "text": text, "allowed_types": ["city", "name"]} for text in ("good", "poor")]
    write_dataset(project, "extraction-cases@2.0.0", cases)
    files = {"systemPrompt": "Types: {{taxonomy}}", "userPrompt": "{{text}}"}
    settings = {"parameters": {"seed": 1}, "schema": shape(answer="string"), "definition": definition}
    write_prompt(project, "extraction@draft", files, **settings)
    settings = {"model": "grader", "parameters": {"seed": 2}, "schema": shape(score="number")}
    write_prompt(project, "answer-grader@1.0.0", {"userPrompt": "Grade {{answer}}"}, **settings)
    project.server.answer = lambda call: (
        {"score": 1 if "good" in call.last else 0.2} if call["model"] == "grader" else {"answer": call.last}
    )
    outcome = project.run(DRAFT)
    assert outcome.code == 1
    assert outcome.statuses == ["passed", "failed"]
    assert outcome.run["suite"] == DRAFT
    assert project.server.calls_to("m")[0]["messages"][0] == {"role": "system", "content": 'Types: ["city", "name"]'}
    assert {(call["model"], call["seed"]) for call in project.server.calls} == {("m", 1), ("grader", 2)}


def test_a_new_prompt_goes_from_nothing_to_a_published_run(project):
    assert project.cli("version", "draft", "@acme/words", "--dataset").code == 0
    write_dataset(project, "words@draft", [{"input": "ok", "expected": "ok\n"}])
    project.cli("version", "publish", "@acme/words", "1.0.0")
    project.cli("version", "draft", "@acme/extraction")
    project.cli(
        "version", "set-model-config", DRAFT, "--provider", "local", "--model", "m", "--parameters", '{"seed": 3}'
    )
    project.write("eval.yaml", project.cli("eval", "get", DRAFT).out.replace("ref: null", 'ref: "@acme/words@1.0.0"'))
    assert project.cli("eval", "push", DRAFT, "--file", "eval.yaml").code == publish(project).code == 0
    assert project.run().run["suite"] == "@acme/extraction@1.0.0"
    assert [call["seed"] for call in project.server.calls] == [3]
    assert states(project) == {"@acme/extraction@1.0.0": "published", "@acme/words@1.0.0": "published"}


@pytest.mark.parametrize(
    "path",
    [
        "prompts/extraction/1.0.0/files/userPrompt.txt",
        "prompts/extraction/1.0.0/eval.yaml",
        "datasets/words/1.0.0/cases.jsonl",
    ],
)
def test_an_edit_after_publishing_is_an_error(project, path):
    write_draft(project)
    publish(project)
    project.write(f"evals/{path}", project.read(f"evals/{path}") + "\n")
    assert "was edited after it was published" in project.refusal()
    assert "edited" in states(project).values()


def test_deleting_a_published_eval_does_not_quietly_stop_it(project):
    write_draft(project)
    publish(project)
    project.suite()
    (project.root / "evals/prompts/extraction/1.0.0/eval.yaml").unlink()
    assert "was edited" in project.refusal()


def test_windows_line_ends_are_no_edit(project):
    write_draft(project)
    publish(project)
    for file in (project.root / "evals").rglob("*.*"):
        if file.is_file():
            file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert project.run().code == 0


def test_publishing_refuses_a_draft_inside(project):
    write_draft(project, dataset="@acme/words@draft")
    project.cli("version", "draft", "@acme/words")
    outcome = publish(project)
    assert outcome.code == 2
    assert "cannot depend on the draft" in outcome.err
    assert states(project)[DRAFT] == "draft"


@pytest.mark.parametrize(
    ("number", "said"), [("v2.0.0", "without the v"), ("2.0", "exact"), ("1.0.0", "exists already")]
)
def test_publishing_needs_a_new_exact_number(project, number, said):
    write_draft(project)
    publish(project)
    project.cli("version", "draft", "@acme/extraction")
    outcome = publish(project, number)
    assert outcome.code == 2
    assert said in outcome.err


def test_a_bare_run_takes_the_draft_and_else_the_newest(project):
    write_draft(project)
    for number in ("1.9.0", "1.10.0", "1.10.0-rc.1"):
        publish(project, number)
        project.cli("version", "draft", "@acme/extraction")
    assert project.run().run["suite"] == DRAFT
    publish(project, "0.1.0")
    assert project.run().run["suite"] == "@acme/extraction@1.10.0"


@pytest.mark.parametrize(
    ("ref", "said"),
    [
        ("@other/extraction@draft", "This project's is `acme`"),
        ("@acme/extracton@draft", "Did you mean `extraction`?"),
        ("@acme/extraction@9.0.0", "Its versions are draft"),
        ("@acme/../x@draft", "is not a ref"),
    ],
)
def test_a_wrong_ref_says_what_there_is(project, ref, said):
    write_draft(project)
    assert said in project.refusal(ref)


def test_a_datasets_schema_checks_its_cases(project):
    write_prompt(project, "extraction@draft", {"userPrompt": "{{text}}"}, definition=echo_eval())
    write_dataset(project, "words@1.0.0", [{"text": "ok"}, {"text": 7}], shape(text="string"))
    assert "cases.jsonl:2" in project.refusal()


@pytest.mark.parametrize("key", ["model", "parameters"])
def test_a_versions_eval_sets_no_model(project, key):
    write_draft(project, prompt={key: {"model": "local/other", "parameters": {"seed": 1}}[key]})
    assert "model-config.yaml" in project.refusal()


def test_a_suite_may_name_a_version_as_its_prompt(project):
    write_prompt(project, "extraction@1.0.0", {"userPrompt": "Say {{q}}", "systemPrompt": "Be brief."}, model="own")
    project.suite(prompt={"ref": "@acme/extraction@1.0.0"})
    assert project.run().code == 0
    assert [(call["model"], call.text) for call in project.server.calls] == [("own", "Be brief.\nSay ok")]


def test_get_gives_a_skeleton_of_the_versions_files_and_variables(project):
    write_prompt(
        project, "extraction@draft", {"systemPrompt": "{{taxonomy}}", "userPrompt": "{{text}}"}, schema=shape()
    )
    project.cli("eval", "get", DRAFT, "--file", "eval.yaml")
    for expected in (
        "file: systemPrompt",
        "role: system",
        "taxonomy: case.taxonomy",
        "text: case.text",
        "kind: schema",
    ):
        assert expected in project.read("eval.yaml")
    assert [each["severity"] for each in project.validate(DRAFT, "--file", "eval.yaml")] == ["note"]
    assert not (project.root / FOLDER / "eval.yaml").exists()


def test_push_changes_nothing_on_an_error(project):
    write_draft(project)
    before = project.read(f"{FOLDER}/eval.yaml")
    project.write("eval.yaml", echo_eval("@acme/words@3.0.0"))
    outcome = project.cli("eval", "push", DRAFT, "--file", "eval.yaml")
    assert outcome.code == 2
    assert outcome.err.startswith("eval.yaml:2:3")
    assert project.read(f"{FOLDER}/eval.yaml") == before


def test_push_saves_despite_a_note_and_the_run_waits_for_it(project):
    write_draft(project)
    project.write("eval.yaml", echo_eval(assertions=[{"kind": "expression", "expression": "output == case.txet"}]))
    pushed = project.cli("eval", "push", DRAFT, "--file", "eval.yaml")
    assert pushed.code == 0
    assert "note" in pushed.out
    assert "Did you mean `text`?" in project.refusal()


def test_a_dump_is_a_working_copy_to_push_from(project):
    write_draft(project)
    project.cli("version", "dump", DRAFT, "--to", "working")
    assert project.read("working/files/userPrompt.txt") == "Say {{text}}"
    project.write("working/eval.yaml", edited := "# mine\n" + project.read("working/eval.yaml"))
    assert project.cli("version", "dump", DRAFT, "--to", "working").code == 2
    project.cli("eval", "push", DRAFT, "--file", "working/eval.yaml")
    assert project.cli("eval", "get", DRAFT).out == edited


def test_delete_removes_a_drafts_eval(project):
    write_draft(project)
    assert project.cli("eval", "delete", DRAFT).code == 0
    assert "has no eval" in project.refusal(DRAFT)


@pytest.mark.parametrize(
    "command",
    [
        "eval delete {}",
        "eval push {} --file promptjury.yaml",
        "version set-model-config {} --provider openai --model m",
    ],
)
def test_no_command_changes_a_published_version(project, command):
    write_draft(project)
    publish(project)
    outcome = project.cli(*command.format("@acme/extraction@1.0.0").split())
    assert outcome.code == 2
    assert "is frozen" in outcome.err


def test_publishing_freezes_what_the_eval_pins(project):
    write_dataset(project, "words@1.0.0", [{"text": "ok"}])
    write_prompt(project, "extraction@draft", {"userPrompt": "{{text}}"}, definition=echo_eval())
    assert states(project)["@acme/words@1.0.0"] == "unlocked"
    publish(project)
    assert set(states(project).values()) == {"published"}


def test_a_newer_version_with_no_eval_is_pointed_out(project):
    write_draft(project)
    publish(project)
    write_prompt(project, "extraction@draft", {"userPrompt": "Untested"})
    assert f"{DRAFT} has no eval, so @acme/extraction@1.0.0 is tested" in project.run().out


def test_get_keeps_edits_that_were_not_pushed(project):
    write_draft(project)
    project.write("eval.yaml", "# mine")
    project.cli("eval", "get", DRAFT, "--file", "eval.yaml")
    assert project.read("eval.yaml.bak") == "# mine"
