import pytest
from support import html_report, html_showcase
from support.browser import CHROMIUM, DESKTOP, chromium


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
    contexts = []
    faults = []

    def note_error(message):
        if message.type == "error":
            faults.append(message.text)

    def open_page(file, fragment="", *, scripts=True, viewport=DESKTOP, theme="light"):
        def note_request(request):
            if not request.url.startswith((file.as_uri(), "blob:")):
                faults.append(request.url)

        context = browser.new_context(
            java_script_enabled=scripts,
            viewport=viewport,
            color_scheme=theme,
            permissions=["clipboard-read", "clipboard-write"],
        )
        contexts.append(context)
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", faults.append)
        page.on("console", note_error)
        page.on("request", note_request)
        page.goto(f"{file.as_uri()}#{fragment}")
        if scripts:
            page.wait_for_selector("nav [aria-current]")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def open_report(visit, project):
    """Opens the page of the project's last run."""
    return lambda fragment="", **options: visit(project.root / html_report.PAGE, fragment, **options)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """Run 0 is `support` under the large model, run 1 is `support` under the small one, and run 2 is `then`."""
    return html_report.make_page(tmp_path_factory.mktemp("sample"), html_report.run_sample)


@pytest.fixture(scope="session")
def red(tmp_path_factory):
    return html_report.make_page(tmp_path_factory.mktemp("red"), html_showcase.run_red)


@pytest.fixture(scope="session")
def showcase(tmp_path_factory):
    """Its runs, in order, are `agent`, `judge`, `replies[plain]`, `replies[warm]`, `routing` and `summaries`."""
    return html_report.make_page(tmp_path_factory.mktemp("showcase"), html_showcase.run_showcase)
