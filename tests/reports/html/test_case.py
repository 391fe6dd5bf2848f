"""One case in the report."""

import itertools
import shlex

from playwright.sync_api import expect
from support.agents import calls
from support.browser import copied
from support.html_report import PAGE, RULES
from support.model_server import Say


def case(name):
    return f"view=cases&run=0&case={name}"


def test_a_regression_shows_both_outputs_with_the_changed_words(visit, sample):
    page = visit(sample, case("twice"))
    assert page.locator(".case del").all_text_contents() == ["refund", "refund"]
    assert page.locator(".case ins").all_text_contents() == ["access", "access"]
    expect(page.locator("header .callout")).to_contain_text("times at the baseline")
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
    words = shlex.split(copied(page))
    assert words[:3] == ["promptjury", "run", "evals/support.eval.yaml"]
    assert words[words.index("--case") + 1] == "it's locked"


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
    expect(page.locator(".step.call")).to_contain_text('refund{"order": 41}')
    expect(page.locator(".case header")).to_contain_text("retried 1 time")


def test_the_command_really_runs_the_case_again_as_it_ran(open_report, project, server):
    project.suite(cases=[{"id": "a", "q": "ok"}, {"id": "b", "q": "ok too"}])
    project.commit()
    project.run("--baseline", "HEAD", "--samples", "2")
    page = open_report(case("a"))
    page.get_by_role("button", name="Copy command").click()
    server.calls.clear()
    again = project.cli(*shlex.split(copied(page))[1:])
    assert [call.last for call in server.calls] == ["ok", "ok"]
    assert again.run["comparison"]["baseline"] == "HEAD"


def test_the_accept_command_makes_the_case_a_known_failure(open_report, project):
    project.suite(cases=[{"id": "it's hard", "q": "no"}, {"id": "b", "q": "ok"}])
    assert project.run().code == 1
    page = open_report(case("it's hard"))
    copy = page.get_by_role("button", name="Copy accept command")
    expect(copy).to_be_disabled()
    page.get_by_label("Why may this case fail").fill("The policy isn't written")
    copy.click()
    assert project.cli(*shlex.split(copied(page))[1:]).code == 0
    assert project.run().code == 0

    page = open_report()
    expect(page.locator(".known li")).to_contain_text("The policy isn't written")
    page.locator(".known").get_by_role("link").click()
    expect(page.locator(".callout.known_failure")).to_contain_text("counts toward no check")
    expect(page.get_by_role("button", name="Copy accept command")).to_have_count(0)


def test_unlabelled_assertions_of_one_type_are_each_paired_with_their_own_baseline(open_report, project):
    assertions = [{"type": "contains", "value": word} for word in ("kept", "never", "lost")]
    project.suite(template="kept lost {{q}}", assertions=assertions)
    project.commit()
    project.suite(template="kept {{q}}", assertions=assertions)
    project.run("--baseline", "HEAD")
    items = open_report(case("a")).locator(".assertions > li")
    expect(items.filter(has_text='"never"')).not_to_contain_text("at the baseline")
    expect(items.filter(has_text='"lost"')).to_contain_text("passed at the baseline")


def test_a_long_template_shows_the_cases_words_and_folds_the_rest(open_report, project):
    rules = "Follow every rule of the house. " * 100
    project.suite(template=f"{rules}Question: {{{{q}}}}\n{rules}", cases=[{"id": "a", "q": "Where is my walrus?"}])
    project.run()
    message = open_report(case("a")).locator(".turn .text")
    expect(message.locator("mark")).to_have_text("Where is my walrus?")
    expect(message.locator("mark")).to_be_in_viewport()
    assert len(message.inner_text()) < 300
    message.get_by_role("button").first.click()
    assert len(message.inner_text()) > len(rules)


def test_a_long_output_leaves_the_assertions_in_view(open_report, project, server):
    server.answer = lambda call: "A line of a long answer.\n" * 400
    project.suite()
    project.run()
    page = open_report(case("a"))
    expect(page.locator(".assertions > li")).to_be_in_viewport()
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".assertions > li")).not_to_be_in_viewport()


def test_small_edits_far_apart_in_a_long_paragraph_are_marked_and_in_view(open_report, project, server):
    middle = " ".join(f"word{number}" for number in range(3000))
    server.answer = lambda call: f"{middle} {call.last} {middle} {call.last} {middle}"
    project.suite(template="old")
    project.commit()
    project.suite(template="new")
    project.run("--baseline", "HEAD")
    page = open_report(case("a"))
    expect(page.locator(".case del")).to_have_text(["old", "old"])
    expect(page.locator(".case ins")).to_have_text(["new", "new"])
    expect(page.locator(".case ins").last).to_be_in_viewport()


def test_two_transcripts_stand_side_by_side_from_their_first_difference(visit, showcase):
    page = visit(showcase, "view=cases&case=large-refund")
    expect(page.locator(".shared .tool-name")).to_have_text(["get_order", "get_policy"])
    expect(page.locator(".shared")).to_contain_text("Refunds over 100 need approval.")
    flagged = page.locator(".fork .step", has_text="First difference")
    expect(flagged.locator(".tool-name")).to_have_text(["ask_approval", "refund"])
    before, after = (step.bounding_box() for step in flagged.all())
    assert before["y"] == after["y"]
    assert before["x"] < after["x"]
    expect(page.locator(".leaves tr", has_text="missing")).to_contain_text("ask_approval")


def test_the_first_different_call_is_marked_where_the_wording_differs_earlier(open_report, project, server):
    def answer(call):
        if call["messages"][-1]["role"] == "tool":
            return "ok"
        reply = calls(
            ("look", {"b": 1, "a": 2} if "old" in call.text else {"a": 2, "b": 1}), ("pay", {"by": call.last})
        )
        reply.content = f"I heard {call.last}"
        return reply

    server.answer = answer
    tools = [{"name": name, "returns": "done"} for name in ("look", "pay")]
    project.suite(prompt={"template": "old", "tools": tools})
    project.commit()
    project.suite(prompt={"template": "new", "tools": tools})
    project.run("--baseline", "HEAD")
    page = open_report(case("a"))
    expect(page.locator(".step", has_text="First difference").last).to_contain_text("I heard new")
    expect(page.locator(".step", has_text="First different call").locator(".tool-name")).to_have_text(["pay", "pay"])
    expect(page.locator(".step.call ins")).to_have_text("new")


def test_an_output_that_was_written_anew_is_not_marked_word_by_word(open_report, project, server):
    server.answer = lambda call: " ".join(f"the {call.last}{number}" for number in range(40))
    project.suite(template="before")
    project.commit()
    project.suite(template="afterwards")
    project.run("--baseline", "HEAD")
    page = open_report(case("a"))
    expect(page.locator(".sides pre").last).to_contain_text("afterwards39")
    expect(page.locator(".case :is(ins, del)")).to_have_count(0)


def test_a_conversation_is_a_timeline_of_both_speakers(open_report, project):
    cases = [{"id": "a", "turns": ["Hello", "ok, thanks"]}]
    project.suite(template="Be kind.", conversation={"turns": "case.turns"}, cases=cases)
    project.run()
    page = open_report(case("a"))
    expect(page.locator(".turn .text")).to_have_text(["Be kind.", "Hello"])
    expect(page.locator(".step")).to_have_text(["AssistantHello", "Userok, thanks", "Assistantok, thanks"])
