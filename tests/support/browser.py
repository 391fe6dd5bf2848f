"""Real Chromium, for pages opened from disk."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 740}


@contextmanager
def chromium():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=quiet) as launched:
        yield launched


def listed(page):
    """The names in the list of cases."""
    return page.locator(".case-row b").all_text_contents()


def copied(page):
    page.get_by_role("button", name="Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def panel(page, title):
    return page.locator(".panel", has=page.get_by_role("heading", name=title))


def column(table, heading):
    """The cells under one heading."""
    return table.locator(f'td[data-heading="{heading}"]')


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
