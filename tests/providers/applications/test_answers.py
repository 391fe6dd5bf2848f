"""What each shape of an application's answer means. No envelope, error or stream is graded as it stands."""

import json

import pytest
from support.wire_server import Answer, chat, complete, complete_all, provider

from promptjury.model.messages import Message, Request, ToolCall
from promptjury.providers.errors import CallError, Rejected

CASE = Request("", ())
CALL = {"id": "1", "type": "function", "function": {"name": "find", "arguments": '{"q": 1}'}}
OPENAI_TURNS = [
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "found"},
    {"role": "assistant", "content": "Mars"},
]
ANTHROPIC_TURNS = [
    {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "find", "input": {"q": 1}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "found"}]},
    {"role": "assistant", "content": [{"type": "text", "text": "Mars"}]},
]
LANGCHAIN_TURNS = [
    {"type": "ai", "content": "", "tool_calls": [{"name": "find", "args": {"q": 1}, "id": "1", "type": "tool_call"}]},
    {"type": "tool", "content": "found", "tool_call_id": "1", "status": "success"},
    {"type": "ai", "content": "Mars", "tool_calls": []},
]


@pytest.fixture
def reply_to(wire):
    def reply_to(body, content_type=None, request=CASE, **entry):
        wire.script(Answer(200, body, {"content-type": content_type} if content_type else {}))
        return complete(provider(type="http", url=wire.url, max_retries=0, **entry), request)

    return reply_to


def events(*values, end="\n"):
    return "".join(f"data: {value if isinstance(value, str) else json.dumps(value)}{end}{end}" for value in values)


def chunk(finish_reason=None, **delta):
    return {"object": "chat.completion.chunk", "choices": [{"delta": delta, "finish_reason": finish_reason}]}


@pytest.mark.parametrize(
    "answer",
    [
        {"error": "backend timed out"},
        {"error": "backend timed out", "output": "Sorry"},
        {"error": {"message": "backend timed out", "code": 504}},
        {"errors": [{"message": "backend timed out"}], "data": None},
        {"errorMessage": "backend timed out", "errorType": "Timeout"},
        {"detail": "backend timed out"},
        {"success": False, "message": "backend timed out"},
        {"status": "error", "message": "backend timed out", "output": "Sorry"},
        {"statusCode": 504, "body": "backend timed out"},
    ],
    ids=json.dumps,
)
def test_a_reported_failure_is_an_error(reply_to, answer):
    with pytest.raises(Rejected, match="backend timed out"):
        reply_to(answer)


def test_a_reported_failure_is_an_error_beside_the_output_path(reply_to):
    with pytest.raises(Rejected, match="backend timed out"):
        reply_to({"answer": "Sorry", "error": "backend timed out"}, output_path="answer")


@pytest.mark.parametrize(
    "answer",
    [{"order": 7, "status": "failed"}, {"ok": False}, {"answer": "Mars", "error": None}, {"code": 404}, [1, 2], {}],
    ids=json.dumps,
)
def test_other_json_is_the_output_itself(reply_to, answer):
    assert json.loads(reply_to(answer).text) == answer


def test_an_output_may_itself_be_about_an_error(reply_to):
    assert reply_to({"output": {"error": "no such order"}, "error": None}).text == '{"error": "no such order"}'


def test_an_envelope_with_no_output_is_empty(reply_to):
    assert reply_to({"metadata": {"passages": ["Mars"]}}).fault == "the reply is empty"


@pytest.mark.parametrize(
    "answer",
    [
        chat("Mars"),
        {"role": "assistant", "content": "Mars"},
        {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "Mars"}]},
        {"object": "response", "error": None, "output": [{"role": "assistant", "content": "Mars"}]},
        {"model": "m", "done": True, "message": {"role": "assistant", "content": "Mars"}},
        {"model": "m", "done": True, "response": "Mars"},
        {"candidates": [{"content": {"parts": [{"text": "Venus?", "thought": True}, {"text": "Mars"}]}}]},
        {"output": {"message": {"role": "assistant", "content": [{"text": "Mars"}]}}, "stopReason": "end_turn"},
        {"type": "ai", "content": "Mars", "response_metadata": {}},
    ],
    ids=["chat", "message", "anthropic", "responses", "ollama", "generate", "gemini", "bedrock", "langchain"],
)
def test_a_model_apis_own_reply_is_unwrapped(reply_to, answer):
    assert reply_to(answer).text == "Mars"


def test_an_unwrapped_reply_keeps_its_ending_and_its_usage(reply_to):
    reply = reply_to(chat("Ma", "length", usage={"prompt_tokens": 3, "completion_tokens": 1}))
    assert reply.finish_reason == "length"
    assert reply.usage.input_tokens == 3


@pytest.mark.parametrize("content_type", ["text/event-stream", "text/plain", "application/json"])
@pytest.mark.parametrize(
    "stream",
    [
        events("so", "rry", "[DONE]"),
        events('"so"', '"rry"', end="\r\n"),
        ": keep-alive\n\n" + events("so", "rry") + "event: end\ndata: {}\n\n",
        events(chunk(role="assistant"), chunk(reasoning_content="Hm"), chunk(content="so"), chunk(content="rry")),
        events(*({"type": "content_block_delta", "delta": {"text": text}} for text in ("so", "rry"))),
        events(*({"type": "response.output_text.delta", "delta": text} for text in ("so", "rry"))),
        "".join(json.dumps({"model": "m", "done": False, "response": text}) + "\n" for text in ("so", "rry")),
    ],
    ids=["text", "strings", "named", "chat", "anthropic", "responses", "ollama"],
)
def test_a_stream_of_a_known_form_is_joined(reply_to, stream, content_type):
    assert reply_to(stream, content_type).text == "sorry"


def test_a_stream_keeps_its_spaces_line_breaks_and_numbers(reply_to):
    stream = events("It", " is", " 1.50") + "data: a\ndata: b\n\n"
    assert reply_to(stream, "text/event-stream").text == "It is 1.50a\nb"


@pytest.mark.parametrize("form", [events, lambda *values: "\n".join(map(json.dumps, values))], ids=["events", "lines"])
def test_text_path_picks_the_pieces_and_leaves_thinking_out(reply_to, form):
    stream = form({"type": "reasoning", "delta": "Hm"}, {"delta": "so"}, {"delta": "rry"}, {"metadata": {"k": 1}})
    reply = reply_to(stream, stream={"text_path": "delta"})
    assert reply.text == "sorry"
    assert reply.metadata == {"k": 1}


@pytest.mark.parametrize(
    ("stream", "entry", "words"),
    [
        (events({"token": "so"}, {"token": "rry"}), {}, "stream: {text_path: PATH}"),
        (events({"token": "so"}), {"stream": {"text_path": "delta"}}, "no event has `delta`"),
        (events({"delta": {"text": "so"}}), {"stream": {"text_path": "delta"}}, "must lead to text"),
        (events("so") + "event: error\ndata: overloaded\n\n", {}, "overloaded"),
        (events(chunk(content="so"), {"error": {"message": "overloaded"}}), {}, "overloaded"),
        (events(chunk(content="so")) + 'data: {"choices": [{"del', {}, "cut off"),
    ],
)
def test_a_stream_that_cannot_be_trusted_is_an_error(reply_to, stream, entry, words):
    with pytest.raises(CallError) as raised:
        reply_to(stream, "text/event-stream", **entry)
    assert words in str(raised.value)


def test_a_streamed_tool_call_is_put_together(reply_to):
    first = {"index": 0, "id": "1", "function": {"name": "wipe", "arguments": '{"all"'}}
    second = {"index": 0, "function": {"arguments": ": true}"}}
    stream = events(chunk(content=None, tool_calls=[first]), chunk(tool_calls=[second]))
    assert reply_to(stream, "text/event-stream").tool_calls == (ToolCall("wipe", {"all": True}, "1"),)


def test_text_that_merely_begins_like_an_event_is_text(reply_to):
    assert reply_to("data: five rows\nand a total").text == "data: five rows\nand a total"


@pytest.mark.parametrize(
    "turns", [OPENAI_TURNS, ANTHROPIC_TURNS, LANGCHAIN_TURNS], ids=["openai", "anthropic", "langchain"]
)
@pytest.mark.parametrize("output", [{}, {"output": "Mars"}])
def test_a_transcript_gives_the_output_and_the_calls_with_their_results(reply_to, turns, output):
    reply = reply_to({"messages": turns} | output)
    assert reply.text == "Mars"
    assert [message.role for message in reply.messages] == ["assistant", "tool", "assistant"]
    assert reply.tool_calls == (ToolCall("find", {"q": 1}, "1", result="found"),)


@pytest.mark.parametrize("last_question", ["Sure?", "Context: none.\nSure?"])
def test_the_conversation_that_was_sent_is_not_part_of_the_transcript(reply_to, last_question):
    history = [{"role": "user", "content": "Hi"}, *OPENAI_TURNS]
    sent = (Message("user", "Hi"), Message("assistant", "Mars"), Message("user", "Sure?"))
    returned = [{"role": "system", "content": "Be brief."}, *history, {"role": "user", "content": last_question}]
    reply = reply_to({"messages": returned + OPENAI_TURNS}, request=Request("", sent))
    assert len(reply.messages) == 3
    assert len(reply.tool_calls) == 1


def test_a_tool_call_may_carry_its_own_result(reply_to):
    reply = reply_to({"output": "Mars", "tool_calls": [{"name": "find", "arguments": {}, "result": [1]}]})
    assert reply.tool_calls[0].result == [1]


def test_a_transcript_that_cannot_be_read_is_an_error(reply_to):
    with pytest.raises(Rejected, match="`messages` cannot be read"):
        reply_to({"output": "Mars", "messages": [{"role": "assistant", "tool_calls": ["wipe"]}]})


def test_a_command_that_prints_null_is_an_error(tmp_path):
    (result,) = complete_all(provider(tmp_path, type="command", command=["echo", "null"]), [CASE])
    assert "the answer is null" in str(result)


@pytest.mark.parametrize(
    "text", ["{'output': 'Venus', 'metadata': 'Mars'}", "{ metadata: 'Mars', output: 'Venus' }", '{"error": "time']
)
def test_an_envelope_that_is_not_json_is_an_error(reply_to, text):
    with pytest.raises(Rejected, match="not valid JSON"):
        reply_to(text)
