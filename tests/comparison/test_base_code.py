"""An application is compared with the base's own code."""

import json
import re
import shutil

import pytest
from support.two_prompts import changes

BROKEN = {"c1": "regressed"}
PYPROJECT = """
[project]
name = "shop"
version = "1"

[tool.setuptools]
packages = ["shop"]
package-dir = {{{folders}}}
"""


@pytest.mark.parametrize("kind", ["python", "command", "persistent", "http"])
def test_a_change_to_code_alone_is_caught(shop, kind):
    shop.entry(kind)
    shop.break_one_case()
    outcome = shop.check()
    assert outcome.code == 1
    assert changes(outcome) == BROKEN


def test_the_report_shows_the_changed_code(shop):
    shop.break_one_case()
    comparison = shop.check().run["comparison"]
    assert "+++ b/shop/logic.py" in comparison["prompt_diff"]
    assert comparison["changed_at"] == {"file": "shop/logic.py", "line": 2, "column": 1}


def test_a_target_that_is_its_own_baseline_runs_the_bases_code(shop):
    shop.entry("python", baseline="app")
    shop.break_one_case()
    assert changes(shop.check()) == BROKEN


def test_unchanged_code_is_run_once(shop):
    shop.logic()
    shop.project.commit()
    shop.suite(description="A shop")
    outcome = shop.check()
    assert outcome.code == 0
    assert outcome.run["calls"]["live"] == 3


def test_an_application_that_reads_the_readme_is_compared(shop):
    shop.entry("command", command=["cat", "README.md"])
    shop.project.write("README.md", "ok")
    shop.project.commit()
    shop.project.write("README.md", "no")
    assert shop.check().run["comparison"]["regressed"] == 3


def test_sources_leave_other_changes_out(shop):
    shop.entry("python", sources=["main.py", "shop"])
    shop.logic()
    shop.project.commit()
    shop.project.write("website/index.js", "")
    assert shop.check().run["calls"]["live"] == 3
    shop.logic(wrong=[1])
    assert changes(shop.check()) == BROKEN


def test_the_base_runs_the_function_that_its_own_entry_names(shop):
    shop.break_one_case()
    shop.project.git("mv", "main.py", "entry.py")
    shop.entry("python", function="entry:answer")
    assert changes(shop.check()) == BROKEN


def test_a_cached_application_follows_its_code(shop):
    shop.entry("python", cache=True)
    shop.logic()
    shop.project.commit()
    shop.project.run()
    assert shop.project.run().run["calls"]["cached"] == 3
    shop.logic(wrong=[1])
    assert changes(shop.check()) == BROKEN


@pytest.mark.parametrize(
    ("package", "folders", "settings"),
    [
        pytest.param("src/shop", '"" = "src"', None, id="a src layout, by a path"),
        pytest.param("shop", "", None, id="a flat layout, by an import hook"),
        pytest.param("src/shop", '"" = "src"', {"editable_mode": "strict"}, id="a tree of links"),
    ],
)
def test_the_base_does_not_import_an_editable_install(shop, make_venv, install_editable, package, folders, settings):
    project = shop.project
    shop.package = package
    project.write("pyproject.toml", PYPROJECT.format(folders=folders))
    project.write("service/main.py", project.read("main.py"))
    shop.logic()
    install_editable(project.root, make_venv(project.root / ".venv"), settings)
    for kind in ("python", "persistent"):
        shop.entry(kind, python=".venv/bin/python", cwd="service")
        shop.logic()
        project.commit()
        shop.logic(wrong=[1])
        assert changes(shop.check()) == BROKEN


@pytest.mark.parametrize("kind", ["python", "persistent"])
def test_the_base_does_not_import_an_installed_copy_of_the_work_tree(shop, make_venv, kind):
    root = shop.project.root
    site = make_venv(root / ".venv")
    shop.package = "src/shop"
    shop.entry(kind, python=".venv/bin/python")
    shop.break_one_case()
    shutil.copytree(root / "src/shop", site / "shop")
    (site / "shop-1.dist-info").mkdir()
    (site / "shop-1.dist-info/direct_url.json").write_text(json.dumps({"url": root.as_uri(), "dir_info": {}}))
    assert changes(shop.check()) == BROKEN


def test_the_base_does_not_import_the_work_tree_through_promptjurys_own_path(shop, monkeypatch):
    shop.package = "src/shop"
    shop.break_one_case()
    monkeypatch.syspath_prepend(shop.project.root / "src")
    assert changes(shop.check()) == BROKEN


def test_the_base_does_not_follow_an_absolute_path_into_the_work_tree(shop):
    shop.entry("persistent", command=["python", str(shop.project.root / "main.py")])
    shop.break_one_case()
    assert changes(shop.check()) == BROKEN


def test_the_applications_interpreter_need_not_have_promptjury(shop, make_venv):
    site = make_venv(shop.project.root / ".venv")
    (site / "only_here.py").write_text("")
    shop.entry("python", python=".venv/bin/python")
    shop.break_one_case("import only_here, importlib.util\nassert not importlib.util.find_spec('msgspec')")
    assert changes(shop.check()) == BROKEN


def test_each_side_runs_in_its_own_cwd(shop):
    shop.package = "service/shop"
    shop.project.write("service/main.py", shop.project.read("main.py"))
    shop.entry("python", cwd="service")
    shop.break_one_case("open('shop/logic.py')")
    assert changes(shop.check()) == BROKEN


def test_setup_runs_once_for_each_side(shop, tmp_path):
    setup = ["sh", "-c", f"pwd >> {tmp_path}/setups; touch ignored-index"]
    entry = {"type": "python", "function": "main:answer", "setup": setup}
    shop.project.configure(providers={"app": entry, "twin": entry})
    shop.suite("second")
    shop.suite("third", target="twin")
    shop.break_one_case("open('ignored-index')")
    assert [run["comparison"]["regressed"] for run in shop.check().report["runs"]] == [1, 1, 1]
    folders = (tmp_path / "setups").read_text().split()
    assert len(folders) == len(set(folders)) == 2


@pytest.mark.parametrize("kind", ["python", "command", "http"])
def test_a_base_that_cannot_start_is_inconclusive_until_its_files_are_linked(shop, kind):
    shop.project.write("ignored.env", "")
    shop.entry(kind)
    shop.break_one_case("open('ignored.env')")
    outcome = shop.check()
    assert outcome.code == 3
    assert "ignored.env" in outcome.run["reason"]
    assert "`link`" in outcome.run["reason"]
    shop.entry(kind, link=["ignored.env"])
    assert changes(shop.check()) == BROKEN


def test_a_base_that_cannot_start_is_inconclusive_though_every_case_passes(shop):
    shop.logic(preamble="import absent")
    shop.project.commit()
    shop.logic()
    assert shop.check().code == 3


def test_a_built_program_is_never_borrowed_from_the_work_tree(shop):
    shop.project.write("ignored-build", "#!/bin/sh\necho no").chmod(0o755)
    shop.entry("command", command=["./ignored-build"])
    shop.break_one_case()
    outcome = shop.check()
    assert outcome.code == 3
    assert "`./ignored-build`, which is not found" in outcome.run["reason"]


def test_a_workspace_package_in_linked_node_modules_is_the_bases_own(shop):
    project = shop.project
    project.write("packages/core/answer.txt", "ok")
    project.write("node_modules/library/empty.txt", "")
    (project.root / "node_modules/@shop").mkdir()
    (project.root / "node_modules/@shop/core").symlink_to("../../packages/core")
    command = ["cat", "node_modules/library/empty.txt", "node_modules/@shop/core/answer.txt"]
    shop.entry("command", command=command, link=["node_modules"])
    project.commit()
    project.write("packages/core/answer.txt", "no")
    assert shop.check().run["comparison"]["regressed"] == 3


def test_baseline_none_turns_the_comparison_off_and_says_so(shop):
    shop.break_one_case()
    shop.entry("python", baseline="none")
    outcome = shop.check()
    assert outcome.code == 0
    assert "not compared" in outcome.out.splitlines()[0]
    assert outcome.run["comparison"]["loosened"] == ["the application app is no longer compared"]


def test_a_named_baseline_takes_the_place_of_the_bases_code(shop):
    old = {"type": "command", "command": ["echo", "ok"]}
    new = {"type": "command", "command": ["echo", "no"], "baseline": "old"}
    shop.project.configure(providers={"app": new, "old": old})
    shop.project.commit()
    assert shop.check().run["comparison"]["regressed"] == 3


@pytest.mark.parametrize("baseline", [{}, {"baseline": "app"}])
@pytest.mark.parametrize(("verdict", "code"), [({"regression": "fail"}, 3), ({"passing_threshold": 1}, 0)])
def test_a_server_that_is_not_started_cannot_be_compared(shop, baseline, verdict, code):
    body = {"model": "m", "messages": [{"role": "user", "content": "ok"}]}
    shop.project.configure(providers={"app": {"type": "http", "url": shop.project.server.url, "body": body} | baseline})
    shop.suite(verdict=verdict)
    shop.break_one_case()
    outcome = shop.check()
    assert outcome.code == code
    assert "Give its entry `start`" in outcome.out
    assert "compared" in outcome.out.splitlines()[-1]


def test_a_recording_does_not_answer_for_other_code(shop):
    project = shop.project
    shop.suite(verdict={"passing_threshold": 1})
    shop.logic()
    project.run("--record", "replies.jsonl")
    project.write("README.md", "A shop.")
    project.write("evals/notes.csv", "a,b")
    (project.root / ".gitignore").write_text("__pycache__")
    project.commit()
    replayed = project.run("--replay", "replies.jsonl")
    assert replayed.code == 0
    assert replayed.run["calls"]["replayed"] == 3

    project.write("shop/logic.py", "def reply(n): raise ValueError")
    stale = project.run("--replay", "replies.jsonl")
    assert stale.code == 3
    assert "made from other code" in stale.out


def test_a_recorded_comparison_of_code_replays_to_the_same_verdict(shop):
    shop.break_one_case()
    shop.check("--record", "replies.jsonl")
    replayed = shop.check("--replay", "replies.jsonl")
    assert replayed.run["calls"]["live"] == 0
    assert changes(replayed) == BROKEN


def test_the_bases_own_recording_answers_for_its_code(shop):
    shop.logic()
    shop.project.run("--record", "replies.jsonl")
    shop.project.commit()
    shop.logic(wrong=[1])
    shop.project.run("--record", "replies.jsonl")
    assert changes(shop.check("--replay", "replies.jsonl")) == {"c1": "unconfirmed"}


def test_a_new_body_for_a_server_that_is_not_started_is_compared(shop):
    def configure(text):
        body = {"model": "m", "messages": [{"role": "user", "content": text}]}
        shop.project.configure(providers={"app": {"type": "http", "url": shop.project.server.url, "body": body}})

    configure("ok")
    shop.project.commit()
    configure("no")
    comparison = shop.check().run["comparison"]
    assert comparison["regressed"] == 3
    assert comparison["loosened"] == ["both sides call the same server, so the code of app is not compared"]


def test_an_untracked_file_is_not_shown_in_the_report(shop):
    shop.break_one_case()
    shop.project.write("local_settings.py", "PHRASE = 'canary'")
    assert "canary" not in shop.check().run["comparison"]["prompt_diff"]


def test_code_that_the_entry_imports_counts_though_sources_leave_it_out(shop):
    shop.entry("python", sources=["main.py"])
    shop.break_one_case()
    assert changes(shop.check()) == BROKEN


@pytest.mark.parametrize("path", ["shpo", "shpo/*.py"])
def test_a_misspelt_source_is_refused(shop, path):
    shop.entry("python", sources=["main.py", "*.txt", path])
    shop.logic()
    assert f"list {path}, which does not exist" in shop.project.refusal()


def record_as_the_first_release(project, *flags):
    project.run("--record", "replies.jsonl", *flags)
    project.write("replies.jsonl", re.sub(r',"code":"\w+"', "", project.read("replies.jsonl")))


def test_a_recording_from_the_first_release_does_not_vouch_for_changed_code(shop):
    project = shop.project
    shop.logic()
    shop.suite("retired", cases=[{"n": 9}])
    record_as_the_first_release(project)
    (project.root / "evals/retired.eval.yaml").unlink()
    project.commit()
    project.write("README.md", "A shop.")
    assert shop.check("--replay", "replies.jsonl").code == 0

    project.write("shop/prices.toml", "")
    assert "too old to say which code answered" in shop.check("--replay", "replies.jsonl").run["reason"]
    shop.logic(wrong=[1])
    assert shop.check("--replay", "replies.jsonl").code == 3

    shop.check("--record", "replies.jsonl")
    assert changes(shop.check("--replay", "replies.jsonl")) == BROKEN


@pytest.mark.parametrize("keys", [{"baseline": "old"}, {"sources": ["main.py"]}])
def test_new_code_behind_an_old_recording_is_inconclusive(shop, keys):
    project = shop.project
    entry = {"type": "python", "function": "main:answer"}
    project.configure(providers={"app": entry | keys, "old": entry})
    shop.logic()
    project.commit()
    record_as_the_first_release(project, "--baseline", "main")
    shop.break_one_case()
    stale = shop.check("--replay", "replies.jsonl")
    assert stale.code == 3
    assert "the code of `app` was changed, but not the recording" in stale.run["reason"]
