"""The one model that both promptfoo and the converted suites are run against."""

import json
import re
from pathlib import Path

from support.model_server import ModelServer, Say

CONFIGS = Path(__file__).parents[1] / "authoring/convert/configs"


def environment(server):
    return {
        "OPENAI_BASE_URL": server.url,
        "OPENAI_API_KEY": "unused",
        "APP_URL": server.url,
        "PROMPTFOO_REMOTE_GENERATION_URL": f"{server.url}/simulated-user",
    }


def scripted_server():
    """Besides chat, it serves embeddings and stands in for promptfoo's hosted simulated user."""
    server = ModelServer()
    server.answer = answer

    class Handler(server.RequestHandlerClass):
        def do_POST(self):
            other_answer = {"/v1/embeddings": _embeddings, "/v1/simulated-user": _hosted_user}.get(self.path)
            if not other_answer:
                return super().do_POST()
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            return self._send(200, other_answer(body))

    server.RequestHandlerClass = Handler
    return server


def _embeddings(body):
    """A text's embedding counts its letters a, b and c."""
    texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
    vectors = [[text.count(letter) for letter in "abc"] for text in texts]
    data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
    return {"data": data, "usage": {"prompt_tokens": 1, "total_tokens": 1}}


def _hosted_user(body):
    return {"result": _next_turn(body["instructions"], body["history"]) or "###STOP###"}


def _next_turn(instructions, history):
    """A user who is told `TURNS a/b` says a, then b, and then nothing."""
    turns = re.search("TURNS (.*)", instructions)[1].split("/")
    said = sum(message["role"] == "assistant" for message in history)
    return turns[said] if said < len(turns) else None


def answer(call):
    """It repeats the last message, without any `Say:` before it.

    It calls a tool on `CALL name {arguments}`, and as a judge it passes only `WELL DONE`.
    """
    if call["model"] == "judge" and "TURNS " in call["messages"][0]["content"] and "[DONE]" in call.text:
        return _next_turn(call.text, call["messages"]) or "[DONE]"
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


def verdicts_of(runs):
    """For each test of each run, whether each of its cases passed. A run lists (name, passed) in the cases' order."""
    lines = []
    for run in runs:
        by_name = {}
        for name, passed in run:
            by_name.setdefault(name, []).append(passed)
        lines += by_name.items()
    return [{"name": name, "passed": passed} for name, passed in sorted(lines)]


def requests_of(server):
    """The body of each request to the model under test, in a fixed order."""
    bodies = [dict(call) for call in server.calls if call["model"] != "judge"]
    for body in bodies:
        if "max_completion_tokens" in body:  # OpenAI's newer name for the same limit
            body["max_tokens"] = body.pop("max_completion_tokens")
        for tool in body.get("tools", []):  # To OpenAI, no schema means the same as this one.
            tool["function"].setdefault("parameters", {"type": "object", "properties": {}})
    return sorted(bodies, key=lambda body: json.dumps(body, sort_keys=True))
