"""Finding the cases that matter in the report."""

import pytest
from playwright.sync_api import expect
from support.browser import browser, listed, visit  # noqa: F401
from support.html_report import PAGE, sample  # noqa: F401

# ruff: noqa: F811

LARGE = "view=cases&run=0"


def test_the_worst_cases_come_first(visit, sample):
    assert listed(visit(sample, LARGE)) == ["twice", "vague", "down-1", "down-2", "late", "it's locked", "photo"]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("WEEK late", ["late"]),
        ('"charged twice"', ["twice"]),
        ('"twice charged"', []),
        (r"/order \d+/", ["twice"]),
        ("anybody -down-2", ["down-1"]),
        ("/(/", []),
        ("answer as JSON", []),  # the prompt's fixed text
    ],
)
def test_search(visit, sample, query, found):
    page = visit(sample, LARGE)
    page.get_by_role("searchbox").fill(query)
    assert listed(page) == found


def test_filters_combine_and_survive_a_reload(visit, sample):
    page = visit(sample, LARGE)
    page.get_by_role("button", name="failed 2").click()
    assert listed(page) == ["twice", "vague"]
    page.get_by_label("Metadata").select_option(label="priority: low")
    expect(page.get_by_role("button", name="failed 1")).to_have_attribute("aria-pressed", "true")
    page.reload()
    expect(page.locator(".case-row b")).to_have_text(["vague"])
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_role("button", name="regressed 1").click()
    assert listed(page) == ["twice"]
    page.go_back()
    expect(page.locator(".case-row")).to_have_count(7)
    page.get_by_label("Failed assertion").select_option("fields")
    assert listed(page) == ["twice", "vague"]


def test_failures_are_grouped_by_assertion_and_errors_by_message(visit, sample):
    page = visit(sample, LARGE)
    failure, error = page.locator(".causes li").all()
    expect(failure).to_contain_text("fields2 cases")
    expect(error).to_contain_text("no capacity")
    error.get_by_role("link").click()
    expect(page.locator(".case-row b")).to_have_text(["down-1", "down-2"])


def test_the_keyboard_searches_and_walks_the_cases(visit, sample):
    page = visit(sample, "run=0")
    page.keyboard.type("/anybody")
    for key, opened in [
        ("Enter", []),
        ("j", ["down-1"]),
        ("ArrowDown", ["down-2"]),
        ("j", ["down-2"]),
        ("k", ["down-1"]),
    ]:
        page.keyboard.press(key)
        expect(page.locator(".case h2")).to_have_text(opened)
    page.keyboard.press("Escape")
    expect(page.locator(".case")).to_have_count(0)
    page.keyboard.press("3")
    expect(page.locator("#view h1")).to_have_text("Charts")


def test_a_cases_address_opens_the_same_models_answer(visit, sample):
    page = visit(sample, "view=cases")
    page.get_by_role("option").filter(has_text="it's locked").filter(has_text="local/small").click()
    again = visit(sample, page.url.partition("#")[2])
    expect(again.locator(".case header")).to_contain_text("it's locked")
    expect(again.locator(".case header")).to_contain_text("local/small")


def test_a_stale_address_says_what_is_missing(visit, sample):
    page = visit(sample, "view=cases&run=length&of=9&sort=constructor&case=gone")
    expect(page.locator(".detail")).to_contain_text("no case “gone”")
    assert len(listed(page)) == 15


def test_a_conversations_own_turns_are_searched(visit, project):
    turns = {name: [{"role": "user", "content": f"{name} " + "and so on " * 30}] for name in ("walrus", "heron")}
    project.suite(
        template="Say ok.", cases=[{"id": f"c{n}", "messages": each} for n, each in enumerate(turns.values())]
    )
    project.run()
    assert [listed(visit(project.root / PAGE, f"view=cases&q={name}")) for name in turns] == [["c0"], ["c1"]]
