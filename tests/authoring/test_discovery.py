"""Which suites a command finds."""

import pytest
import yaml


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
    assert suites(outcome) == ["linked", "s"]
    assert "other.evals.yaml:1:1: this suite is not run" in outcome.out
