"""Real Chromium, for pages opened from disk."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 375, "height": 740}


@contextmanager
def chromium():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=quiet) as launched:
        yield launched


# Playwright keeps an event loop running in this thread, so it must not outlive the module that asked for it.
@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a report at a fragment. The test fails if the page throws, breaks its policy or asks for anything."""
    contexts, faults = [], []

    def open_page(file, fragment="", *, scripts=True, viewport=DESKTOP, theme="light"):
        context = browser.new_context(
            java_script_enabled=scripts,
            viewport=viewport,
            color_scheme=theme,
            permissions=["clipboard-read", "clipboard-write"],
        )
        contexts.append(context)
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith((file.as_uri(), "blob:")) or faults.append(request.url)
        )
        page.goto(f"{file.as_uri()}#{fragment}")
        if scripts:
            page.wait_for_selector("nav [aria-current]")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def listed(page):
    """The ids in the list of cases."""
    return page.locator(".case-row b").all_text_contents()


def copied(page):
    page.get_by_role("button", name="Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")
