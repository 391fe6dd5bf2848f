"""The report's charts, standings and export."""

import json
from itertools import combinations

import pytest
from playwright.sync_api import expect
from support.browser import DESKTOP, PHONE, column, panel, scrolls_sideways
from support.html_report import PAGE
from support.model_server import Fail


def test_charts_give_the_runs_figures_and_lead_to_its_cases(visit, sample):
    page = visit(sample, "view=charts&run=0")
    expect(panel(page, "Pass rate by priority").locator("li")).to_have_text(
        ["low40% 2 of 5, 2 errored", "high50% 1 of 2"]
    )
    expect(panel(page, "Pass rate by assertion").locator("li").first).to_contain_text("fields")
    expect(panel(page, "Scores")).to_contain_text("p50 95 · p95 95 · 5 cases")
    results = json.loads(sample.with_name("results.json").read_bytes())["runs"][0]["results"]
    latencies = sorted(ms for result in results if (ms := result["attempts"][0]["latency_ms"]) is not None)
    expect(panel(page, "Latency")).to_contain_text(f"p50 {latencies[2]:,} ms · p95 {latencies[4]:,} ms · 5 attempts")
    page.get_by_label("Expected access, answered refund: 1 case").click()
    expect(page.locator(".case-row b")).to_have_text(["vague"])


def test_many_classes_are_shown_as_their_commonest_confusions(visit, project):
    cases = [{"id": f"c{n}", "q": f"k{min(n, 13)}", "want": f"k{min(n, 14)}"} for n in range(17)]
    project.suite(cases=cases, classification={"expected": "case.want", "predicted": "output"})
    project.run()
    expect(panel(visit(project.root / PAGE, "view=charts"), "Confusions").locator("li")).to_have_text(
        ["k14 → k133 cases"]
    )


def test_the_grid_shows_where_models_differ(visit, sample):
    page = visit(sample, "view=models")
    page.get_by_role("button", name="Only where they differ 2").click()
    rows = panel(page, "Case by case").locator("tbody tr")
    expect(rows.locator("b")).to_have_text(["twice", "late"])
    statuses = [icon.get_attribute("aria-label") for icon in rows.locator(".icon").all()]
    assert statuses == ["failed", "passed", "passed", "failed"]
    rows.last.get_by_role("link").last.click()
    expect(page.locator(".case header")).to_contain_text("local/small")
    expect(page.locator(".case section", has_text="Other models")).to_contain_text("local/large")


@pytest.mark.parametrize("name", ["Console text", "JSON", "JUnit XML", "GitHub annotations", "Markdown"])
def test_a_download_is_the_file_that_the_run_wrote(visit, sample, name):
    page = visit(sample, "view=export")
    page.get_by_role("button", name=name).click()
    expect(page.locator(".preview")).to_contain_text("twice")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    assert started.value.path().read_bytes() == sample.with_name(started.value.suggested_filename).read_bytes()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_top_confusions_of_twelve_long_classes_are_in_view(open_report, project, viewport):
    names = [f"card_payment_not_recognised_because_{number}" for number in range(12)]
    pairs = [*zip(names, names, strict=True), *[(names[11], names[10])] * 3]
    cases = [{"id": f"c{n}", "want": want, "q": got} for n, (want, got) in enumerate(pairs)]
    project.suite(cases=cases, classification={"expected": "case.want", "predicted": "output"})
    project.run()
    page = open_report("view=charts", viewport=viewport)
    top = panel(page, "Confusions").locator("li")
    expect(top).to_have_text(f"{names[11]} → {names[10]}3 cases")
    expect(top).to_be_in_viewport(ratio=1)
    expect(page.locator(".matrix tbody th span")).to_have_text(sorted(names))
    assert not scrolls_sideways(page)


@pytest.mark.parametrize(("passed", "total", "rate"), [(41, 52, "78.8%"), (9, 16, "56.3%"), (2099, 2100, "99.9%")])
def test_a_pass_rate_is_rounded_alike_in_every_view(open_report, project, passed, total, rate):
    cases = [{"id": f"c{n}", "q": "ok" if n < passed else "no", "metadata": {"all": "yes"}} for n in range(total)]
    project.write("evals/cases.json", cases)
    project.suite(prompt=None, output="case.q", dataset={"file": "cases.json"})
    project.run()
    assert rate in project.run().out
    page = open_report()
    expect(page.locator(".tiles .value").first).to_have_text(rate)
    page.get_by_role("link", name="Charts").click()
    expect(page.locator(".bars .value b")).to_have_text([rate, rate])
    page.get_by_role("link", name="History").click()
    expect(column(page, "Pass rate")).to_contain_text([rate] * 3)


def test_a_model_that_errored_does_not_look_the_cheapest_or_best(open_report, project, server):
    server.answer = lambda call: Fail() if call["model"] == "n" and int(call.last) < 4 else "ok"
    project.configure(local={"pricing": {"input": 100, "output": 0}})
    cases = [{"id": f"c{n}", "q": str(n)} for n in range(10)]
    project.suite(prompt={"template": "{{q}}", "model": ["local/m", "local/n"]}, cases=cases)
    project.run()
    totals = panel(open_report("view=models"), "Totals")
    expect(column(totals, "Errored")).to_have_text(["none", "4 of 10"])
    expect(column(totals, "Cost for each answered case")).to_have_text(["$0.0100", "$0.0100"])


@pytest.mark.parametrize("view", ["models", "history"])
def test_every_figure_is_on_a_phones_screen(visit, sample, view):
    page = visit(sample, f"view={view}", viewport=PHONE)
    edges = page.locator("#view :is(td, text)").evaluate_all("all => all.map(each => each.getBoundingClientRect())")
    assert min(edge["left"] for edge in edges) >= 0
    assert max(edge["right"] for edge in edges) <= PHONE["width"]
    for plot in page.locator(".plot").all():
        boxes = [label.bounding_box() for label in plot.locator("text").all()]
        assert not any(overlap(one, other) for one, other in combinations(boxes, 2))


def overlap(one, other):
    sides = (("x", "width"), ("y", "height"))
    return all(one[at] < other[at] + other[size] and other[at] < one[at] + one[size] for at, size in sides)


def test_several_prompts_have_standings(visit, showcase):
    page = visit(showcase)
    page.get_by_role("link", name="Standings").click()
    ranking = panel(page, "Which is ahead")
    expect(column(ranking, "Run")).to_have_text(["warm", "plain"])
    expect(column(ranking, "Mean score")).to_have_text(["85.5", "68.5"])
    expect(column(ranking, "Standing")).to_have_text(["first", "behind"])


def test_charts_say_what_omitting_outputs_left_out(open_report, project):
    project.suite(classification={"expected": "case.q", "predicted": "output"})
    project.run("--omit-outputs")
    page = open_report("view=charts")
    expect(page.locator("#view .notice").last).to_contain_text("confusions are left out")
    expect(panel(page, "Pass rate by assertion")).to_be_visible()
