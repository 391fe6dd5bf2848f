"""A conversation in OpenAI's or Anthropic's form is read whole, and reaches every protocol."""

import json

import pytest
from support.wire_calls import every_protocol
from support.wire_server import provider
from support.wire_specs import check_request

from promptjury.model.messages import Message, Request, ToolCall
from promptjury.providers.message_forms import FormError, is_conversation, read_messages

PNG = "iVBORw0KGgo="
PNG_URL = f"data:image/png;base64,{PNG}"
CONVERSATION = (
    Message("user", "Weather?"),
    Message("assistant", "One moment.", tool_calls=(ToolCall("weather", {"city": "Oslo"}, "t1"),)),
    Message("tool", "rain", tool_call_id="t1"),
    Message("user", "Thanks."),
)
FUNCTION = {"name": "weather", "arguments": '{"city": "Oslo"}'}
FORMS = {
    "chat": [
        {"role": "user", "content": [{"type": "text", "text": "Weather?"}]},
        {
            "role": "assistant",
            "content": "One moment.",
            "refusal": None,
            "tool_calls": [{"id": "t1", "type": "function", "function": FUNCTION}],
        },
        {"role": "tool", "tool_call_id": "t1", "content": [{"type": "text", "text": "rain"}]},
        {"role": "user", "content": "Thanks."},
    ],
    "responses": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Weather?"}]},
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {
            "type": "message",
            "id": "msg_1",
            "status": "completed",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "One moment.", "annotations": [], "logprobs": []}],
        },
        {"type": "function_call", "id": "fc_1", "call_id": "t1", **FUNCTION},
        {"type": "function_call_output", "call_id": "t1", "output": "rain"},
        {"role": "user", "content": "Thanks."},
    ],
    "anthropic": [
        {"role": "user", "content": "Weather?"},
        {
            "role": "assistant",
            "content": [
                {"type": "text", "text": "One moment."},
                {"type": "tool_use", "id": "t1", "name": "weather", "input": {"city": "Oslo"}},
            ],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "t1", "content": "rain"},
                {"type": "text", "text": "Thanks.", "cache_control": {"type": "ephemeral"}},
            ],
        },
    ],
}


def user(*parts):
    return [{"role": "user", "content": list(parts)}]


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_conversation(form):
    turns = FORMS[form]
    fields = {"responses": {"input": turns}, "anthropic": {"messages": turns, "max_tokens": 1}}
    check_request(form, {"model": "m"} | fields.get(form, {"messages": turns}))
    assert is_conversation(turns)
    assert read_messages(turns) == CONVERSATION


def test_the_older_function_turns_are_tied_by_name(call):
    turns = [
        {"role": "developer", "content": "Be brief."},
        {"role": "assistant", "content": None, "function_call": FUNCTION},
        {"role": "function", "name": "weather", "content": "rain"},
    ]
    _, body = call("chat", Request("m", read_messages(turns)))
    system, assistant, tool = body["messages"]
    assert system["role"] == "system"
    assert tool == {"role": "tool", "content": "rain", "tool_call_id": assistant["tool_calls"][0]["id"]}


def test_texts_and_images_are_sent_in_their_order(call):
    image = {"type": "image_url", "image_url": {"url": PNG_URL, "detail": "low"}}
    turns = user({"type": "text", "text": "Before:"}, image, {"type": "text", "text": "After:"}, image)
    turns[0]["name"] = "ada"
    _, body = call("chat", Request("m", read_messages(turns)))
    assert body["messages"] == turns


@every_protocol
def test_an_image_in_anthropics_form_reaches_every_protocol(call, protocol):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
    _, body = call(protocol, Request("m", read_messages(user(image, {"type": "text", "text": "What is it?"}))))
    assert PNG in json.dumps(body)
    assert "What is it?" in json.dumps(body)


@pytest.mark.parametrize(
    ("kind", "part", "words"),
    [
        ("google", {"type": "input_image", "image_url": "https://example.invalid/a.png"}, "cannot fetch"),
        ("anthropic", {"type": "input_audio", "input_audio": {"data": PNG, "format": "wav"}}, "cannot take audio"),
        ("ollama", {"type": "file", "file": {"filename": "a.pdf", "file_data": PNG}}, "cannot take a PDF"),
    ],
)
def test_a_part_that_a_provider_cannot_carry_is_refused(wire, kind, part, words):
    request = Request("m", read_messages(user(part)))
    assert words in provider(type=kind, base_url=wire.url).refuses(request).message


@pytest.mark.parametrize(
    ("turns", "path", "words"),
    [
        (["Hello"], (0,), "must be a mapping"),
        ([{"role": "usr", "content": "a"}], (0, "role"), "Did you mean `user`"),
        ([{"role": "user", "contents": "a"}], (0, "contents"), "Did you mean `content`"),
        ([{"role": "user"}], (0,), "has no `content`"),
        ([{"role": "user", "content": 7}], (0, "content"), "Put it in quotes"),
        (user("a", {"type": "video"}), (0, "content", 1), "cannot be sent"),
        (user({"type": "file", "file": {"file_id": "f"}}), (0, "content", 0), "cannot be sent"),
        (user({"type": "image", "source": {"type": "base64"}}), (0, "content", 0), "cannot be sent"),
        (user({"type": "input_image", "image_url": "cat.png"}), (0, "content", 0), "`documents`"),
        ([{"role": "assistant", "tool_calls": [{"arguments": {}}]}], (0, "tool_calls"), "has no `name`"),
    ],
)
def test_a_mistake_is_named_with_its_place(turns, path, words):
    with pytest.raises(FormError, match=words) as failure:
        read_messages(turns)
    assert failure.value.path == path


def test_an_applications_transcript_may_hold_more_than_can_be_sent():
    turns = [{"role": "user", "content": ["Look:", {"type": "video"}], "sent_at": 1}, {"type": "web_search_call"}]
    assert read_messages(turns, strict=False) == (Message("user", "Look:\n[video]"),)
