"""The report's Calibration view, and the marks that feed it."""

from playwright.sync_api import expect
from support.browser import column, listed, panel


def calibrate(project, page):
    """Downloads the page's marks, and runs the suite that it suggests."""
    page.locator(".total").get_by_role("button", name="Download").click()
    suite = page.locator(".marks pre").text_content()
    with page.expect_download() as started:
        page.locator(".marks").get_by_role("button", name="Download").click()
    started.value.save_as(project.root / "evals" / started.value.suggested_filename)
    project.write("evals/marks.eval.yaml", suite)
    return project.run("evals/marks.eval.yaml")


def test_calibration_shows_the_matrix_the_agreement_and_the_disagreements(visit, showcase):
    page = visit(showcase, "view=calibration")
    cells = ["9 both passed", "1 wrongly failed", "3 wrongly passed", "7 both failed"]
    expect(page.locator(".agreement a")).to_have_text(cells)
    expect(page.locator("#view .tiles .value")).to_have_text(["90%", "70%", "0.60"])
    expect(panel(page, "Threshold")).to_contain_text("agrees best")
    expect(column(panel(page, "Where they disagree"), "Case")).to_have_count(4)
    page.get_by_role("link", name="1 wrongly failed").click()
    expect(page.locator(".case-row b")).to_have_text(["reply-9"])


def test_a_calibration_runs_card_counts_agreement_and_not_passes(visit, showcase):
    card = visit(showcase).locator(".run", has_text="stored outputs")
    expect(card.locator("summary .tally")).to_have_text("16 of 20 agree with the labels")


def test_marks_are_downloaded_as_a_dataset_that_calibration_reads(open_report, project):
    rules = "Keep to the rules of the house.\n" * 20
    questions = {"a": "ok, one", "b": "ok, two", "c": "three", "d": "four"}
    project.suite(template=rules + "{{q}}", cases=[{"id": name, "q": q} for name, q in questions.items()])
    project.run()
    page = open_report("view=cases&sort=suite")
    assert listed(page) == list(questions)
    page.keyboard.type("jg" + "jb" + "jgb" + "jgg")  # The third mark is changed, and the fourth is taken back.
    page.reload()
    expect(page.get_by_role("button", name="Download 3 marks")).to_be_visible()
    outcome = calibrate(project, page)
    matrix = outcome.run["calibration"]["matrix"]
    assert matrix == {"both_pass": 1, "both_fail": 1, "wrongly_passed": 1, "wrongly_failed": 0}
    assert outcome.cases["c"]["messages"] == [{"role": "user", "content": rules + "three"}]


def test_a_marked_transcript_keeps_its_tool_calls(visit, showcase, project):
    page = visit(showcase, "view=cases&case=large-refund")
    page.keyboard.press("b")
    assertion = {"type": "trajectory", "expected": ["get_order", "get_policy", "refund"]}
    project.suite("agent", assertions=[assertion])
    attempt = calibrate(project, page).cases["large-refund"]["attempts"][0]
    assert attempt["status"] == "passed"
    assert attempt["output"] == "I have refunded 240 to your card."
    assert attempt["human_passed"] is False


def test_the_suggested_suite_tests_the_judge(open_report, project, server):
    server.answer = lambda call: {"reasoning": "Fine.", "score": 90} if call["model"] == "judge" else "ok"
    judge = {"type": "rubric_judge", "label": "tone: kind", "rubric": "The reply is kind."}
    project.suite(assertions=[{"type": "contains", "value": "ok"}, judge])
    project.run()
    page = open_report("view=cases&case=a")
    page.get_by_role("button", name="Bad").click()
    calibration = calibrate(project, page).run["calibration"]
    assert calibration["assertion"] == "tone: kind"
    assert calibration["matrix"]["wrongly_passed"] == 1
