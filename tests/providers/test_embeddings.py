"""Texts that are embedded together share a request, and each gets its own vector, tokens and cost."""

from decimal import Decimal

import pytest
from support.wire_server import Answer, compatible, complete, complete_all, provider
from support.wire_specs import check_openapi

from promptjury.model.messages import Request
from promptjury.providers.errors import CallError, Rejected


def embed(text, model="m", **parameters):
    return Request(model, (), parameters, embed=text)


def as_openai(seen):
    texts = seen.body["input"]
    if "" in texts:
        return Answer(400, {"error": {"message": "input cannot be empty"}})
    data = [{"index": index, "embedding": [len(text), 0.5]} for index, text in enumerate(texts)]
    return {"data": data[::-1], "usage": {"prompt_tokens": 100 * len(texts)}}


def test_each_text_gets_its_own_vector_from_a_few_requests(wire):
    wire.respond = as_openai
    replies = complete_all(compatible(wire), [embed("x" * length) for length in range(1, 201)], in_flight=200)
    assert [reply.embedding for reply in replies] == [(length, 0.5) for length in range(1, 201)]
    assert sorted(len(seen.body["input"]) for seen in wire.seen) == [8, 96, 96]
    check_openapi("CreateEmbeddingRequest", wire.seen[0].body)


def test_the_cost_of_a_request_is_shared_among_its_texts(wire, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    wire.respond = as_openai
    requests = [embed(text, "text-embedding-3-small") for text in ("a", "b" * 5000, "c" * 70)]
    costs = [reply.cost_usd for reply in complete_all(provider(type="openai", base_url=wire.url), requests)]
    assert sum(costs) == Decimal("0.000006")
    assert 0 < costs[0] < costs[2] < costs[1]


def test_models_and_parameters_are_never_mixed_in_a_request(wire):
    wire.respond = as_openai
    complete_all(compatible(wire), [embed("a"), embed("b", "other"), embed("c", dimensions=2), embed("d")])
    assert sorted(seen.body["input"] for seen in wire.seen) == [["a", "d"], ["b"], ["c"]]


def test_one_rejected_text_spoils_no_other(wire):
    wire.respond = as_openai
    good, bad = complete_all(compatible(wire), [embed("a"), embed("")])
    assert good.embedding == (1, 0.5)
    assert isinstance(bad, Rejected)


def test_gemini_gets_the_request_that_its_sdk_sends(wire, monkeypatch):
    from google import genai

    monkeypatch.setenv("GEMINI_API_KEY", "dummy")
    wire.script({"embeddings": [{"values": [1, 2]}, {"values": [3, 4]}], "usageMetadata": {"promptTokenCount": 1000}})
    client = genai.Client(http_options={"base_url": wire.url, "api_version": "v1beta"})
    client.models.embed_content(model="gemini-embedding-001", contents=["a", "b"], config={"output_dimensionality": 2})
    requests = [embed(text, "gemini-embedding-001", dimensions=2) for text in "ab"]
    replies = complete_all(provider(type="google", base_url=wire.url), requests)

    theirs, ours = wire.seen
    expected = theirs.body
    for request in expected["requests"]:
        request["content"].pop("role", None)
    assert ours.path == theirs.path
    assert ours.body == expected
    assert [reply.embedding for reply in replies] == [(1, 2), (3, 4)]
    assert sum(reply.cost_usd for reply in replies) == Decimal("0.00015")


@pytest.mark.parametrize("vectors", [[], [[]], [["a"]], ["AAAA"], [[1], [2]], [[float("nan")]]])
def test_a_reply_with_no_usable_vector_is_an_error(wire, vectors):
    wire.script({"data": [{"embedding": vector} for vector in vectors]})
    with pytest.raises(CallError, match="not what the API defines"):
        complete(compatible(wire, max_retries=0), embed("a"))


@pytest.mark.parametrize("kind", ["anthropic", "bedrock", "vertex", "groq"])
def test_a_provider_with_no_embeddings_says_so_before_any_call(wire, kind):
    assert "cannot make embeddings" in provider(type=kind, base_url=wire.url).refuses(embed("a")).message
