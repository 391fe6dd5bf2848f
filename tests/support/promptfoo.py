"""The one model that both promptfoo and the converted suites are run against."""

import json
from pathlib import Path

from support.model_server import Say

CONFIGS = Path(__file__).parents[1] / "authoring/convert/configs"


def environment(server):
    return {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "unused", "APP_URL": server.url}


def answer(call):
    """It repeats the last message, without any `Say:` before it.

    It calls a tool on `CALL name {arguments}`, and as a judge it passes only `WELL DONE`.
    """
    if call["model"] == "judge":
        passed = "WELL DONE" in call.text
        if '"reasoning"' in call.text:
            return {"reasoning": "scripted", "score": 100 * passed}
        return {"reason": "scripted", "pass": passed, "score": int(passed)}
    if call.last.startswith("CALL "):
        _, name, arguments = call.last.split(" ", 2)
        tool_call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": arguments}}
        return Say(None, "tool_calls", {"tool_calls": [tool_call]})
    return call.last.removeprefix("Say:")


def requests_of(server):
    """The body of each request to the model under test, in a fixed order."""
    bodies = [dict(call) for call in server.calls if call["model"] != "judge"]
    for body in bodies:
        if "max_completion_tokens" in body:  # OpenAI's newer name for the same limit
            body["max_tokens"] = body.pop("max_completion_tokens")
    return sorted(bodies, key=lambda body: json.dumps(body, sort_keys=True))
