"""One call over any wire protocol, checked against its definition."""

import pytest
from msgspec.structs import replace
from support.wire_replies import spelt
from support.wire_server import ask, complete, provider
from support.wire_specs import check_request

from promptjury.model.messages import Tool

KEY = "sk-canary-123456"
TYPES = {
    "chat": "openai",
    "responses": "openai-responses",
    "anthropic": "anthropic",
    "gemini": "google",
    "ollama": "ollama",
    "converse": "bedrock",
}
NOVA = "amazon.nova-pro-v1:0"
WEATHER = Tool("weather", "Today's weather", {"type": "object", "properties": {"city": {"type": "string"}}})
CLOSED = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"], "additionalProperties": False}
every_protocol = pytest.mark.parametrize("protocol", TYPES)


@pytest.fixture
def call(wire, monkeypatch, tmp_path):
    """Make one call, and give the reply and the body that was sent."""
    monkeypatch.setenv("THE_KEY", KEY)

    def call(protocol, request=None, answer=None, **entry):
        wire.script(answer or spelt(protocol))
        entry = {"type": TYPES[protocol], "base_url": wire.url, "api_key_env": "THE_KEY"} | entry
        request = request or ask()
        if protocol == "converse" and request.model == "m":
            request = replace(request, model=NOVA)
        reply = complete(provider(tmp_path, **entry), request)
        if entry["type"] != "mistral":
            check_request(protocol, wire.seen[-1].body)
        return reply, wire.seen[-1].body

    return call
