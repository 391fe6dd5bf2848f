"""Every view of the report, in both themes and on a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support.browser import DESKTOP, PHONE, scrolls_sideways
from support.html_showcase import TOUR


@pytest.mark.parametrize(("theme", "viewport"), [("light", DESKTOP), ("dark", DESKTOP), ("light", PHONE)])
def test_no_view_has_an_axe_finding_or_scrolls_sideways(visit, showcase, theme, viewport):
    page = visit(showcase, theme=theme, viewport=viewport)
    for key, shown in TOUR:
        page.keyboard.press(key)
        if shown == ".column":
            page.get_by_label("Showing").select_option(label="routing (local/m)")
        expect(page.locator(shown).first).to_be_visible()
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()
        assert not scrolls_sideways(page), shown


def test_the_other_theme_can_be_picked_and_is_remembered(visit, sample):
    page = visit(sample, theme="dark")
    dark = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    page.get_by_role("button", name="Light theme").click()
    page.reload()
    expect(page.get_by_role("button", name="Dark theme")).to_be_visible()
    expect(page.locator("html")).not_to_have_css("background-color", dark)
