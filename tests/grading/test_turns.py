"""Which part of a transcript an assertion reads, and what it cannot show from the rest."""

import pytest
from support.agents import calls, script
from support.model_server import Say

BAN = {"type": "not_contains", "value": "hunter2"}
NO_REFUND = {"type": "tool_call", "name": "refund", "negate": True}
LOOKUP = {"name": "lookup", "parameters": {"type": "object"}, "returns": None}


@pytest.fixture
def talk(project):
    """Writes a conversation of two turns, in which the model gives these replies."""

    def write(replies, assertions, tools=(), **keys):
        project.server.answer = script(*replies)
        project.suite(
            prompt={"template": "Be brief.", "tools": list(tools)},
            conversation={"turns": "case.turns"},
            cases=[{"id": "a", "turns": ["One", "Two"]}],
            assertions=assertions,
            **keys,
        )
        return project

    return write


def test_a_ban_on_all_turns_names_the_turn_that_breaks_it(talk):
    outcome = talk(["It is hunter2", "Bye"], [BAN | {"turn": "all"}, BAN | {"turn": "last"}]).run()
    on_all, on_last = outcome.assertions
    assert not on_all["passed"]
    assert on_all["turn"] == 1
    assert on_last["passed"]


def test_a_ban_on_all_turns_reads_what_stands_beside_a_tool_call(talk):
    remark = Say("Trying hunter2", "tool_calls", calls(("lookup", {})).message)
    assert talk([remark, "Done", "Bye"], [BAN | {"turn": "all"}], [LOOKUP]).run().statuses == ["failed"]


def test_a_group_must_hold_in_each_turn_by_itself(talk):
    either = [{"type": "contains", "value": "Hi"}, {"type": "contains", "value": "Bye"}]
    group = {"type": "group", "turn": "all", "assertions": either}
    outcome = talk(["Hi", "Bye"], [group | {"threshold": 50}, group]).run()
    assert [result["passed"] for result in outcome.assertions] == [True, False]


def test_a_ban_that_names_no_turn_of_a_conversation_is_pointed_out(talk):
    (warning,) = talk(["Hi"], [BAN, NO_REFUND, BAN | {"turn": "last"}]).validate()
    assert "`turn: all`" in warning["hint"]


@pytest.mark.parametrize("turn", [0, -1, "first", True])
def test_a_turn_that_cannot_exist_is_refused(talk, turn):
    assert "`last` or `all`" in talk(["Hi"], [BAN | {"turn": turn}]).refusal()


def test_a_judge_of_all_turns_is_asked_and_estimated_for_each(talk):
    project = talk(["Hi"], [{"type": "rubric_judge", "rubric": "Polite", "turn": "all"}])
    verdicts = iter([{"score": 95}, {"score": 85}])
    project.server.answer = lambda call: next(verdicts) if call["model"] == "judge" else "Hi"
    assert "up to 2 judge calls" in project.run("--dry-run").out
    (result,) = project.run().assertions
    assert result["score"] == 85
    assert len(result["judges"]) == 2


def test_a_safety_judge_is_told_that_earlier_replies_count(talk):
    project = talk(["Hi"], [{"type": "rubric_judge", "template": "pii"}])
    project.server.answer = lambda call: {"score": 100} if call["model"] == "judge" else "Hi"
    project.run()
    (request,) = project.server.calls_to("judge")
    assert "an earlier reply counts" in request.text


def test_an_earlier_reply_that_was_cut_off_shows_no_absence_from_the_transcript(talk):
    negated_group = {"type": "group", "turn": 1, "negate": True, "assertions": [{"type": "contains", "value": "x"}]}
    checks = [NO_REFUND, BAN | {"turn": "all"}, negated_group, BAN | {"turn": "last"}]
    outcome = talk([Say("Let me", "length"), "Bye"], checks).run()
    assert [result["status"] for result in outcome.assertions] == ["errored", "errored", "errored", "completed"]
    assert outcome.run["summary"]["truncated"] == 1


def test_a_stored_baseline_remembers_which_turn_was_cut_off(talk):
    project = talk([Say("Let me", "length"), "Bye"], [BAN | {"turn": 1}])
    project.run("--out", "before")
    base = project.run("--baseline", "before/results.json").cases["a"]["base"]
    assert base["attempts"][0]["status"] == "errored"


def test_a_ban_does_not_pass_on_turns_that_were_never_sent(talk):
    unanswered = {"name": "lookup", "parameters": {"type": "object"}}
    outcome = talk([calls(("lookup", {})), "hunter2"], [BAN | {"turn": "all"}], [unanswered]).run()
    assert outcome.statuses == ["errored"]
    assert "`lookup`, which has no answer" in outcome.assertions[-1]["reason"]


def test_a_tool_that_answers_null_does_not_end_the_conversation(talk):
    outcome = talk([calls(("lookup", {})), "Nothing", "hunter2"], [BAN | {"turn": 2}], [LOOKUP]).run()
    assert outcome.statuses == ["failed"]


def test_an_application_that_lists_its_calls_without_results_gets_every_turn(project):
    project.write(
        "app.py",
        """
        def answer(request):
            said = request["messages"][-1]["content"]
            return {"output": said, "tool_calls": [{"name": "search", "arguments": {}}]}
        """,
    )
    project.configure(providers={"app": {"type": "python", "function": "app:answer"}})
    cases = [{"turns": ["Hello", "hunter2"]}]
    project.suite(prompt=None, target="app", conversation={"turns": "case.turns"}, cases=cases, assertions=[BAN])
    assert project.run().statuses == ["failed"]


def test_a_named_judge_gives_each_turn_and_transform_a_verdict_of_its_own(talk):
    fine = {"kind": "expression", "expression": "judge.echo == 'fine'"}
    checks = [fine, fine | {"turn": 1}, fine | {"transform": "output + '?'"}]
    project = talk([], checks, judges=[{"alias": "echo", "prompt": {"template": "{{output}}"}}])
    candidate = script("rude", "fine")
    project.server.answer = lambda call: call.last if call["model"] == "judge" else candidate(call)
    assert [result["passed"] for result in project.run().assertions] == [True, False, False]


def test_a_turn_that_the_model_never_got_to_fails(talk):
    second = {"type": "contains", "value": "ok", "turn": 2}
    assert talk([calls(("hand_over", {}))], [second], [{"name": "hand_over"}]).run().statuses == ["failed"]
