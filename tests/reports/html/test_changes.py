"""The report's Changes view."""

from playwright.sync_api import expect
from support.browser import column, panel

ROUTING = "view=changes&run=4"


def test_a_mixed_comparison_shows_its_broken_and_fixed_cases_with_both_outputs(visit, showcase):
    page = visit(showcase, ROUTING)
    expect(page.locator(".lead .badge")).to_have_text(["mixed", "1 regressed", "2 fixed"])
    expect(page.locator("#view .tiles")).to_contain_text("+9.1 points")
    broken = panel(page, "Broken")
    expect(broken.get_by_role("link")).to_have_text("I paid for two lamps but only one came")
    expect(broken.locator("pre")).to_have_text(["shipping", "billing"])
    expect(panel(page, "Fixed").locator("pre")).to_have_text(["shipping", "billing", "account", "billing"])


def test_a_slice_shows_its_change_and_leads_to_its_cases(visit, showcase):
    page = visit(showcase, ROUTING)
    email = panel(page, "Slices").locator("tr", has_text="channel=email")
    expect(column(email, "Baseline")).to_have_text("83.3%")
    expect(column(email, "This change")).to_have_text("100%")
    email.get_by_role("link").click()
    expect(page.locator(".case-row")).to_have_count(6)


def test_a_fall_in_scores_is_shown_although_every_case_passes(open_report, project, server):
    def answer(call):
        if call["model"] != "judge":
            return call.last
        return {"reasoning": "Fine.", "score": 82 if "Briefly" in call.text else 96}

    server.answer = answer
    suite = {
        "cases": [{"id": f"c{n}", "q": f"question {n}"} for n in range(10)],
        "assertions": [{"type": "rubric_judge", "label": "quality", "rubric": "Good."}],
    }
    project.suite(**suite)
    project.commit()
    project.suite(template="Briefly: {{q}}", **suite)
    project.run("--baseline", "HEAD")
    scores = panel(open_report("view=changes"), "Scores")
    expect(column(scores, "Name")).to_have_text("quality worse")
    expect(column(scores, "Change in points (95% CI)")).to_contain_text("−14.0")


def test_pairwise_verdicts_are_counted_and_explained(visit, showcase):
    page = visit(showcase, "view=changes&run=5")
    verdicts = panel(page, "Which is better")
    expect(verdicts.locator(".badge")).to_have_text(["4 wins", "1 tie", "1 loss"])
    expect(verdicts).to_contain_text("the order decided 1 case")
    panel(page, "Losses").get_by_role("link").click()
    section = page.locator(".case section", has_text="Which is better")
    expect(section).to_contain_text("The judge preferred the baseline's output in both orders.")
    expect(section.locator(".judge")).to_have_count(2)


def test_an_agents_broken_case_shows_the_tools_that_each_side_called(visit, showcase):
    broken = panel(visit(showcase, "view=changes&run=0"), "Broken")
    expect(broken.locator("pre").first).to_contain_text("get_order → get_policy → ask_approval")
    expect(broken.locator("pre").last).to_contain_text("get_order → get_policy → refund")
