"""Every view of the report, in both themes and on a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support.browser import DESKTOP, PHONE, browser, visit  # noqa: F401
from support.html_report import sample  # noqa: F401

# ruff: noqa: F811

# A key to press, and what it brings up.
TOUR = [
    ("1", ".verdict"),
    ("2", ".causes"),
    ("j", ".case"),
    ("a", ".builder"),
    ("Escape", ".case"),
    ("3", ".matrix"),
    ("4", ".strips"),
    ("5", ".delta"),
    ("6", ".preview"),
    ("?", ".keys"),
]


@pytest.mark.parametrize(("theme", "viewport"), [("light", DESKTOP), ("dark", DESKTOP), ("light", PHONE)])
def test_no_view_has_an_axe_finding_or_scrolls_sideways(visit, sample, theme, viewport):
    page = visit(sample, theme=theme, viewport=viewport)
    for key, shown in TOUR:
        page.keyboard.press(key)
        expect(page.locator(shown).first).to_be_visible()
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], shown


def test_the_other_theme_can_be_picked_and_is_remembered(visit, sample):
    page = visit(sample, theme="dark")
    dark = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    page.get_by_role("button", name="Light theme").click()
    page.reload()
    expect(page.get_by_role("button", name="Dark theme")).to_be_visible()
    expect(page.locator("html")).not_to_have_css("background-color", dark)
