"""One case in the report, and the assertion builder."""

import itertools
import json
import shlex

import pytest
import yaml
from playwright.sync_api import expect
from support.browser import browser, copied, visit  # noqa: F401
from support.html_report import PAGE, RULES, sample  # noqa: F401
from support.model_server import Say

from promptjury.grading.registry import METRICS

# ruff: noqa: F811


def case(name):
    return f"view=cases&run=0&case={name}"


def test_a_regression_shows_both_outputs_with_the_changed_words(visit, sample):
    page = visit(sample, case("twice"))
    assert page.locator("del").all_text_contents() == ["refund", "refund"]
    assert page.locator("ins").all_text_contents() == ["access", "access"]
    expect(page.locator("header .callout")).to_contain_text("on fresh samples the baseline passed")
    expect(page.locator(".assertions > li").first).to_contain_text("passed at the baseline")


def test_assertions_show_their_leaves_and_the_judges_reasoning(visit, sample):
    page = visit(sample, case("vague"))
    assert page.locator(".leaves tbody tr").first.locator("td").all_text_contents() == ["topic", '"access"', '"refund"']
    expect(page.locator(".assertions > li", has_text="tone")).to_contain_text("It apologises before anything else.")


def test_the_conversation_is_as_sent_with_thumbnails_and_thinking_folded(visit, sample):
    page = visit(sample, case("photo"))
    assert page.locator(".turn .text").all_text_contents() == [f"{RULES}\nBe brief.", "The box came like this"]
    page.get_by_alt_text("Thumbnail of box.png").evaluate("image => image.decode()")
    expect(page.get_by_text("Which team is it?").first).to_be_hidden()
    page.get_by_text("Thinking").first.click()
    expect(page.get_by_text("Which team is it?").first).to_be_visible()


def test_each_message_is_whole_whatever_it_shares_with_the_first(visit, project, server):
    fixed = "🙂 é " * 60
    questions = ["one", "one one", "", "on", "🙂", "one"]
    project.suite(template=fixed + "{{q}}" + fixed, cases=[{"id": f"c{n}", "q": q} for n, q in enumerate(questions)])
    project.run()
    page = visit(project.root / PAGE, "view=cases&sort=suite")
    for question in questions:
        page.keyboard.press("j")
        assert page.locator(".turn .text").text_content() == fixed + question + fixed


def test_json_is_laid_out_with_its_numbers_intact_and_can_be_seen_raw(visit, sample):
    page = visit(sample, case("late"))
    output = page.locator(".case pre.code").first
    assert '\n  "ticket": 9007199254740993,\n' in output.text_content()
    page.get_by_label("Raw text").check()
    assert output.text_content().startswith('{"topic":"parcel","urgent":false,')


def test_the_source_is_linked_and_the_command_quoted(visit, sample):
    page = visit(sample, case("it's locked"))
    link = page.locator(".case header").get_by_role("link", name="support.eval.yaml")
    line = int(link.text_content().rpartition(":")[2])
    assert "it's locked" in (sample.parents[1] / "evals/support.eval.yaml").read_text().splitlines()[line - 1]
    assert link.get_attribute("href").startswith("https://git.example/acme/shop/blob/")
    assert link.get_attribute("href").endswith(f"/evals/support.eval.yaml#L{line}")
    page.keyboard.press("c")
    words = ["promptjury", "run", "evals/support.eval.yaml", "--model", "local/large", "--case", "it's locked"]
    assert shlex.split(copied(page)) == words


def test_each_attempt_has_a_tab_and_the_telling_one_opens(visit, project, server):
    replies = itertools.cycle(["ok", "not so", "ok"])
    server.answer = lambda call: next(replies)
    project.suite(sampling={"samples": 3})
    project.run("--concurrency", "1")
    page = visit(project.root / PAGE, case("a"))
    expect(page.locator(".case [aria-pressed=true]")).to_contain_text("Attempt 2")
    expect(page.locator(".case pre.code").first).to_have_text("not so")
    page.keyboard.press("]")
    expect(page.locator(".case pre.code").first).to_have_text("ok")
    assert "attempt=3" in page.url


def test_tool_calls_and_retries_are_shown(visit, project, server):
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": '{"order": 41}'}}
    server.answer = lambda _: Say(None, "tool_calls", {"tool_calls": [call]})
    project.suite()
    project.run()
    project.cli("retry", "latest", "a")
    page = visit(project.root / PAGE, case("a"))
    expect(page.locator(".tool-call")).to_contain_text('refund{ "order": 41 }')
    expect(page.locator(".case header")).to_contain_text("retried 1 time")


def test_the_builder_has_a_form_for_every_type(visit, sample):
    page = visit(sample, case("late"))
    page.keyboard.press("a")
    types = page.get_by_label("Type", exact=True)
    offered = types.locator("option").all_text_contents()
    assert {"contains", "rubric_judge", "expression"} <= set(offered)
    for name in offered:
        types.select_option(name)
        assert sorted(page.locator(".field b").all_text_contents()) == sorted(METRICS[name].model_fields)
    types.select_option("expression")
    expect(page.locator(".snippet")).to_have_text("- kind: expression")
    expect(page.locator(".problem")).to_have_text("expression is required")
    expect(page.get_by_role("button", name="Copy", exact=True)).to_be_disabled()


@pytest.mark.parametrize(("syntax", "read"), [("YAML", lambda text: yaml.safe_load(text)[0]), ("JSON", json.loads)])
def test_a_built_assertion_passes_when_pasted_into_the_suite(visit, project, syntax, read):
    output = {"no": "on", "n": 9007199254740993, "text": 'a: "b"\n# c\u2028', "list": [None, 1.5, "1"]}
    only = {"id": "a", "q": json.dumps(output)}
    project.suite(cases=[only])
    project.run()
    page = visit(project.root / PAGE, case("a"))
    page.get_by_role("button", name="Build an assertion").click()
    page.get_by_label("Type", exact=True).select_option("json_deep_compare")
    page.get_by_role("button", name="this output").click()
    page.locator("[name=threshold]").fill("99")
    page.get_by_label("Syntax").select_option(syntax)
    page.get_by_role("button", name="Copy", exact=True).click()
    built = read(copied(page))
    assert built == {"type": "json_deep_compare", "expected": output, "threshold": 99}
    project.suite(cases=[only | {"assertions": [built]}], assertions=None)
    assert project.run().code == 0
