import pytest
from support.agents import calls, script
from support.model_server import Fail, Say

GOAL = {"goal": "Learn the capital of {{country}}.", "model": "local/user", "max_turns": 3}


def scripted(project, turns=("Hello", "And Norway?"), **keys):
    keys.setdefault("prompt", {"template": "Be brief."})
    project.suite(conversation={"turns": "case.turns"}, cases=[{"id": "a", "turns": list(turns)}], **keys)


def simulated(project, user, **keys):
    project.suite(template="Secret rules.", conversation={"user": GOAL}, cases=[{"country": "Norway"}], **keys)
    project.server.answer = lambda call: user(call) if call["model"] == "user" else "ok, Oslo"


def spoken(call):
    return [(message["role"], message["content"]) for message in call["messages"]]


def test_each_turn_follows_the_real_reply_to_the_one_before(project):
    scripted(project)
    project.server.answer = script("Hi", "ok, Oslo")
    assert project.run().statuses == ["passed"]
    first, second = map(spoken, project.server.calls)
    assert first == [("system", "Be brief."), ("user", "Hello")]
    assert second == [*first, ("assistant", "Hi"), ("user", "And Norway?")]


def test_a_prompt_that_ends_with_the_user_is_the_first_turn(project):
    scripted(project, ["More"], prompt={"messages": [{"role": "user", "content": "Start"}]})
    project.server.answer = script("Hi", "ok")
    project.run()
    assert spoken(project.server.calls[1]) == [("user", "Start"), ("assistant", "Hi"), ("user", "More")]


@pytest.mark.parametrize(("turn", "status"), [(1, "passed"), (2, "failed")])
def test_an_assertion_can_grade_any_turn(project, turn, status):
    scripted(project, assertions=[{"type": "contains", "value": "Hi", "turn": turn}])
    project.server.answer = script("Hi", "Oslo")
    assert project.run().statuses == [status]


def test_a_stored_conversation_is_graded_again_turn_by_turn(project):
    scripted(project, assertions=[{"type": "contains", "value": "Hi", "turn": 1}])
    project.server.answer = script("Hi", "Oslo")
    project.run()
    assert project.run("--baseline", "latest").cases["a"]["base"]["status"] == "passed"


def test_tools_are_answered_inside_each_turn(project):
    scripted(project, prompt={"template": "Be brief.", "tools": [{"name": "look", "returns": "found"}]})
    project.server.answer = script(calls(("look", {})), "Hi", calls(("look", {})), "ok")
    attempt = project.run().cases["a"]["attempts"][0]
    answer = ["assistant", "tool", "assistant"]
    assert [message["role"] for message in attempt["messages"]] == [*answer, "user", *answer]
    assert attempt["steps"] == 4


def test_an_empty_reply_in_the_middle_errors_the_case(project):
    scripted(project)
    project.server.answer = script(Say(""), "ok")
    assert project.run().cases["a"]["attempts"][0]["error"] == "in turn 1, the reply is empty"


@pytest.mark.parametrize("turns", [["Hi"] * 101, [{"role": "assistant", "content": "Hi"}]], ids=["long", "role"])
def test_turns_that_cannot_be_sent_are_refused_before_any_call(project, turns):
    scripted(project, turns)
    assert "turn" in project.refusal()


def test_a_model_plays_the_user_until_it_is_done(project):
    simulated(project, script("What is the capital?", "[DONE]"))
    assert project.run().statuses == ["passed"]
    (asked,) = project.server.calls_to("m")
    assert spoken(asked) == [("system", "Secret rules."), ("user", "What is the capital?")]


def test_the_simulated_user_sees_its_goal_and_the_replies_and_nothing_else(project):
    simulated(project, script("Capital?", "[DONE]"), assertions=[{"type": "not_contains", "value": "Bergen"}])
    project.run()
    seen = project.server.calls_to("user")[-1].text
    assert "Learn the capital of Norway." in seen
    assert "ok, Oslo" in seen
    assert "Bergen" not in seen
    assert "Secret rules" not in seen


def test_the_simulated_user_stops_at_its_limit_and_its_cost_is_apart(project):
    project.configure(local={"pricing": {"input": 10_000, "output": 0}})  # one dollar a call
    simulated(project, script("Again?"))
    attempt = project.run().run["results"][0]["attempts"][0]
    assert len(project.server.calls_to("m")) == 3
    assert float(attempt["cost_usd"]) == 3
    assert float(attempt["user_cost_usd"]) == 3


@pytest.mark.parametrize("fault", [Fail(), Say(""), Say("What is", "length")], ids=["error", "empty", "cut off"])
def test_a_fault_of_the_simulated_user_is_an_error_and_no_failure(project, fault):
    simulated(project, script("Capital?", fault), assertions=[{"type": "contains", "value": "Bergen"}])
    outcome = project.run()
    assert outcome.statuses == ["errored"]
    assert "the simulated user failed" in outcome.run["results"][0]["attempts"][0]["error"]


def test_an_application_gets_the_conversation_so_far(project):
    project.write("app.py", "def answer(request):\n    return 'ok ' + str(len(request['messages']))\n")
    project.configure(providers={"app": {"type": "python", "function": "app:answer"}})
    scripted(project, prompt=None, target="app")
    assert project.run().cases["a"]["attempts"][0]["output"] == "ok 3"


def test_a_simulated_user_that_marks_its_first_question_as_done_still_asks_it(project):
    simulated(project, lambda call: "What is the capital? [DONE]")
    assert project.run().statuses == ["passed"]
    (request,) = project.server.calls_to("m")
    assert request.last == "What is the capital?"


def test_a_stored_baseline_keeps_the_cost_of_its_simulated_user(project):
    project.configure(local={"pricing": {"input": 1, "output": 1}})
    simulated(project, lambda call: "What is the capital?")
    project.run("--out", "before")
    (result,) = project.run("--baseline", "before/results.json").run["results"]
    assert result["base"]["attempts"][0]["user_cost_usd"] == result["attempts"][0]["user_cost_usd"]
