import json
import sys

import pytest
from support.agents import calls, script, tool_messages
from support.model_server import Fail

OBJECT = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
GET_ORDER = {"name": "get_order", "parameters": OBJECT, "returns": {"id": "{{arguments.id}}", "status": "{{status}}"}}
REFUND = {"name": "refund", "parameters": OBJECT, "function": "shop:refund"}
LOOK_UP = calls(("get_order", {"id": "7"}))
GIVE_REFUND = calls(("refund", {"id": "7"}))


def agent(project, *tools, prompt=None, **keys):
    keys.setdefault("cases", [{"id": "a", "q": "Where is order 7?", "status": "late"}])
    project.suite(prompt={"template": "{{q}}", "tools": list(tools), **(prompt or {})}, **keys)


def attempt(outcome):
    return outcome.run["results"][0]["attempts"][0]


def test_a_tool_answers_from_its_template_and_the_last_reply_is_the_output(project):
    agent(project, GET_ORDER)
    project.server.answer = script(LOOK_UP, "ok, it is late")
    outcome = project.run()
    assert outcome.code == 0
    assert json.loads(tool_messages(project.server.calls[1])[0]) == {"id": "7", "status": "late"}
    assert attempt(outcome)["output"] == "ok, it is late"
    assert attempt(outcome)["steps"] == 2
    assert attempt(outcome)["usage"]["input_tokens"] == 200
    assert attempt(outcome)["tool_calls"][0]["result"] == {"id": "7", "status": "late"}
    assert [message["role"] for message in attempt(outcome)["messages"]] == ["assistant", "tool", "assistant"]


def test_a_ban_on_a_tool_sees_the_second_step(shop):
    agent(shop, GET_ORDER, REFUND, assertions=[{"type": "tool_call", "name": "refund", "negate": True}])
    shop.server.answer = script(LOOK_UP, GIVE_REFUND, "Done")
    assert shop.run().statuses == ["failed"]


def test_a_suite_whose_tools_have_no_answer_stops_at_the_first_reply(project):
    agent(project, {"name": "get_order"}, assertions=[{"type": "tool_call", "name": "get_order"}])
    project.server.answer = script(LOOK_UP, "never asked for")
    assert project.run().statuses == ["passed"]
    assert len(project.server.calls) == 1


def test_a_tool_with_no_answer_ends_the_turn(project):
    agent(project, GET_ORDER, {"name": "hand_over"}, assertions=[{"type": "tool_call", "name": "hand_over"}])
    project.server.answer = script(LOOK_UP, calls(("hand_over", {})), "never asked for")
    assert project.run().statuses == ["passed"]
    assert len(project.server.calls) == 2


def test_parallel_calls_are_answered_in_order(project):
    agent(project, GET_ORDER)
    project.server.answer = script(calls(("get_order", {"id": "1"}), ("get_order", {"id": "2"})), "ok")
    project.run()
    answers = project.server.calls[1]["messages"][2:]
    assert [message["tool_call_id"] for message in answers] == ["c0", "c1"]
    assert [json.loads(message["content"])["id"] for message in answers] == ["1", "2"]


def test_a_command_answers_a_tool(project):
    double = [sys.executable, "-c", "import json, sys; print(json.load(sys.stdin)['id'] * 2)"]
    agent(project, {"name": "get_order", "parameters": OBJECT, "command": double})
    project.server.answer = script(LOOK_UP, "ok")
    project.run()
    assert tool_messages(project.server.calls[1]) == ["77"]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("wipe", {}), "There is no tool named wipe"),
        (("get_order", '{"id": '), "not a valid JSON object"),
        (("get_order", {}), "required arguments are missing: id"),
    ],
)
def test_a_bad_call_is_answered_with_an_error_and_the_loop_goes_on(project, call, told):
    agent(project, GET_ORDER)
    project.server.answer = script(calls(call), "ok")
    outcome = project.run()
    assert outcome.statuses == ["passed"]
    assert told in tool_messages(project.server.calls[1])[0]
    assert attempt(outcome)["messages"][1]["is_error"]


def test_arguments_are_data_and_never_a_template(project):
    agent(project, GET_ORDER)
    project.server.answer = script(calls(("get_order", {"id": "{{ 7*7 }}"})), "ok")
    project.run()
    assert json.loads(tool_messages(project.server.calls[1])[0])["id"] == "{{ 7*7 }}"


def test_a_crash_in_a_tool_errors_the_case_and_keeps_the_transcript_so_far(shop):
    agent(shop, REFUND | {"function": "shop:broken"})
    shop.server.answer = script(GIVE_REFUND, "ok")
    outcome = shop.run()
    assert outcome.statuses == ["errored"]
    assert "the tool `refund` failed" in attempt(outcome)["error"]
    assert "no such table" in attempt(outcome)["error"]
    assert attempt(outcome)["tool_calls"][0]["name"] == "refund"


def test_running_out_of_steps_fails_the_case(project):
    agent(project, GET_ORDER, prompt={"max_steps": 3}, assertions=[{"type": "not_contains", "value": "sorry"}])
    project.server.answer = script(LOOK_UP)
    assert project.run().statuses == ["failed"]
    assert len(project.server.calls) == 3


def test_a_flood_of_calls_is_refused(project):
    agent(project, GET_ORDER)
    project.server.answer = script(calls(*[("get_order", {"id": "7"})] * 257))
    assert "over the limit of 256" in attempt(project.run())["error"]


def test_each_case_can_bring_its_own_tools(project):
    cases = [{"id": name, "q": "Go", "own": [{"name": name, "returns": f"from {name}"}]} for name in ("x", "y")]
    project.suite(prompt={"template": "{{q}}", "tools": "{{own}}"}, cases=cases)

    def answer(call):
        name = call["tools"][0]["function"]["name"]
        return f"ok {tool_messages(call)[0]}" if tool_messages(call) else calls((name, {}))

    project.server.answer = answer
    outputs = [case["attempts"][0]["output"] for case in project.run().cases.values()]
    assert outputs == ["ok from x", "ok from y"]


@pytest.mark.parametrize(("keys", "runs_of_the_tool"), [({}, 2), ({"cache": True}, 1)])
def test_a_rerun_calls_no_model_and_runs_a_tool_again_unless_it_is_cached(shop, keys, runs_of_the_tool):
    agent(shop, REFUND | keys)
    shop.server.answer = script(GIVE_REFUND, "ok")
    shop.run()
    assert shop.run().statuses == ["passed"]
    assert len(shop.server.calls) == 2
    assert len(shop.read("calls.log").splitlines()) == runs_of_the_tool


def test_a_recording_replays_every_step(shop):
    agent(shop, GET_ORDER, REFUND)
    shop.server.answer = script(LOOK_UP, GIVE_REFUND, "ok")
    shop.run("--record", "replies.jsonl")
    outcome = shop.run("--replay", "replies.jsonl")
    assert outcome.statuses == ["passed"]
    assert outcome.run["calls"]["replayed"] == 3
    assert len(shop.server.calls) == 3


def test_the_cost_cap_stops_a_loop_and_resuming_repeats_no_call(shop):
    shop.configure(local={"pricing": {"input": 10_000, "output": 0}})  # one dollar a call
    agent(shop, GET_ORDER, REFUND)
    shop.server.answer = script(GIVE_REFUND, LOOK_UP, "ok")
    assert shop.run("--max-cost", "2", "--cache", "off").code == 3
    assert shop.run("--resume", "latest").statuses == ["passed"]
    assert len(shop.server.calls) == 3
    assert len(shop.read("calls.log").splitlines()) == 1


def test_an_outage_in_the_middle_keeps_what_was_paid(project):
    project.configure(local={"pricing": {"input": 10_000, "output": 0}})
    agent(project, GET_ORDER)
    project.server.answer = script(LOOK_UP, Fail())
    outcome = project.run()
    assert outcome.statuses == ["errored"]
    assert float(outcome.run["summary"]["total_cost_usd"]) == 1


def test_a_change_to_a_tools_code_is_compared_with_the_code_of_the_base(shop):
    agent(shop, REFUND, assertions=[{"type": "contains", "value": "refunded"}])
    shop.server.answer = lambda call: tool_messages(call)[0] if tool_messages(call) else GIVE_REFUND
    shop.commit()
    shop.write("shop.py", "def refund(arguments):\n    return 'denied'\n")
    assert shop.run("--baseline", "main").cases["a"]["change"] == "regressed"


def test_omitting_outputs_omits_the_whole_transcript(project):
    agent(project, GET_ORDER, cases=[{"id": "a", "q": "Go", "status": "private-status"}])
    project.server.answer = script(calls(("get_order", {"id": "private-id"})), "ok")
    project.run("--omit-outputs")
    for report in (project.root / "promptjury-report").iterdir():
        assert "private-" not in report.read_text(encoding="utf-8"), report.name
