"""The report of a large run stays small and opens."""

import random

from playwright.sync_api import expect
from support.browser import listed
from support.html_report import PAGE


def noise(length):
    return random.Random(0).randbytes(length // 2).hex()


def test_many_cases_share_one_prompt_and_one_window(visit, project, server):
    server.answer = lambda call: "ok"
    cases = [{"id": f"c{n}", "q": f"question {n}"} for n in range(260)]
    project.suite(template=noise(40_000) + " {{q}}", cases=cases)  # too long for compression alone to spare
    project.run()
    assert (project.root / PAGE).stat().st_size < 350_000
    page = visit(project.root / PAGE, "view=cases&case=c259")
    expect(page.get_by_role("option", selected=True).filter(has_text="c259")).to_be_in_viewport()
    assert len(listed(page)) < 30
    page.locator(".case-list").evaluate("list => list.scrollTo(0, 0)")
    expect(page.locator(".case-row b").first).to_have_text("c0")

    page.get_by_role("link", name="Export").click()
    assert (project.root / PAGE).with_name(page.locator("#view .empty a").get_attribute("href")).exists()


def test_a_very_long_output_is_clipped_and_the_page_says_so(visit, project, server):
    output = "ok " + noise(3_000_000)
    server.answer = lambda call: output
    project.suite()
    assert project.run().cases["a"]["attempts"][0]["output"] == output
    assert (project.root / PAGE).stat().st_size < 1_000_000
    page = visit(project.root / PAGE)
    expect(page.locator("#summary .notice")).to_contain_text("clipped in 1 case")
    page = visit(project.root / PAGE, "view=cases&case=a")
    expect(page.locator(".case .notice")).to_contain_text("results.json")
    assert page.locator(".case pre.code").first.text_content().endswith("more characters]")
