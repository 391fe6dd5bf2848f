"""The report's charts, models, history and export."""

import json

import pytest
from playwright.sync_api import expect
from support.browser import browser, visit  # noqa: F401
from support.html_report import PAGE, sample  # noqa: F401

# ruff: noqa: F811


def panel(page, title):
    return page.locator(".panel", has=page.get_by_role("heading", name=title))


def test_charts_give_the_runs_figures_and_lead_to_its_cases(visit, sample):
    page = visit(sample, "view=charts&run=0")
    expect(panel(page, "Pass rate by priority").locator("li")).to_have_text(
        ["low40% 2 of 5, 2 errored", "high50% 1 of 2"]
    )
    expect(panel(page, "Pass rate by assertion").locator("li").first).to_contain_text("fields")
    expect(panel(page, "Scores")).to_contain_text("p50 95 · p95 95 · 5 cases")
    results = json.loads(sample.with_name("results.json").read_bytes())["runs"][0]["results"]
    latencies = sorted(ms for result in results if (ms := result["attempts"][0]["latency_ms"]) is not None)
    expect(panel(page, "Latency")).to_contain_text(f"p50 {latencies[2]:,} ms · p95 {latencies[4]:,} ms · 5 calls")
    page.get_by_label("Expected access, answered refund: 1 case").click()
    expect(page.locator(".case-row b")).to_have_text(["vague"])


def test_many_classes_are_shown_as_their_commonest_confusions(visit, project):
    cases = [{"id": f"c{n}", "q": f"k{min(n, 13)}", "want": f"k{min(n, 14)}"} for n in range(17)]
    project.suite(cases=cases, classification={"expected": "case.want", "predicted": "output"})
    project.run()
    expect(panel(visit(project.root / PAGE, "view=charts"), "Confusions").locator("li")).to_have_text(
        ["k14 → k133 cases"]
    )


def test_the_grid_shows_where_models_differ(visit, sample):
    page = visit(sample, "view=models")
    page.get_by_role("button", name="Only where models differ 2").click()
    rows = panel(page, "Case by model").locator("tbody tr")
    assert [row.locator("b, .badge").all_text_contents() for row in rows.all()] == [
        ["twice", "failed", "passed"],
        ["late", "passed", "failed"],
    ]
    rows.last.get_by_role("link").last.click()
    expect(page.locator(".case header")).to_contain_text("local/small")
    expect(page.locator(".case section", has_text="Other models")).to_contain_text("local/large")


def test_history_shows_what_a_version_changed_and_what_flips(visit, sample):
    page = visit(sample, "view=history")
    versions = panel(page, "Prompt versions").locator("tbody tr")
    expect(versions).to_have_count(4)
    expect(versions.filter(has_text="local/large").first).to_contain_text("42.9% −14.3 pts")
    expect(page.get_by_role("img", name="Pass rate over time").locator("circle")).to_have_count(4)
    expect(panel(page, "Cases that flip most").locator("li a")).to_have_text(["twice"])
    # The prices are the same, so the one version with the best pass rate is alone unbeaten.
    expect(page.get_by_role("img", name="Pass rate against cost").locator("circle.best")).to_have_count(1)


@pytest.mark.parametrize("name", ["Console text", "JSON", "JUnit XML", "GitHub annotations", "Markdown"])
def test_a_download_is_the_file_that_the_run_wrote(visit, sample, name):
    page = visit(sample, "view=export")
    page.get_by_role("button", name=name).click()
    expect(page.locator(".preview")).to_contain_text("twice")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    assert started.value.path().read_bytes() == sample.with_name(started.value.suggested_filename).read_bytes()
