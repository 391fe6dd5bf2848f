"""The tool loop through the command line, on every protocol. The second request must be one that the provider takes."""

import json

import pytest
from support.wire_calls import KEY, NOVA, TYPES, WEATHER, every_protocol
from support.wire_replies import spelt
from support.wire_server import Answer, ask, chat, complete_all, provider
from support.wire_specs import check_request, checked_reply

from promptjury.common.values import dig
from promptjury.model.messages import Message, Request, ToolCall
from promptjury.providers.errors import Rejected

CALLS = [("t1", "weather", {"city": "Oslo"}), ("t2", "weather", {"city": "Rome"}), ("t3", "unknown", {})]
SIGNATURE = "c2lnbmVk"
NEEDS_RESPONSES = {
    "message": "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    "type": "invalid_request_error",
    "param": "reasoning_effort",
    "code": None,
}


def thinking_and_calls(protocol):
    """A reply with signed thinking and three calls at once, and the part of it that must come back unchanged."""
    body = spelt(protocol, None, call="weather")
    if protocol == "chat":
        calls = [
            {"id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for id_, name, arguments in CALLS
        ]
        kept = {"role": "assistant", "content": "", "tool_calls": calls, "reasoning_content": "Look it up."}
        body["choices"][0]["message"] |= kept
    elif protocol == "responses":
        kept = body["output"] = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}]
        for id_, name, arguments in CALLS:
            call = {"id": f"fc_{id_}", "call_id": id_, "name": name, "arguments": json.dumps(arguments)}
            kept.append({"type": "function_call", **call})
    elif protocol == "anthropic":
        kept = body["content"] = [
            {"type": "thinking", "thinking": "Look it up.", "signature": SIGNATURE},
            {"type": "redacted_thinking", "data": SIGNATURE},
            *({"type": "tool_use", "id": id_, "name": name, "input": arguments} for id_, name, arguments in CALLS),
        ]
    elif protocol == "gemini":
        kept = [{"functionCall": {"id": id_, "name": name, "args": arguments}} for id_, name, arguments in CALLS]
        kept[0]["thoughtSignature"] = SIGNATURE
        body["candidates"][0]["content"]["parts"] = kept
    elif protocol == "ollama":
        calls = [{"function": {"name": name, "arguments": arguments}} for _, name, arguments in CALLS]
        kept = body["message"] = {"role": "assistant", "content": "", "thinking": "Look it up.", "tool_calls": calls}
    else:
        kept = body["output"]["message"]["content"] = [
            {"reasoningContent": {"reasoningText": {"text": "Look it up.", "signature": SIGNATURE}}},
            *({"toolUse": {"toolUseId": id_, "name": name, "input": arguments}} for id_, name, arguments in CALLS),
        ]
    return checked_reply(protocol, body), kept


def assistant_turn(protocol, body):
    if protocol == "responses":
        return body["input"][1:5]
    paths = {"chat": "messages.1", "ollama": "messages.1", "gemini": "contents.1.parts"}
    return dig(body, paths.get(protocol, "messages.1.content"))


ROME = "Rain in Rome"
RESULTS = {
    "chat": {"messages.3": {"role": "tool", "tool_call_id": "t2", "content": ROME}},
    "responses": {"input.6": {"type": "function_call_output", "call_id": "t2", "output": ROME}},
    "anthropic": {
        "messages.2.content.1": {"type": "tool_result", "tool_use_id": "t2", "content": ROME},
        "messages.2.content.2.is_error": True,
    },
    "gemini": {"contents.2.parts.1.functionResponse": {"id": "t2", "name": "weather", "response": {"output": ROME}}},
    "ollama": {"messages.3": {"role": "tool", "tool_name": "weather", "content": ROME}},
    "converse": {
        "messages.2.content.1.toolResult": {"toolUseId": "t2", "content": [{"text": ROME}]},
        "messages.2.content.2.toolResult.status": "error",
    },
}


@pytest.fixture
def agent(project, wire, monkeypatch):
    def agent(kind, model="m", **parameters):
        monkeypatch.setenv("THE_KEY", KEY)
        project.configure(providers={"it": {"type": kind, "base_url": wire.url, "api_key_env": "THE_KEY"}})
        tool = {"name": "weather", "parameters": WEATHER.parameters, "returns": "Rain in {{arguments.city}}"}
        prompt = {"template": "{{q}}", "model": f"it/{model}", "tools": [tool], "parameters": parameters}
        project.suite(prompt=prompt, assertions=[{"type": "contains", "value": "Mars"}])
        return project

    return agent


@every_protocol
def test_parallel_calls_and_signed_thinking_go_back_as_they_came(agent, wire, protocol):
    first, kept = thinking_and_calls(protocol)
    wire.script(first, spelt(protocol))
    project = agent(TYPES[protocol], NOVA if protocol == "converse" else "m")
    assert project.run("--record", "calls.jsonl").statuses == ["passed"]

    second = wire.seen[1].body
    check_request(protocol, second)
    assert assistant_turn(protocol, second) == kept
    assert {path: dig(second, path) for path in RESULTS[protocol]} == RESULTS[protocol]

    assert project.run().statuses == ["passed"]
    assert project.run("--replay", "calls.jsonl").statuses == ["passed"]
    assert len(wire.seen) == 2


def test_an_older_gemini_gets_no_call_id_and_hears_of_an_error(agent, wire):
    wire.script(spelt("gemini", None, call="unknown"), spelt("gemini"))
    agent("google").run()
    result = dig(wire.seen[1].body, "contents.2.parts.0.functionResponse")
    assert result.keys() == {"name", "response"}
    assert result["response"].keys() == {"error"}


def test_deepseek_gets_reasoning_for_a_turn_that_a_case_wrote(call):
    turns = (
        Message("user", "Hi"),
        Message("assistant", "", tool_calls=(ToolCall("weather", {}),)),
        Message("tool", "x"),
    )
    _, body = call("chat", Request("m", turns, tools=(WEATHER,)), type="deepseek")
    assert body["messages"][1]["reasoning_content"]


def test_a_conversation_goes_on_after_a_refusal_with_no_words(call):
    turns = (Message("user", "Help."), Message("assistant", ""), Message("user", "Please."))
    _, body = call("anthropic", Request("m", turns))
    assert [turn["role"] for turn in body["messages"]] == ["user"]


def test_a_call_with_no_tools_stores_no_signature(call):
    reply, _ = call("anthropic", answer=spelt("anthropic", thinking="Hm."))
    assert reply.opaque == {}


def as_current_openai(seen):
    if seen.path.partition("?")[0].endswith("/chat/completions"):
        return Answer(400, {"error": NEEDS_RESPONSES}) if "tools" in seen.body else chat()
    check_request("responses", seen.body)
    return thinking_and_calls("responses")[0] if len(seen.body["input"]) == 1 else spelt("responses")


@pytest.mark.parametrize(("kind", "root"), [("openai", ""), ("azure", "/openai/v1"), ("openai-compatible", "")])
def test_tools_on_a_current_openai_model_need_no_setting(agent, wire, kind, root):
    wire.respond = as_current_openai
    outcome = agent(kind, max_tokens=50, seed=1, reasoning_effort="low", verbosity="low").run()
    assert outcome.statuses == ["passed"]
    assert [seen.path for seen in wire.seen] == [f"{root}/chat/completions", f"{root}/responses", f"{root}/responses"]
    parameters = {name: value for name, value in wire.seen[-1].body.items() if name not in ("model", "input", "tools")}
    assert parameters == {
        "store": False,
        "max_output_tokens": 50,
        "reasoning": {"effort": "low"},
        "text": {"verbosity": "low"},
    }


def test_only_requests_with_tools_move_to_responses_and_the_move_is_remembered(wire):
    wire.respond = as_current_openai
    target = provider(type="openai-compatible", base_url=wire.url, max_retries=0)
    complete_all(target, [ask(tools=(WEATHER,)), ask(tools=(WEATHER,)), ask()], in_flight=1)
    assert [seen.path for seen in wire.seen] == ["/chat/completions", "/responses", "/responses", "/chat/completions"]


def test_another_refusal_of_a_request_with_tools_stays_an_error(wire):
    wire.script(Answer(400, {"error": {"message": "Too long.", "param": "messages"}}))
    [error] = complete_all(provider(type="openai-compatible", base_url=wire.url), [ask(tools=(WEATHER,))])
    assert isinstance(error, Rejected)
    assert len(wire.seen) == 1


def test_azures_older_route_finds_responses_too(wire, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    wire.respond = as_current_openai
    target = provider(type="azure", base_url=f"{wire.url}/openai/deployments/blue?api-version=2024-10-21")
    complete_all(target, [ask(tools=(WEATHER,))])
    assert wire.seen[-1].path == "/openai/v1/responses"
    assert wire.seen[-1].body["model"] == "blue"
