"""The four protocols that Ollama serves, against the real server. The model is weak: only the plumbing is judged."""

import json
import math

import pytest
from support.ollama import EMBEDDING_MODEL, MODEL
from support.wire_server import ask, attach, complete, complete_all, list_models, provider

from promptjury.model.messages import Message, Request, ToolCall
from promptjury.providers.errors import CallError, Halted

PATHS = {"openai-compatible": "/v1", "openai-responses": "/v1", "anthropic": "", "ollama": ""}
SHORT = {"max_tokens": 40, "temperature": 0}
PLANETS = {"type": "string", "enum": ["Mars", "Venus"]}


@pytest.fixture(params=PATHS)
def real(request, ollama, monkeypatch, tmp_path):
    monkeypatch.setenv("ANY_KEY", "ollama")
    return provider(tmp_path, type=request.param, base_url=ollama + PATHS[request.param], api_key_env="ANY_KEY")


def test_a_conversation_with_a_document_is_answered_and_counted(real, tmp_path):
    notes = attach(tmp_path, "notes.txt", "text/plain", b"The red planet is Mars. " * 10)
    turns = (Message("system", "Be brief."), Message("user", "Hello."), Message("assistant", "Hello."))
    reply = complete(real, Request(MODEL, (*turns, Message("user", "Which planet is red?", (notes,))), SHORT))
    assert reply.fault is None
    assert reply.usage.input_tokens > 80
    assert 0 < reply.usage.output_tokens <= 40
    assert reply.cost_usd is None


def test_the_token_cap_cuts_the_reply(real):
    reply = complete(real, ask("Write a long story about a fox.", MODEL, parameters=SHORT | {"max_tokens": 16}))
    assert reply.finish_reason == "length"
    assert reply.usage.output_tokens == 16


@pytest.mark.parametrize(
    ("schema", "allowed"),
    [
        (
            {
                "type": "object",
                "properties": {"planet": PLANETS},
                "required": ["planet"],
                "additionalProperties": False,
            },
            [{"planet": "Mars"}, {"planet": "Venus"}],
        ),
        (PLANETS, ["Mars", "Venus"]),
    ],
)
@pytest.mark.parametrize("real", ["openai-compatible", "openai-responses", "ollama"], indirect=True)
def test_the_schema_binds_the_reply(real, schema, allowed):
    """Ollama's copy of the Messages API ignores a schema."""
    assert json.loads(complete(real, ask(model=MODEL, parameters=SHORT, output_schema=schema)).text) in allowed


def test_an_unknown_model_is_stopped_and_the_known_one_is_not(real):
    results = complete_all(real, [*[ask(model="absent")] * 5, ask(model=MODEL, parameters=SHORT)], in_flight=1)
    assert isinstance(results[4], Halted)
    assert "absent" in str(results[4])
    assert results[5].text


def test_the_model_is_listed(real):
    assert MODEL in [name.removesuffix(":latest") for name in list_models(real)]


@pytest.mark.parametrize("earlier", [(), (Message("user", "word " * 600), Message("assistant", "Noted."))])
def test_a_prompt_that_overflows_the_context_is_an_error_and_not_cut(ollama, earlier):
    question = Message("user", "Hello." if earlier else "word " * 600)
    request = Request(MODEL, (*earlier, question), SHORT | {"num_ctx": 256})
    with pytest.raises(CallError, match="context"):
        complete(provider(type="ollama", base_url=ollama), request)


@pytest.mark.parametrize(("kind", "path"), [("ollama", ""), ("openai-compatible", "/v1")])
def test_real_embeddings_put_a_paraphrase_nearest(ollama, kind, path):
    texts = ["A man plays the guitar.", "Interest rates rose again.", "Someone is playing a guitar."]
    target = provider(type=kind, base_url=ollama + path)
    replies = complete_all(target, [Request(EMBEDDING_MODEL, (), embed=text) for text in texts])
    guitar, rates, paraphrase = (reply.embedding for reply in replies)
    assert len(guitar) == 384
    assert math.dist(guitar, paraphrase) < math.dist(guitar, rates) - 0.5
    assert all(reply.usage.input_tokens for reply in replies)


def test_a_text_that_is_too_long_to_embed_is_an_error_and_spoils_no_other(ollama):
    requests = [Request(EMBEDDING_MODEL, (), embed=text) for text in ("word " * 2000, "Hello.")]
    too_long, short = complete_all(provider(type="ollama", base_url=ollama), requests)
    assert "context" in str(too_long)
    assert short.embedding


def test_a_conversation_with_parallel_and_unreadable_calls_is_taken(real):
    calls = (ToolCall("weather", {"city": "Oslo"}), ToolCall("wipe", '{"all": '))
    turns = (
        Message("user", "What is the weather?"),
        Message("assistant", "", tool_calls=calls),
        Message("tool", "rain"),
        Message("tool", "The arguments are not JSON.", is_error=True),
    )
    assert complete(real, Request(MODEL, turns, SHORT | {"max_tokens": 16})).usage.output_tokens
