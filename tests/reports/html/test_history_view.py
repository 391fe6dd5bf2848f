"""The report's History view."""

import pytest
from playwright.sync_api import expect
from support.browser import column, panel
from support.model_server import Fail
from support.versions import DRAFT, FOLDER, echo_eval, write_draft, write_prompt

CASES = [{"id": f"c{number}", "q": str(number)} for number in range(10)]


def passes_below_the_prompts_number(call):
    limit, number = call.last.split()[-2:]
    return "ok" if int(number) < int(limit) else "no"


@pytest.fixture
def run_prompt(project):
    """Runs a prompt under which the first `passing` cases pass."""
    project.server.answer = passes_below_the_prompts_number
    project.configure(local={"pricing": {"input": 100, "output": 0}})

    def run(passing, cases=CASES):
        project.suite(template=f"{passing} {{{{q}}}}", cases=cases)
        return project.run("--cache", "off")

    return run


def versions(open_report):
    return panel(open_report("view=history"), "Prompt versions")


def test_history_shows_what_a_version_changed_and_what_flips(visit, sample):
    page = visit(sample, "view=history")
    rows = panel(page, "Prompt versions").locator("tbody tr")
    expect(rows).to_have_count(4)
    expect(column(rows.filter(has_text="local/large").first, "Change")).to_have_text("−20.0 points on 5 cases")
    expect(page.get_by_role("img", name="Pass rate over time").locator("circle")).to_have_count(4)
    expect(panel(page, "Cases that flip most").locator("li a")).to_have_text(["twice"])
    # The prices are the same, so the one version with the best pass rate is alone unbeaten.
    expect(page.get_by_role("img", name="Pass rate against cost").locator("circle.best")).to_have_count(1)


def test_a_change_after_a_revert_is_from_the_reverted_prompt(open_report, run_prompt):
    for passing in (9, 5, 9, 8):
        run_prompt(passing)
    table = versions(open_report)
    expect(column(table, "Pass rate")).to_have_text(["80%", "90%", "50%", "90%"])
    expect(table.locator(".delta")).to_have_text(["−10.0 points", "+40.0 points", "−40.0 points"])
    expect(table.locator(".delta").first).to_contain_class("worse")


def test_runs_in_a_row_of_one_prompt_are_one_version(open_report, run_prompt):
    for passing in (5, 5, 6):
        run_prompt(passing)
    expect(column(versions(open_report), "Runs")).to_have_text(["1", "2"])


def test_an_outage_does_not_make_a_better_prompt_look_worse(open_report, project, run_prompt):
    run_prompt(8)
    project.server.answer = lambda call: Fail() if int(call.last[-1]) < 5 else passes_below_the_prompts_number(call)
    run_prompt(9)
    table = versions(open_report)
    expect(column(table, "Change").first).to_have_text("+20.0 points on 5 cases")
    expect(column(table, "Pass rate").first).to_contain_text("5 errored")
    expect(column(table, "On the frontier").first).to_have_text("yes")


def test_new_hard_cases_do_not_make_a_better_prompt_look_worse(open_report, run_prompt):
    run_prompt(8)
    run_prompt(9, CASES + [{"id": f"hard{number}", "q": str(100 + number)} for number in range(10)])
    expect(column(versions(open_report), "Change").first).to_have_text("+10.0 points on 10 cases")


def test_versions_that_share_no_case_are_not_compared(open_report, run_prompt):
    run_prompt(8)
    run_prompt(9, [{"id": "c0", "q": "77"}])
    expect(column(versions(open_report), "Change").first).to_have_text("no case was graded alike")


def test_history_has_each_assertions_score_and_the_cost_for_each_passed_case(open_report, run_prompt):
    run_prompt(5)
    run_prompt(8)
    page = open_report("view=history")
    expect(column(panel(page, "Prompt versions"), "Cost for each passed case")).to_have_text(["$0.0125", "$0.0200"])
    titles = page.get_by_role("img", name="contains over time").locator("circle title").all_text_contents()
    assert [title.split()[0] for title in titles] == ["50.0", "80.0"]


def test_flips_are_shown_for_one_model_at_a_time(open_report, project):
    project.suite(prompt={"template": "{{q}}", "model": ["local/m", "local/n"]}, cases=CASES[:2])
    for failing in ([], [("m", "0"), ("n", "1")]):
        project.server.answer = lambda call, failing=failing: "no" if (call["model"], call.last) in failing else "ok"
        project.run("--cache", "off")
    page = open_report("view=history")
    flips = panel(page, "Cases that flip most")
    expect(flips.locator("li a")).to_have_text(["c0"])
    flips.get_by_label("Model").select_option("local/n")
    flips.get_by_role("link", name="c1").click()
    expect(page.locator(".case header")).to_contain_text("s (local/n)")


def test_omitted_outputs_explain_the_missing_history(open_report, project):
    project.suite()
    project.run("--omit-outputs")
    expect(open_report("view=history").locator("#view")).to_contain_text("a run that omits outputs is not stored")


def test_each_edit_of_a_draft_is_a_version(open_report, project):
    write_draft(project)
    for word in ("Say", "Repeat", "Echo"):
        project.write(f"{FOLDER}/files/userPrompt.txt", word + " {{text}}")
        project.run(DRAFT)
    names = column(versions(open_report), "Prompt").locator("code").all_text_contents()
    assert len(set(names)) == 3


def test_versions_that_ran_together_stay_in_their_order(open_report, project):
    write_draft(project)
    for word, number in (("Say", "1.0.0"), ("Repeat", "2.0.0")):
        write_prompt(project, "extraction@draft", {"userPrompt": word + " {{text}}"}, definition=echo_eval())
        assert project.cli("version", "publish", DRAFT, number).code == 0
    outcome = project.run("@acme/extraction@1.0.0", "@acme/extraction@2.0.0")
    assert outcome.code == 0, outcome.err
    expect(column(versions(open_report), "Prompt").locator("code")).to_have_text(["2.0.0", "1.0.0"])


def test_each_pass_rate_is_drawn_inside_its_interval(open_report, run_prompt):
    run_prompt(8)
    run_prompt(9)
    plot = open_report("view=history").get_by_role("img", name="Pass rate over time")
    expect(plot.locator(".whisker")).to_have_count(2)
    for whisker, dot in zip(plot.locator(".whisker").all(), plot.locator("circle").all(), strict=True):
        heights = [whisker.get_attribute("y2"), dot.get_attribute("cy"), whisker.get_attribute("y1")]
        top, middle, bottom = (float(height.rstrip("%")) for height in heights)
        assert 0 <= top < middle < bottom <= 100
