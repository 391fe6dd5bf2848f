"""Finding the cases that matter in the report."""

import itertools

import pytest
from playwright.sync_api import expect
from support.browser import DESKTOP, PHONE, listed
from support.html_report import PAGE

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
    page.keyboard.press("4")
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


def test_a_word_in_one_long_message_finds_that_case_alone(open_report, project):
    texts = ["short", "and so on " * 40 + "walrus", "and so forth " * 40]
    project.suite(
        cases=[{"id": f"c{n}", "messages": [{"role": "user", "content": text}]} for n, text in enumerate(texts)],
        template="Say ok.",
    )
    project.run()
    assert listed(open_report("view=cases&q=walrus")) == ["c1"]


def test_search_says_when_the_prompts_own_text_matches(visit, sample):
    page = visit(sample, f"{LARGE}&q=answer")
    expect(page.get_by_text("It is not searched")).to_be_visible()


def test_every_attempts_reasons_are_searched(open_report, project, server):
    reasons = itertools.cycle(["It is curt.", "It names a walrus."])
    server.answer = lambda call: {"reasoning": next(reasons), "score": 10} if call["model"] == "judge" else "ok"
    project.suite(assertions=[{"type": "rubric_judge", "rubric": "Kind."}], sampling={"samples": 2})
    project.run("--cache", "off")
    assert listed(open_report("view=cases&q=walrus curt")) == ["a"]


def test_one_tag_of_a_list_selects_its_cases(open_report, project):
    tags = {"a": ["money", "urgent"], "b": ["urgent"], "c": "money"}
    project.suite(cases=[{"id": name, "q": "ok", "metadata": {"tags": value}} for name, value in tags.items()])
    project.run()
    page = open_report("view=cases")
    page.get_by_label("Metadata").select_option(label="tags: money")
    assert listed(page) == ["a", "c"]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_focus_follows_a_case_that_is_opened_and_closed(visit, sample, viewport):
    page = visit(sample, LARGE, viewport=viewport)
    page.keyboard.press("Enter")
    expect(page.locator(".detail")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_focused()


def test_keys_work_after_a_checkbox_or_a_menu_was_used(visit, sample):
    page = visit(sample, f"{LARGE}&case=twice")
    page.get_by_label("Raw text").check()
    page.keyboard.press("j")
    expect(page.locator(".case h2")).to_have_text("vague")
    expect(page.locator(".detail")).to_be_focused()

    order = page.get_by_label("Order")
    order.focus()
    page.keyboard.press("ArrowDown")
    expect(order).to_have_value("suite")
    expect(order).to_be_focused()
    page.keyboard.press("j")
    expect(page.locator(".case h2")).to_have_text("photo")


def test_the_cases_tab_and_a_tag_keep_the_filters(visit, sample):
    page = visit(sample, f"{LARGE}&status=failed")
    page.get_by_role("link", name="Charts").click()
    page.get_by_role("link", name="Cases", exact=True).click()
    expect(page.locator(".case-row b")).to_have_text(["twice", "vague"])
    page.get_by_role("option", name="vague").click()
    page.get_by_role("button", name="priority: low").click()
    expect(page.locator(".case-row b")).to_have_text(["vague"])


def test_going_back_returns_to_the_same_place(open_report, project):
    project.suite(cases=[{"id": f"c{n}", "q": "no", "metadata": {"topic": f"t{n // 2:02}"}} for n in range(80)])
    project.run()
    page = open_report("view=charts")
    page.get_by_role("button", name="Show more").click()
    page.get_by_role("link", name="t39").click()
    expect(page.locator(".case-row b")).to_have_text(["c78", "c79"])
    page.go_back()
    expect(page.get_by_role("link", name="t39")).to_be_in_viewport()


def test_the_list_keeps_its_place_on_a_phone(open_report, project):
    project.suite(cases=[{"id": f"c{n}", "q": "no"} for n in range(80)])
    project.run()
    page = open_report("view=cases", viewport=PHONE)
    page.get_by_role("listbox").evaluate("list => list.scrollTo(0, 56 * 50)")
    page.get_by_role("option", name="c53").click()
    page.go_back()
    expect(page.get_by_role("option", name="c50")).to_be_in_viewport()
