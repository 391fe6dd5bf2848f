"""The report's first screen, and each run's card below it."""

import json
import shutil

from playwright.sync_api import expect
from support.browser import PHONE
from support.project import REPOSITORY


def test_the_first_screen_has_the_total_the_regressed_cases_and_the_changed_words(visit, red):
    page = visit(red, scripts=False)
    expect(page.locator("h1")).to_have_text("Failed — 6 cases regressed in 2 of 3 runs")
    expect(page.locator(".net-change")).to_contain_text("16.7 points (95% CI")
    expect(page.locator("#worst a")).to_have_count(6)
    for part in page.locator(".verdict, .run-lines li, #worst li, .passage").all():
        expect(part).to_be_in_viewport(ratio=1)
    expect(page.locator(".passage del")).to_have_text(["names several needs,", "the first."])
    expect(page.locator(".passage ins")).to_have_text(["mentions any payment,", "billing."])


def test_the_worst_run_comes_first(visit, red):
    titles = visit(red).locator(".run-lines a")
    expect(titles).to_have_text([f"routing (local/{model})" for model in ("small", "medium", "large")])


def test_a_case_with_no_id_is_named_by_its_input(visit, red):
    page = visit(red)
    page.locator("#worst").get_by_role("link", name="I cannot sign in any more").click()
    expect(page.locator(".case h2")).to_have_text("I cannot sign in any more")
    expect(page.locator(".case-row[aria-selected=true] b")).to_have_text("I cannot sign in any more")


def test_the_answer_comes_first_on_a_phone(visit, red):
    page = visit(red, viewport=PHONE)
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
    expect(page.locator("#worst li").first).to_be_in_viewport(ratio=1)
    assert page.locator(".passage").bounding_box()["y"] < page.locator(".tiles").first.bounding_box()["y"]


def test_a_green_report_shows_reported_regressions_and_a_loosened_gate_at_the_top(open_report, project):
    project.suite("reported", verdict={"passing_threshold": 0, "regression": "report"})
    project.suite("loosened")
    project.commit()
    project.server.answer = lambda call: "no" if "Changed" in call.last else "ok"
    project.suite("reported", template="Changed {{q}}", verdict={"passing_threshold": 0, "regression": "report"})
    project.suite("loosened", verdict={"passing_threshold": 0.5})
    assert project.run("--baseline", "HEAD").code == 0
    page = open_report()
    expect(page.locator("h1")).to_contain_text("Passed, but 1 run got worse and the gate was loosened")
    expect(page.locator(".warnings").get_by_text("only reported")).to_be_in_viewport()
    expect(page.locator(".warnings").get_by_text("loosens the gate")).to_be_in_viewport()
    expect(page.locator("#worst li")).to_be_in_viewport()


def test_a_runs_card_reads_without_scripts(visit, sample):
    page = visit(sample, scripts=False)
    assert page.locator("h2.project").all_text_contents() == ["care", "other"]
    run = page.locator(".run").first
    expect(run.locator(".tiles")).to_contain_text("42.9%95% CI 15.8%–75%")
    expect(run.locator(".checks li", has_text="90%")).to_contain_text("failed")
    expect(run.locator(".checks li", has_text="budget")).to_contain_text("≤ $1.00")
    assert page.locator("#worst a").all_inner_texts() == ["twice"]
    expect(page.locator("#worst li")).to_contain_text("regressed")
    expect(page.locator("#worst li")).to_contain_text("I was charged twice for order 41")
    expect(page.locator("#worst li")).to_contain_text("fields: ")
    assert run.locator(".worst a").all_inner_texts() == ["vague", "down-1", "down-2"]
    expect(page.locator(".patch .added").last).to_contain_text("Be brief.")


def test_a_count_leads_to_its_cases_and_a_name_to_its_case(visit, sample):
    page = visit(sample)
    page.get_by_role("link", name="2 errored").first.click()
    expect(page.locator(".case-row b")).to_have_text(["down-1", "down-2"])
    page.go_back()
    page.get_by_role("link", name="twice").click()
    expect(page.locator(".case h2")).to_have_text("twice")


def test_a_long_list_of_failures_is_cut_and_says_so(open_report, project):
    project.suite(cases=[{"id": f"c{n}", "q": f"no {n}"} for n in range(11)])
    project.run()
    page = open_report(scripts=False)
    expect(page.locator(".worst li")).to_have_count(8)
    expect(page.locator(".more")).to_have_text("3 more")


def test_an_ungated_run_says_that_nothing_gates_it(open_report, project):
    project.suite(verdict=None)
    project.run()
    page = open_report()
    expect(page.locator("h1")).to_contain_text("Ungated")
    expect(page.get_by_text("Nothing gates this suite, so it cannot fail")).to_be_visible()
    assert page.locator("nav a").all_text_contents() == ["Summary", "Cases", "Charts", "History", "Export"]
    page.get_by_role("link", name="History").click()
    expect(page.locator("#view")).to_contain_text("from a suite's second whole run")


def test_results_of_the_first_release_open_in_every_view(visit, project):
    stored = shutil.copy(REPOSITORY / "tests/stored/1/results.json", project.root / "old.json")
    project.cli("report", "old.json", "--out", "old")
    page = visit(project.root / "old/index.html")
    for tab in page.locator("nav a").all()[1:]:
        tab.click()
        expect(page.locator("#view h1")).to_have_text(tab.text_content())
    first = json.loads(stored.read_bytes())["runs"][0]["results"][0]
    page = visit(project.root / "old/index.html", f"view=cases&run=0&case={first['id']}")
    expect(page.locator(".assertions > li")).to_have_count(len(first["attempts"][0]["assertions"]))
