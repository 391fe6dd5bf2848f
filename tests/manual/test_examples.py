import shutil

from support.project import REPOSITORY


def copy(project, name):
    ignored = shutil.ignore_patterns(".promptjury", "promptjury-report", "__pycache__")
    shutil.copytree(REPOSITORY / "examples" / name, project.root, dirs_exist_ok=True, ignore=ignored)


def test_the_demo_replays_with_no_key(project):
    copy(project, "support")
    outcome = project.run()
    assert (outcome.code, outcome.run["calls"]["replayed"], outcome.run["summary"]["errored"]) == (0, 30, 0)


def test_one_flag_points_the_demo_at_a_live_model(project, monkeypatch):
    copy(project, "support")
    monkeypatch.setenv("OPENAI_BASE_URL", project.server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    project.server.answer = lambda call: {"team": "billing"}
    assert project.run("--model", "openai/gpt-5.4-mini").run["summary"]["passed"] == 10


def test_faithfulness_is_judged_against_the_passages_that_the_application_retrieved(project, monkeypatch):
    copy(project, "rag")
    monkeypatch.setenv("OPENAI_BASE_URL", project.server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    project.server.answer = lambda call: {"reasoning": "Supported.", "score": 100}
    live = project.run("--record", "replies.jsonl")
    (passage,) = live.cases["reset-link"]["attempts"][0]["metadata"]["passages"]
    (judged,) = [call.last for call in project.server.calls if "reset link valid" in call.last]
    assert live.code == 0 and passage in judged and "Express" not in judged
    shutil.rmtree(project.root / "app")
    assert project.run("--replay", "replies.jsonl").cases["reset-link"]["attempts"][0]["metadata"] == {
        "passages": [passage]
    }


def test_the_newer_version_passes_more_cases_and_still_regresses(project):
    copy(project, "extraction")
    old, new = project.run("@acme/extraction@1.0.0").statuses, project.run().statuses
    assert (old.count("passed"), new.count("passed")) == (5, 7)
    compared = project.run("--baseline", "@acme/extraction@1.0.0")
    assert compared.code == 1
    assert [name for name, case in compared.cases.items() if case["change"] == "regressed"] == ["two-people"]
