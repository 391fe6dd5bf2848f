"""Starting a project, finding its suites, and the schemas that editors read."""

import json
import re

import jsonschema
import pytest
import yaml
from support.project import REPOSITORY


@pytest.fixture
def empty(project, monkeypatch):
    (project.root / "promptjury.yaml").unlink()
    monkeypatch.setenv("OPENAI_BASE_URL", project.server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    project.server.answer = lambda call: (
        "billing" if "charged" in call.last else "shipping" if "parcel" in call.last else "account"
    )
    return project


def test_init_writes_a_gate_that_can_pass_and_fail(empty):
    assert empty.cli("init").code == empty.run().code == 0
    empty.server.answer = lambda call: "billing"
    assert empty.run("--cache", "off").code == 1


def test_init_overwrites_nothing(empty):
    empty.write("evals/triage.eval.yaml", "mine")
    assert "kept  evals/triage.eval.yaml" in empty.cli("init").out
    assert empty.read("evals/triage.eval.yaml") == "mine"


def test_init_in_a_folder_points_the_workflow_there_with_the_models_key(empty):
    empty.commit()
    empty.cli("init", "services/bot", "--model", "anthropic/claude-haiku-5-5")
    steps = yaml.safe_load(empty.read(".github/workflows/promptjury.yml"))["jobs"]["prompts"]["steps"]
    assert steps[2]["with"] == {"working-directory": "services/bot"} and list(steps[2]["env"]) == ["ANTHROPIC_API_KEY"]
    assert steps[1]["with"]["path"] == "services/bot/.promptjury"


def test_scaffolds_point_editors_at_schemas_that_accept_them(empty):
    empty.cli("init")
    for file in (empty.root / "promptjury.yaml", empty.root / "evals/triage.eval.yaml"):
        schema = file.parent / re.search(r"\$schema=(\S+)", text := file.read_text())[1]
        jsonschema.validate(yaml.safe_load(text), json.loads(schema.read_text()))


@pytest.mark.parametrize(("name", "pattern"), [("suite", "*eval.yaml"), ("config", "promptjury.yaml")])
def test_the_schemas_accept_the_examples_and_refuse_a_typo(project, name, pattern):
    validator = jsonschema.Draft202012Validator(json.loads(project.cli("schema", name).out))
    examples = [yaml.safe_load(file.read_text()) for file in (REPOSITORY / "examples").rglob(pattern)]
    assert len(examples) >= 3
    for example in examples:
        validator.validate(example)
        assert not validator.is_valid(example | {"typo": 1})


def suites(outcome):
    return [run["suite"] for run in outcome.report["runs"]]


def test_suites_are_found_in_any_format_and_folder(project):
    suite = yaml.safe_load(project.suite("a", project="one").read_text())
    project.write("evals/deep/b.eval.yml", suite | {"project": "two"})
    project.write("evals/deep/c.eval.json", suite)
    assert suites(project.run()) == ["a", "b", "c"]
    assert suites(project.run("evals/deep")) == suites(project.run("evals/deep/*")) == ["b", "c"]
    assert suites(project.run("--project", "one")) == ["a", "c"]


def test_the_root_is_found_from_a_folder_below_it(project, monkeypatch):
    monkeypatch.chdir(project.suite().parent)
    assert suites(project.run()) == ["s"]


@pytest.mark.parametrize("choice", ["evals/x*.yaml", "--case b", "--where q=='no'", "--project none"])
def test_choosing_nothing_is_no_pass(project, choice):
    project.suite()
    assert project.refusal(*choice.split())


def test_two_suites_cannot_share_a_name(project):
    project.write("evals/deep/s.eval.yaml", project.suite().read_bytes())
    assert "is also called `s`" in project.refusal()


@pytest.mark.parametrize("path", ["../.git/config", "link.txt"])
def test_no_path_leads_into_git_or_out_by_a_link(project, tmp_path, path):
    project.suite(prompt={"file": path})
    project.commit()
    (secret := tmp_path / "secret.txt").write_text("canary")
    (project.root / "evals/link.txt").symlink_to(secret)
    assert "outside the repository's own files" in project.refusal()


def test_a_linked_folder_is_followed_and_a_misnamed_suite_is_pointed_out(project):
    for path in ("common/linked.eval.yaml", "evals/other.evals.yaml"):
        project.write(path, project.suite().read_bytes())
    (project.root / "evals/common").symlink_to("../common")
    (project.root / "evals/loop").symlink_to(".")
    outcome = project.run()
    assert suites(outcome) == ["linked", "s"] and "other.evals.yaml:1:1: this suite is not run" in outcome.out
