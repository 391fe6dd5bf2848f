"""The one answer that leads every report."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.model_server import Fail

import promptjury
from promptjury.reports.edits import changed_passages, word_changes
from promptjury.reports.overview import Overview

CASES = [{"id": f"c{number}", "q": f"q{number}"} for number in range(12)]


def edit_three_suites(project, broken, **keys):
    """`broken` gives, for each suite, how many of its cases the edit breaks."""

    def answer(call):
        suite, wording, question = call.last.split()
        return "no" if wording == "new" and int(question.removeprefix("q")) < broken[suite] else "ok"

    project.server.answer = answer
    for wording in ("old", "new"):
        for suite in broken:
            project.suite(suite, f"{suite} {wording} {{{{q}}}}", cases=CASES, **keys)
        if wording == "old":
            project.commit()


def heading(project):
    return project.read("promptjury-report/summary.md").partition("\n")[0]


def test_six_regressions_in_three_runs_are_all_named_before_any_detail(project):
    edit_three_suites(project, {"a": 1, "b": 2, "c": 3}, verdict={"regression": "fail"})
    outcome = project.run("--baseline", "main")
    comment = project.read("promptjury-report/summary.md").partition("\n### ")[0]
    console = outcome.out.partition("\nREGRESSED")[0]
    for first_screen in (comment, console):
        assert "6 cases regressed in 3 runs" in first_screen
        assert "-16.7 points" in first_screen
        assert first_screen.count(" regressed in ") == 1 + 6
        assert first_screen.index("c (local/m)") < first_screen.index("b (local/m)") < first_screen.index("a (local/m)")
    assert "c [-old-] {+new+}" in console
    assert "<del>old</del> <ins><b>new</b></ins>" in comment


def test_the_interval_narrows_with_more_suites_but_not_with_more_models(project):
    edit_three_suites(project, {"a": 3, "b": 3, "c": 3}, verdict={"regression": "off", "passing_threshold": 0.5})

    def width(*suites, **options):
        report = promptjury.run(*suites, baseline="main", regression="report", **options)
        low, high = Overview(report).net_change.interval
        return high - low

    one = width("evals/a.eval.yaml")
    assert width() == pytest.approx(one / 3**0.5, abs=0.2)
    assert width("evals/a.eval.yaml", model=["local/x", "local/y"]) == pytest.approx(one, abs=0.2)


def test_a_regression_that_is_only_reported_is_in_a_green_heading(project):
    edit_three_suites(project, {"a": 0, "b": 2}, verdict={"regression": "report", "passing_threshold": 0.5})
    assert project.run("--baseline", "main").code == 0
    assert heading(project) == "## ⚠️ promptjury: passed, but 1 run got worse"


def test_a_loosened_gate_is_in_a_green_heading(project):
    project.suite("other")
    project.suite(verdict={"passing_threshold": 1})
    project.commit()
    project.suite(verdict={"passing_threshold": 0.5})
    outcome = project.run("--baseline", "main")
    assert heading(project) == "## ⚠️ promptjury: passed, but the gate was loosened"
    assert "This change loosens the gate of s" in outcome.out.partition("\n\n")[0]


def test_a_suite_that_could_not_be_compared_is_never_under_a_plain_passed(project):
    edit_three_suites(project, {"a": 0}, verdict={"regression": "report", "passing_threshold": 1})
    project.server.answer = lambda call: Fail() if "old" in call.last else "ok"
    outcome = project.run("--baseline", "main")
    assert outcome.code == 0
    assert heading(project) == "## ⚠️ promptjury: passed, but 1 suite was not compared"
    assert outcome.out.splitlines()[-1].startswith("PASSED, but 1 suite was not compared")
    assert "was not compared::" in project.read("promptjury-report/annotations.txt")


def test_the_rerun_command_makes_the_calls_of_that_case_again_as_they_were_made(project):
    edit_three_suites(project, {"a": 1, "b": 0}, verdict={"regression": "fail"})
    first = project.run("--baseline", "main", "--samples", "2", "--model", "local/other").report["runs"][0]
    command = project.cli("show", first["id"], "c0").out.rpartition("To run it again: ")[2]
    assert command.strip() in project.read("promptjury-report/summary.md")
    project.server.calls.clear()
    again = project.cli(*shlex.split(command)[1:])
    assert {(call["model"], call.last) for call in project.server.calls} == {
        ("other", "a old q0"),
        ("other", "a new q0"),
    }
    assert again.run["calls"]["cached"] == 0
    assert len(again.cases["c0"]["attempts"]) == 2
    assert again.cases["c0"]["change"] == "regressed"


def test_the_rerun_command_calls_the_model_in_a_project_that_replays(project):
    project.suite(cases=[{"id": "-it's odd", "q": "ok"}])
    project.run("--record", "replies.jsonl")
    project.configure(replay="replies.jsonl")
    project.run()
    command = project.cli("show", "latest", "--", "-it's odd").out.rpartition("To run it again: ")[2]
    assert project.cli(*shlex.split(command)[1:]).run["calls"]["live"] == 1


WORDS = st.lists(st.sampled_from(["a", "the", "planet", "red,", "雪", "\n", "  ", "--", "+"]), max_size=12).map(
    " ".join
)


@given(WORDS, WORDS)
def test_marked_words_give_back_both_texts(old, new):
    pieces = word_changes(old, new)
    assert "".join(text for kind, text in pieces if kind != "added").split() == old.split()
    assert "".join(text for kind, text in pieces if kind != "removed").split() == new.split()


def changes(diff):
    return [
        (passage.file, kind, text.strip())
        for passage in changed_passages(diff)
        for kind, text in passage.pieces
        if kind != "kept"
    ]


def test_small_edits_of_a_long_paragraph_are_shown_with_only_the_words_around_them():
    words = [f"word{number}" for number in range(500)]
    old = " ".join(words)
    new = old.replace("word100 ", "first ").replace("word400 ", "")
    first, second = changed_passages(f"@@ -1 +1 @@\n-{old}\n+{new}")
    assert "".join(text for _, text in first.pieces).split() == ["…", *words[94:101], "first", *words[101:107], "…"]
    assert [text for kind, text in second.pieces if kind != "kept"] == ["word400 "]


def test_text_without_spaces_is_marked_by_the_character():
    diff = "@@ -1 +1 @@\n-请用中文回答这个问题\n+请用英文回答这个问题"
    assert changes(diff) == [(None, "removed", "中"), (None, "added", "英")]


def test_each_file_is_named_and_a_changed_line_may_look_like_a_header():
    diff = "--- baseline\n+++ this change\n@@ -1,2 +1,2 @@\n kept\n--- old\n+++ new\n"
    diff += "--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-SIZE = 400\n+SIZE = 40\n\\ No newline at end of file"
    assert changes(diff) == [
        (None, "removed", "-- old"),
        (None, "added", "++ new"),
        ("app.py", "removed", "400"),
        ("app.py", "added", "40"),
    ]


def test_a_removed_suite_never_sits_under_a_plain_heading(project):
    project.suite("kept")
    removed = project.suite("removed", cases=[{"id": "z", "q": "ok, another"}])
    project.commit()
    removed.unlink()
    assert project.run("--baseline", "main").code == 0
    comment = project.cli("report", "latest", "--format", "markdown").out
    assert "passed, but what is tested has changed" in comment
    assert "1 suite removed" in comment


def trade_a_case(project, suite):
    """An edit of `suite` that breaks one case and fixes five. No other suite's answers change."""

    def answer(call):
        name, wording, question = call.last.split()
        failing = {"old": ("q1", "q2", "q3", "q4", "q5"), "new": ("q0",)}[wording]
        return "no" if name == suite and question in failing else "ok"

    project.server.answer = answer
    return project.run("--baseline", "main")


def test_a_green_run_states_its_net_change_once_on_the_first_screen(project):
    edit_three_suites(project, {"a": 0}, verdict={"passing_threshold": 0.5})
    verdict, change = trade_a_case(project, "a").out.splitlines()[:2]
    assert verdict == "PASSED  a mixed result against main"
    assert change.startswith("Pass rate against main: +33.3 points")
    assert change.endswith("1 regressed, 5 fixed.")


def test_a_green_run_that_broke_a_case_comes_before_those_where_nothing_changed(project):
    edit_three_suites(project, {"a": 0, "b": 0}, verdict={"passing_threshold": 0.5})
    table = trade_a_case(project, "b").out.partition("\nRun ")[2]
    assert table.index("b (local/m)") < table.index("a (local/m)")


def test_changed_words_keep_their_line_breaks(project):
    project.suite(template="Answer.\n{{q}}")
    project.commit()
    project.suite(template="Answer.\nExamples:\n\n  one\n  two\n{{q}}")
    assert "  {+Examples:\n    one\n    two+}\n" in project.run("--baseline", "main").out
    assert "<ins><b>Examples:<br>one<br>two</b></ins>" in project.read("promptjury-report/summary.md")


def test_a_long_list_of_added_lines_is_cut():
    diff = "@@ -0,0 +1,40 @@\n" + "\n".join(f"+{number}" for number in range(40))
    assert changes(diff) == [(None, "added", "0\n1\n2\n3\n4\n5 …")]


def test_a_case_that_is_named_by_its_input_is_quoted_in_the_console(project):
    for wording in ("ok", "no"):
        project.suite(template=wording + " {{q}}", cases=[{"q": "Where is my parcel?"}])
        if wording == "ok":
            project.commit()
    assert '"Where is my parcel?" regressed: ' in project.run("--baseline", "main").out
