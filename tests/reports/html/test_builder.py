"""The report's assertion builder."""

import json

import pytest
import yaml
from playwright.sync_api import expect
from support.browser import copied

from promptjury.common.assets import asset
from promptjury.grading.registry import METRICS
from promptjury.reports.html import schemas


@pytest.fixture
def builder(open_report, project, server):
    """Runs a suite whose one case gets `output`, and opens the builder at a type of assertion."""

    def open_builder(output, assertion_type, **suite):
        server.answer = lambda call: output
        project.suite(**suite)
        project.run()
        page = open_report("view=cases&case=a")
        page.get_by_role("button", name="Build an assertion").click()
        page.get_by_label("Type", exact=True).select_option(assertion_type)
        return page

    return open_builder


def copy_button(page):
    return page.get_by_role("button", name="Copy", exact=True)


def snippet(page):
    copy_button(page).click()
    return copied(page)


def run_with(project, yaml_snippet):
    project.suite(cases=[{"id": "a", "q": "ok", "assertions": yaml.safe_load(yaml_snippet)}], assertions=None)
    return project.run()


def test_the_stored_schemas_are_up_to_date():
    assert asset(schemas.FILE) == schemas.generate(), "Run `python docs/generate.py`."


def test_the_builder_has_a_form_for_every_type(builder):
    page = builder("ok", "expression")
    expect(page.locator(".snippet")).to_have_text("- kind: expression")
    expect(page.locator(".problem")).to_have_text("expression is required")
    expect(copy_button(page)).to_be_disabled()
    types = page.get_by_label("Type", exact=True)
    offered = types.locator("option").all_text_contents()
    assert {"contains", "rubric_judge", "expression"} <= set(offered)
    for name in offered:
        types.select_option(name)
        keys = METRICS[name].model_json_schema()["properties"]
        assert sorted(page.locator(".field b").all_text_contents()) == sorted(keys)


def test_an_empty_form_can_be_copied_only_if_it_validates(builder, project):
    page = builder("ok", "contains")
    types = page.get_by_label("Type", exact=True)
    offered = []
    for name in types.locator("option").all_text_contents():
        types.select_option(name)
        if copy_button(page).is_enabled():
            offered += yaml.safe_load(page.locator(".snippet").text_content())
    assert offered
    project.suite(cases=[{"id": "a", "q": "ok", "assertions": offered}])
    assert project.validate() == []


@pytest.mark.parametrize(
    ("assertion_type", "fields"),
    [
        ("regex", {"value": "(unclosed"}),
        ("contains", {"value": "ok", "turn": "0"}),
        ("contains", {"value": "ok", "turn": "first"}),
        ("rubric_judge", {"rubric": "Kind.", "threshold": "101"}),
        ("rubric_judge", {"rubric": "Kind.", "template": "pii"}),
        ("tool_call", {"name": "refund", "arguments": "[1]"}),
        ("json_deep_compare", {"expected": '{"a": '}),
    ],
)
def test_an_invalid_assertion_cannot_be_copied(builder, assertion_type, fields):
    page = builder("ok", assertion_type)
    for name, text in fields.items():
        page.locator(f"[name={name}]").fill(text)
    expect(copy_button(page)).to_be_disabled()


def test_a_built_assertion_passes_when_pasted_into_the_suite(builder, project):
    output = {"no": "on", "n": 9007199254740993, "text": 'a: "b"\n# c\u2028', "list": [None, 1.5, "1"]}
    page = builder(json.dumps(output), "json_deep_compare")
    page.get_by_role("button", name="this output").click()
    page.locator("[name=threshold]").fill("99")
    built = snippet(page)
    assert yaml.safe_load(built) == [{"type": "json_deep_compare", "expected": output, "threshold": 99}]
    assert run_with(project, built).code == 0


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("cases.csv", "id,q\na,hi\n", "id,q,assertions\na,hi,SNIPPET\n"),
        ("cases.tsv", "id\tq\na\thi\n", "id\tq\tassertions\na\thi\tSNIPPET\n"),
        ("cases.jsonl", '{"id": "a", "q": "hi"}\n', '{"id": "a", "q": "hi", SNIPPET}\n'),
        ("cases.json", '[{"id": "a", "q": "hi"}]', '[{"id": "a", "q": "hi", SNIPPET}]'),
    ],
)
def test_the_snippet_fits_the_cases_own_file(builder, project, file, before, after):
    project.write(f"evals/{file}", before)
    page = builder('Well, "yes"\r\nand\tno', "exact_match", dataset={"file": file})
    page.get_by_role("button", name="this output").click()
    project.write(f"evals/{file}", after.replace("SNIPPET", snippet(page)))
    project.suite(dataset={"file": file}, assertions=None)
    assert project.run().code == 0


def test_each_field_that_is_offered_passes_on_its_output(builder, project):
    output = {"a.b": 1, "": 2, "text": "12", "empty": "", "none": None, "list": [{"x": "one\r\ntwo"}]}
    page = builder(json.dumps(output), "json_field")
    offers = page.locator(".builder .chip")
    expect(offers).to_have_text(["text", "empty", "none", "list.0.x"])
    snippets = []
    for offer in offers.all():
        offer.click()
        snippets.append(page.locator(".snippet").text_content())
    assert run_with(project, "".join(snippets)).code == 0


def test_a_clipped_output_is_not_offered(builder):
    page = builder("long " * 600_000, "exact_match")
    expect(page.locator("[name=value]")).to_be_visible()
    expect(page.get_by_text("Fill from")).to_have_count(0)
