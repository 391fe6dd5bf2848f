"""Entries in promptjury.yaml, what is found before any call, and prices."""

import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from pydantic import ValidationError
from support.wire_replies import spelt
from support.wire_server import ask, chat, compatible, complete, provider

from promptjury.common.problems import Problem
from promptjury.model.messages import Document, Message, Request, Usage
from promptjury.providers import BUILTIN_PROVIDERS, ProviderConfig, open_provider, required_variables
from promptjury.providers.errors import CallError, Halted

LOCAL = {"type": "openai-compatible", "base_url": "http://127.0.0.1:1/v1"}


def builtin(name):
    return open_provider(name, {}, Path())


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"type": "antropic"}, "Did you mean `anthropic`"),
        ({"type": "openai-compatible"}, "needs `base_url`"),
        ({"type": "openai", "url": "http://127.0.0.1"}, "Did you mean `base_url`"),
        ({"type": "command", "command": ["a"], "model": "m"}, "`model` does not apply"),
        ({"type": "command", "command": "a | b"}, "not run by a shell"),
        ({"type": "command", "command": "a 'b"}, "unclosed quote"),
        ({"type": "python", "function": "app/rag.py"}, "MODULE:NAME"),
        ({"type": "http"}, "needs `url`"),
        ({"type": "openai", "region": "eu"}, "`region` does not apply"),
        ({"command": ["a"]}, "Add `type:`"),
        ({"api_key_env": "sk-abc-123"}, "name of an environment variable"),
        ({"headers": {"a b": "c"}}, "cannot name a header"),
        ({"pricing": {"input": -1, "output": 1}}, "greater than or equal to 0"),
    ],
)
def test_a_wrong_entry_says_how_to_mend_it(entry, words):
    with pytest.raises(ValidationError, match=words):
        ProviderConfig.model_validate(entry)


def test_an_entry_survives_being_stored():
    entry = ProviderConfig.model_validate({"type": "command", "command": "python 'my app.py' 1", "maxRetries": 0})
    assert entry.command == ["python", "my app.py", "1"]
    assert ProviderConfig.model_validate_json(entry.model_dump_json()) == entry


def test_names_settle_types():
    entries = {"gemini": ProviderConfig(concurrency=2), "mine": ProviderConfig(model="m")}
    settled = open_provider("gemini", entries, Path()).config
    assert settled.type == "google"
    assert settled.concurrency == 2
    with pytest.raises(Problem, match="`mine` has no `type`"):
        open_provider("mine", entries, Path())
    with pytest.raises(Problem, match="Did you mean `openai`"):
        builtin("opnai")


def test_every_built_in_but_ollama_names_the_variable_that_it_lacks():
    lacks = {name: builtin(name).missing_setup() for name in BUILTIN_PROVIDERS}
    assert lacks.pop("ollama") is None
    assert all("which is not set" in problem.message for problem in lacks.values())
    assert "GOOGLE_API_KEY or GEMINI_API_KEY" in lacks["google"].message
    assert "AZURE_OPENAI_ENDPOINT" in lacks["azure"].message
    assert "AWS_REGION" in lacks["bedrock"].message


@pytest.mark.parametrize(
    ("entry", "value", "words"),
    [
        ({"api_key_env": "IT"}, "", "needs IT, which is not set"),
        ({"api_key_env": "IT"}, "sk-first\nsecond", "IT holds characters"),
        ({"api_key_env": "IT"}, "sk-“quoted”", "IT holds characters"),
        ({"headers": {"x-team": "${IT}"}}, "", "needs IT"),
        ({"headers": {"x-team": "{{ env.IT }}"}}, "a\rb", "the header `x-team`"),
        ({"base_url": "{{env.IT}}/v1"}, "localhost:8000", "URL that is not valid"),
        ({"base_url": "http://127.0.0.1:${IT}"}, "99999", "URL that is not valid"),
        ({"base_url": "http://[::1"}, "", "URL that is not valid"),
    ],
)
def test_a_provider_that_is_not_set_up_makes_no_call(monkeypatch, entry, value, words):
    monkeypatch.setenv("IT", value)
    target = provider(**LOCAL | entry)
    assert words in target.missing_setup().message
    assert target.endpoint
    with pytest.raises(Halted, match=words):
        complete(target)


@pytest.mark.parametrize(
    ("name", "variable", "value", "url"),
    [
        ("openai", "OPENAI_BASE_URL", "http://127.0.0.1:1/v1/chat/completions", "http://127.0.0.1:1/v1"),
        ("anthropic", "ANTHROPIC_BASE_URL", "http://127.0.0.1:1/v1/", "http://127.0.0.1:1"),
        ("ollama", "OLLAMA_HOST", "localhost", "http://localhost:11434"),
        ("ollama", "OLLAMA_HOST", ":1", "http://127.0.0.1:1"),
        ("ollama", "OLLAMA_HOST", "http://127.0.0.1:1/v1", "http://127.0.0.1:1"),
    ],
)
def test_the_usual_variables_move_a_built_in(monkeypatch, name, variable, value, url):
    monkeypatch.setenv(variable, value)
    assert builtin(name).endpoint.split()[1] == url


def test_a_compatible_host_gets_no_key_that_it_was_not_given(wire, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-canary-123456")
    complete(compatible(wire))
    assert "authorization" not in wire.seen[0].headers


def test_the_endpoint_changes_with_what_shapes_a_reply_and_not_with_the_key(monkeypatch):
    def endpoint(key="1", team="a", **entry):
        monkeypatch.setenv("KEY", key)
        monkeypatch.setenv("TEAM", team)
        return provider(**LOCAL | {"api_key_env": "KEY", "headers": {"x-team": "${TEAM}"}} | entry).endpoint

    assert endpoint() == endpoint(key="2", timeout=5)
    others = [endpoint(team="b"), endpoint(type="openai-responses"), endpoint(base_url=LOCAL["base_url"] + "?v=2")]
    assert len({endpoint(), *others}) == 4


@pytest.mark.parametrize(
    "entry",
    [
        {"headers": {"Authorization": "Bearer ${VALUE}"}},
        {"headers": {"X-Api-Key": "{{env.VALUE}}"}},
        {"headers": {"X-Gateway": "${JOB_TOKEN}"}},
        {"base_url": "http://127.0.0.1:1/v1?key=${VALUE}"},
        {"base_url": "http://me:${VALUE}@127.0.0.1:1/v1"},
        {"type": "http", "base_url": None, "url": "http://127.0.0.1:1", "body": {"token": "{{env.JOB_TOKEN}}"}},
    ],
)
def test_a_token_that_changes_with_each_job_keeps_the_endpoint(monkeypatch, entry):
    endpoints = set()
    for token in ("first-job-0001", "second-job-0002"):
        monkeypatch.setenv("VALUE", token)
        monkeypatch.setenv("JOB_TOKEN", token)
        endpoints.add(provider(**LOCAL | entry).endpoint)
    assert len(endpoints) == 1


@pytest.mark.parametrize(
    ("entry", "names"),
    [
        ({"type": "ollama"}, []),
        ({"type": "azure"}, ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"]),
        ({"type": "bedrock", "region": "eu-west-1"}, ["AWS_BEARER_TOKEN_BEDROCK"]),
        (LOCAL | {"api_key_env": "KEY", "headers": {"x-team": "${TEAM}"}}, ["KEY", "TEAM"]),
    ],
)
def test_an_entry_names_the_variables_that_it_needs(entry, names):
    assert required_variables(ProviderConfig.model_validate(entry)) == names


@pytest.mark.parametrize(
    ("kind", "variables", "headers"),
    [
        ("anthropic", {"ANTHROPIC_AUTH_TOKEN": "t"}, {"authorization": "Bearer t", "x-api-key": None}),
        (
            "anthropic",
            {"ANTHROPIC_AUTH_TOKEN": "t", "ANTHROPIC_API_KEY": "k"},
            {"authorization": None, "x-api-key": "k"},
        ),
        ("azure", {"AZURE_OPENAI_AD_TOKEN": "t"}, {"authorization": "Bearer t", "api-key": None}),
        (
            "openai",
            {"OPENAI_API_KEY": "k", "OPENAI_ORG_ID": "o", "OPENAI_PROJECT_ID": "p"},
            {"openai-organization": "o", "openai-project": "p"},
        ),
    ],
)
def test_the_variables_that_the_sdks_read_are_obeyed(wire, monkeypatch, kind, variables, headers):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    wire.script(spelt("anthropic" if kind == "anthropic" else "chat"))
    complete(provider(type=kind, base_url=wire.url))
    assert {name: wire.seen[0].headers.get(name) for name in headers} == headers


PDF = Document("a.pdf", "a.pdf", "application/pdf", 1, "0")


@pytest.mark.parametrize(
    ("kind", "request_", "words"),
    [
        ("ollama", Request("m", (Message("user", "Read.", (PDF,)),)), "cannot take a PDF, such as a.pdf"),
        ("anthropic", Request("m", (Message("system", "Read.", (PDF,)),)), "not in a user turn"),
        ("openai-compatible", ask(parameters={"stream": True}), "`stream` cannot be set"),
        ("openai-compatible", ask(parameters={"n": 3}), "sampling.samples"),
    ],
)
def test_what_a_provider_cannot_carry_is_refused(kind, request_, words):
    target = provider(**LOCAL | {"type": kind})
    assert words in str(target.refuses(request_))
    with pytest.raises(CallError, match=words):
        complete(target, request_)


def test_checking_a_set_up_loads_no_client():
    script = """
import sys, pathlib
from promptjury.providers import *
for name in BUILTIN_PROVIDERS:
    it = open_provider(name, {}, pathlib.Path())
    it.missing_setup(), it.endpoint
print(sorted({"httpx", "pyreqwest", "genai_prices", "requests"} & sys.modules.keys()))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_cached_tokens_are_billed_once(wire):
    usage = {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}}
    wire.script(chat(usage=usage))
    reply = complete(compatible(wire, pricing={"input": 1, "output": 5, "cached_input": 0.1}))
    assert reply.cost_usd == Decimal("0.00028")


def test_listed_prices_apply_unless_the_entry_has_its_own(wire, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    wire.script(chat(usage={"prompt_tokens": 1000, "completion_tokens": 100}))
    entry, request = {"type": "openai", "base_url": wire.url}, ask(model="gpt-4o-mini")
    assert complete(provider(**entry), request).cost_usd == Decimal("0.00021")
    assert complete(provider(**entry, pricing={"input": 0, "output": 0}), request).cost_usd == 0


def test_an_unknown_price_is_not_zero(wire):
    usage = Usage(1000, 100)
    assert builtin("openai").price("no-such-model", usage) is None
    assert builtin("ollama").price("gpt-oss-20b", usage) is None
    for url in ("http://127.0.0.1:1/v1", "https://127.0.0.1:1/v1"):
        assert provider(**LOCAL | {"base_url": url}).price("gpt-4o-mini", usage) is None
    wire.script(chat(), chat(usage={"prompt_tokens": 0, "completion_tokens": 0}))
    assert [complete(compatible(wire, pricing={"input": 1, "output": 1})).cost_usd for _ in range(2)] == [None, None]


def test_a_gemini_model_is_priced_under_its_longer_name_too():
    usage = Usage(1000, 100)
    assert builtin("google").price("models/gemini-2.5-flash", usage) == Decimal("0.00055")


def test_an_azure_deployment_is_priced_as_the_model_that_answered(call):
    answer = chat(usage={"prompt_tokens": 1000, "completion_tokens": 100}) | {"model": "gpt-4o-mini-2024-07-18"}
    reply, _ = call("chat", ask(model="blue"), answer, type="azure")
    assert reply.cost_usd == Decimal("0.00021")


@pytest.mark.parametrize(
    ("billing", "cost"),
    [
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.12}}, Decimal("0.12")),
        ({"cost": 0.006, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.12}}, Decimal("0.126")),
        ({"cost": 0.12, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.12}}, Decimal("0.12")),
        ({"cost": 0, "is_byok": True}, None),
    ],
)
def test_openrouter_with_the_users_own_key_costs_what_the_provider_charged(call, billing, cost):
    answer = chat(usage={"prompt_tokens": 9, "completion_tokens": 2} | billing)
    reply, _ = call("chat", answer=answer, type="openrouter")
    assert reply.cost_usd == cost
