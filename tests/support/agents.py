"""Scripted models that call tools."""

import json

from support.model_server import Say


def calls(*wanted):
    """A reply that calls each (name, arguments). Arguments that are text are sent as they stand."""
    tool_calls = []
    for number, (name, arguments) in enumerate(wanted):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        tool_calls.append({"id": f"c{number}", "type": "function", "function": {"name": name, "arguments": text}})
    return Say(None, "tool_calls", {"tool_calls": tool_calls})


def script(*replies):
    """A model that gives its Nth reply once the conversation holds N of its own, and then repeats the last."""

    def answer(call):
        said = sum(message["role"] == "assistant" for message in call["messages"])
        return replies[min(said, len(replies) - 1)]

    return answer


def tool_messages(call):
    return [message["content"] for message in call["messages"] if message["role"] == "tool"]
