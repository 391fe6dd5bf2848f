"""The report's first screen."""

from playwright.sync_api import expect
from support.browser import browser, visit  # noqa: F401
from support.html_report import PAGE, sample  # noqa: F401

# ruff: noqa: F811


def test_the_summary_reads_without_scripts(visit, sample):
    page = visit(sample, scripts=False)
    expect(page.locator("h1")).to_contain_text("Failed — 2 of 3 runs, among them support (local/large)")
    assert page.locator("h2").all_text_contents() == ["care", "other"]
    run = page.locator(".run").first
    expect(run.locator(".tiles")).to_contain_text("42.9% −20.0 pts on 5 cases")
    expect(run.locator(".tiles")).to_contain_text("95% CI 16%–75%")
    expect(run.locator(".checks li", has_text="90%")).to_contain_text("failed")
    expect(run.locator(".checks li", has_text="budget")).to_contain_text("≤ $1.00")
    assert run.locator(".worst a").all_inner_texts() == ["twice", "vague", "down-1", "down-2"]
    expect(run.locator(".worst li").first).to_contain_text("regressed")
    expect(run.locator(".worst li").first).to_contain_text("fields: ")
    expect(run.locator(".patch .added").last).to_contain_text("Be brief.")


def test_a_count_leads_to_its_cases_and_an_id_to_its_case(visit, sample):
    page = visit(sample)
    page.get_by_role("link", name="2 errored").first.click()
    expect(page.locator(".case-row b")).to_have_text(["down-1", "down-2"])
    page.go_back()
    page.get_by_role("link", name="twice").click()
    expect(page.locator(".case h2")).to_have_text("twice")


def test_a_long_list_of_failures_is_cut_and_says_so(visit, project):
    project.suite(cases=[{"id": f"c{n}", "q": f"no {n}"} for n in range(11)])
    project.run()
    page = visit(project.root / PAGE, scripts=False)
    expect(page.locator(".worst li")).to_have_count(8)
    expect(page.locator(".more")).to_have_text("and 3 more")


def test_an_ungated_run_says_that_nothing_gates_it(visit, project):
    project.suite(verdict=None)
    project.run()
    page = visit(project.root / PAGE)
    expect(page.locator("h1")).to_contain_text("Ungated")
    expect(page.get_by_text("Nothing gates this suite, so it cannot fail")).to_be_visible()
    assert page.locator("nav a").all_text_contents() == ["Summary", "Cases", "Charts", "History", "Export"]
    page.get_by_role("link", name="History").click()
    expect(page.locator("#view")).to_contain_text("from a suite's second whole run")
