"""What a suite is compared with, through the refactorings that pull requests bring."""

import pytest
from support.model_server import Fail
from support.two_prompts import CASES, GATE, changes
from support.versions import write_draft


@pytest.mark.parametrize(
    "prompt",
    [
        {"parameters": {"seed": 1}},
        {"model": "local/other"},
        {"vars": {"extra": "x"}},
        {"tools": [{"name": "t"}]},
        {"output_schema": {"type": "object"}},
    ],
    ids=lambda prompt: next(iter(prompt)),
)
def test_all_that_shapes_the_request_comes_from_the_base(project, prompt):
    before = {"template": "{{q}}{{extra}}", "vars": {"extra": ""}}
    project.suite(prompt=before, verdict=GATE)
    project.commit()
    project.run()
    (old_request,) = project.server.calls
    project.server.answer = lambda call: "ok" if call == old_request else "no"
    project.suite(prompt=before | prompt, verdict=GATE)
    assert changes(project.run("--baseline", "HEAD")) == {"a": "regressed"}


def test_a_provider_entrys_model_is_the_bases(project):
    project.configure({"model": "big"})
    project.suite(prompt={"template": "{{q}}", "model": "local"})
    project.commit()
    project.configure({"model": "small"})
    project.server.answer = lambda call: "ok" if call["model"] == "big" else "no"
    assert changes(project.run("--baseline", "HEAD")) == {"a": "regressed"}


def test_reading_a_revision_leaves_the_work_tree_alone_and_runs_none_of_its_code(project):
    project.write("plugin.py", "open('ran', 'w')")
    project.write("prompt.py", "open('ran', 'w')\nTEXT = '''\nBe brief.\nok {{q}}'''")
    project.configure(plugins=["plugin.py"])
    project.suite(prompt={"file": "../prompt.py", "select": "TEXT"}, cases=[{"id": "a", "q": "?"}])
    project.commit()
    project.configure()
    project.write("prompt.py", "open('ran', 'w')\nTEXT = '''\nBe brief.\nno {{q}}'''")
    before = project.git("status", "--porcelain")
    outcome = project.run("--baseline", "HEAD")
    assert changes(outcome) == {"a": "regressed"}
    assert project.git("status", "--porcelain") == before
    assert outcome.run["comparison"]["changed_at"] == {"file": "prompt.py", "line": 4, "column": 1}


def test_a_base_prompt_that_fits_no_case_is_inconclusive(model):
    model.prompt("new", template="new {{other}}", cases=[{"id": "fresh", "other": "q99"}])
    outcome = model.check()
    assert outcome.code == 3
    assert "reads a `q` that the case lacks" in outcome.run["reason"]


def test_a_new_suite_is_exempt_and_a_removed_one_is_pointed_out(model):
    (model.project.root / "evals/s.eval.yaml").unlink()
    model.project.suite("fresh", template="new q1")
    outcome = model.check()
    assert outcome.code == 0
    assert "the suite is new since main" in outcome.out and "1 suite removed (s)" in outcome.out


def test_renaming_a_suite_does_not_slip_past_the_gate(model):
    model.wrong["new"] = {3}
    model.project.git("mv", "evals/s.eval.yaml", "evals/renamed.eval.yaml")
    outcome = model.check()
    assert outcome.code == 1
    assert outcome.report["notices"] == []


def test_an_unknown_baseline_is_invalid(model):
    assert "was not found" in model.project.refusal("--baseline", "--all")


@pytest.mark.parametrize("baseline", ["HEAD", "@acme/p@1.0.0"])
@pytest.mark.parametrize("stand_alone", [False, True])
def test_a_draft_is_compared_with_the_newest_version(project, baseline, stand_alone):
    graded = {"cases": [{"id": "a"}], "assertions": [{"type": "contains", "value": "ok"}], "verdict": GATE}
    for number, text in (("0.9.0", "no"), ("1.0.0", "ok"), ("draft", "no more")):
        project.commit()
        project.write(f"evals/prompts/p/{number}/files/user.txt", text)
        project.write(f"evals/prompts/p/{number}/model-config.yaml", {"provider": "local", "model": "m"})
        if stand_alone:
            project.suite(prompt={"ref": f"@acme/p@{number}"}, **graded)
        else:
            project.write(f"evals/prompts/p/{number}/eval.yaml", graded)
    assert changes(project.run("--baseline", baseline)) == {"a": "regressed"}


def test_a_rename_that_git_cannot_see_is_followed_by_its_cases(model):
    model.wrong["new"] = {3}
    (model.project.root / "evals/s.eval.yaml").unlink()
    model.project.write("evals/rows.json", CASES)
    model.project.suite("renamed", template="new {{q}}", dataset="rows.json", verdict=GATE)
    outcome = model.check()
    assert changes(outcome) == {"c3": "regressed"}
    assert outcome.report["notices"] == []


@pytest.mark.parametrize(("kept", "check", "code"), [(CASES[6:], "ok", 1), (CASES, "ok", 0), (CASES[6:], "k", 0)])
def test_cases_that_move_to_a_new_suite_are_followed_and_copies_are_not(model, kept, check, code):
    model.wrong["new"] = {3}
    model.prompt("old", cases=kept)
    model.prompt("new", name="part", cases=CASES[:6], assertions=[{"type": "contains", "value": check}])
    assert model.check().code == code


def test_a_project_is_followed_to_its_new_folder(model):
    model.wrong["new"] = {3}
    (model.project.root / "bot").mkdir()
    model.project.git("mv", "evals", "promptjury.yaml", "bot")
    assert changes(model.check("bot", "--out", "promptjury-report")) == {"c3": "regressed"}


def test_a_versioned_prompt_is_followed_through_a_rename(project):
    write_draft(project)
    project.commit()
    project.git("mv", "evals/prompts/extraction", "evals/prompts/support")
    project.write("evals/prompts/support/draft/files/userPrompt.txt", "Say {{text | upper}}")
    outcome = project.run("--baseline", "HEAD")
    assert changes(outcome) == {"a": "regressed"}
    assert outcome.report["notices"] == []


def test_a_provider_is_followed_through_a_rename(model):
    model.wrong["new"] = {3}
    model.project.write("promptjury.yaml", model.project.read("promptjury.yaml").replace("local", "ours"))
    assert changes(model.check()) == {"c3": "regressed"}


def test_an_added_model_is_new_and_not_worse(project):
    project.suite(verdict=GATE)
    project.commit()
    project.suite(prompt={"template": "{{q}}", "model": ["local/m", "local/weak"]}, verdict=GATE)
    project.server.answer = lambda call: "no" if call["model"] == "weak" else "ok"
    outcome = project.run("--baseline", "HEAD")
    assert outcome.code == 0
    assert "the model is new to the suite" in outcome.out


@pytest.mark.parametrize(("old", "code"), [("local/retired", 3), ("openai/gpt-5.4-mini", 2)])
def test_leaving_a_model_that_cannot_be_called_can_be_accepted(project, old, code):
    cases = [{"q": f"ok {n}"} for n in range(30)]
    project.suite(prompt={"template": "{{q}}", "model": old}, cases=cases)
    project.commit()
    project.suite(cases=cases)
    project.server.answer = lambda call: "ok" if call["model"] == "m" else Fail(404, code="model_not_found")
    outcome = project.run("--baseline", "HEAD")
    assert outcome.code == code
    assert "--regression report" in outcome.out + outcome.err
    assert project.run("--baseline", "HEAD", "--regression", "report").code == 0
