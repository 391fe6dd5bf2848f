"""Which findings get GitHub's few annotations, as its runner reads them."""

import pytest
from support.github_reports import case, check, report, run
from support.github_runner import annotations

from promptjury.common.problems import Diagnostic, Source
from promptjury.model.comparison import Comparison
from promptjury.reports.annotations import annotate, annotate_diagnostics


def annotated(*runs, level):
    return annotations("".join(annotate(report(*runs))), level)


def places(*runs, level="error"):
    return [(found["file"], int(found["line"])) for found in annotated(*runs, level=level)]


def regression(**fields):
    return Comparison(baseline="main", status="failed", changed_at=Source("prompt.txt", 3), **fields)


def test_titles_and_messages_are_escaped():
    line = next(annotate(report(run([case(0, name="a,b:c", reason="9%, x\ny")]))))
    assert line.startswith("::error file=evals/cases.jsonl,line=1,title=a%2Cb%3Ac failed")
    assert line.endswith("::planet: 9%25, x%0Ay\n")


def test_untrusted_text_adds_no_command_and_is_cut_to_the_runners_length():
    trick = "\r::add-mask::a\n ::error::b ##[error]c" + "😀" * 5000
    lines = list(annotate(report(run([case(0, name=trick, reason=trick)], suite=trick, reason=trick))))
    assert [line.split()[0] for line in "".join(lines).splitlines()] == ["::error", "::notice"]
    assert all(len(found["message"].encode("utf-16-le")) <= 2 * 4096 for found in annotations("".join(lines)))
    assert "##[" not in "".join(lines)


def test_the_ten_slots_go_to_the_worst_cases_of_all_runs_and_the_changed_line():
    many = run([case(number, score=90 - number) for number in range(30)], suite="many")
    regressed = run([case(99, change="regressed")], checks=[check("regression")], comparison=regression(gating=True))
    lines = [line for _, line in places(many, regressed)]
    assert lines == [100, 30, 29, 28, 27, 26, 25, 24, 23, 3]
    assert "22 more cases" in annotated(many, regressed, level="notice")[-1]["message"]


def test_failures_that_the_base_shares_are_not_blamed_for_a_regression():
    cases = [case(0, change="unchanged"), case(1, change="unconfirmed")]
    flipped = run(cases, checks=[check("regression")], comparison=regression(gating=True))
    assert places(flipped) == [("evals/cases.jsonl", 2), ("prompt.txt", 3)]
    assert places(flipped, level="warning") == [("evals/cases.jsonl", 1)]


@pytest.mark.parametrize("status", ["passed", "ungated"])
def test_a_green_run_has_no_error(status):
    green = run([case(number, change="regressed") for number in range(15)], status=status, comparison=regression())
    assert places(green) == []
    assert len(places(green, level="warning")) == 10


@pytest.mark.parametrize("rule, passed", [("evaluator_score", True), ("total_cost_usd", False)])
def test_a_gate_that_no_case_explains_is_marked_where_it_is_declared(rule, passed):
    assert places(run([case(0, passed=passed)], checks=[check(rule)])) == [("evals/planets.eval.yaml", 7)]


def test_a_run_that_stopped_early_says_why():
    stopped = run([case(0, passed=True)], status="inconclusive", checks=[], reason="the cost cap was reached")
    assert [found["message"] for found in annotated(stopped, level="error")] == ["the cost cap was reached"]


def test_diagnostics_keep_their_place_and_remedy_with_errors_first():
    found = [Diagnostic("note", "unused", stops_run=False), Diagnostic("error", "no key", "Add it.", Source("a", 4))]
    error, note = annotations("".join(annotate_diagnostics(found)))
    assert error["level"] == "error"
    assert error["file"] == "a"
    assert error["line"] == "4"
    assert error["message"] == "no key\nAdd it."
    assert note["level"] == "notice"
