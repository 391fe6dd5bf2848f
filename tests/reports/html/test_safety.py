"""In the report, text stays text and nothing leaves the page."""

import json
from urllib.parse import urlencode

from playwright.sync_api import expect
from support.html_report import PAGE

MARKUP = "</script><!--<img src=x onerror=\"document.title='broken'\"><b class='planted'>"
VIEWS = ["", "cases", "changes", "charts", "models", "history", "export"]


def test_markup_in_any_text_stays_text(visit, project):
    suite = {
        "project": MARKUP,
        "description": MARKUP,
        "prompt": {"template": "{{q}}", "model": ["local/m", "local/n"]},
        "cases": [{"id": MARKUP, "q": MARKUP, "metadata": {MARKUP: MARKUP, "__proto__": "x"}}],
        "assertions": [{"type": "exact_match", "label": MARKUP, "value": "other"}],
        "classification": {"expected": "case.q", "predicted": "output"},
    }
    project.suite(**suite)
    project.commit()
    project.run()
    project.suite(**suite | {"prompt": suite["prompt"] | {"template": "{{q}}" + MARKUP}})
    project.run("--baseline", "HEAD")
    for view in VIEWS:
        page = visit(project.root / PAGE, urlencode({"view": view, "case": MARKUP}))
        assert page.locator("img, .planted").count() == 0
        assert page.title() == "Failed · promptjury report"
    expect(page.locator(".worst a").first).to_have_text(MARKUP)
    page = visit(project.root / PAGE, urlencode({"view": "cases", "case": MARKUP}))
    assert page.locator(".case pre.code").all_text_contents()[:2] == [MARKUP, MARKUP * 2]


def test_only_web_addresses_in_a_results_file_become_links(visit, project):
    project.suite()
    report = project.run().report | {"source_url": "javascript:void 0//", "run_url": "javascript:void 0"}
    project.write("theirs.json", json.dumps(report))
    project.cli("report", "theirs.json", "--out", "theirs")
    page = visit(project.root / "theirs/index.html", "view=cases&case=a")
    expect(page.locator(".case header")).to_contain_text("s.eval.yaml")
    assert page.locator("a:not([href^='#'])").count() == 0


def test_the_policy_stops_requests_and_other_scripts(browser, project, server):
    project.suite()
    project.run()
    server.calls.clear()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((project.root / PAGE).as_uri())
        post = "url => fetch(url, {method: 'POST', mode: 'no-cors', body: '{}'}).then(() => 'sent', () => 'refused')"
        assert page.evaluate(post, server.url) == "refused"
        add = "() => { try { document.body.innerHTML = '<b>'; } catch (error) { return error.name; } }"
        assert page.evaluate(add) == "TypeError"
    assert server.calls == []


def test_a_key_is_hidden_in_the_pages_compressed_data(open_report, project, monkeypatch):
    key = "sk-test-0123456789abcdefghij"
    monkeypatch.setenv("LOCAL_KEY", key)
    project.configure(local={"api_key_env": "LOCAL_KEY"})
    project.suite(description=f"Pasted by mistake: {key}")
    project.run()
    exported = open_report("view=export&format=json").locator(".preview").text_content()
    assert "Pasted by mistake" in exported
    assert key not in exported


def test_omitted_outputs_are_in_no_view(visit, project):
    project.suite(cases=[{"id": "a", "q": "private words"}])
    project.run("--omit-outputs")
    page = visit(project.root / PAGE, "view=cases&case=a")
    expect(page.locator(".case")).to_contain_text("Inputs and outputs were omitted")
    assert "private words" not in page.content()
    page = visit(project.root / PAGE, "view=export&format=json")
    assert "private words" not in page.locator(".preview").text_content()


def test_a_script_that_got_into_the_page_would_not_run(browser, project):
    project.suite()
    project.run()
    planted = "document.title = 'broken'"
    scripts = f'<script>{planted}</script><script src="data:text/javascript,{planted}"></script>'
    file = project.write("planted.html", project.read(PAGE).replace("<main>", f"<main>{scripts}").encode())
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(file.as_uri())
        page.wait_for_selector("nav [aria-current]")
        assert page.title() == "Passed · promptjury report"
