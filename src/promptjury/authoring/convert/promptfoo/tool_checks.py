"""The promptfoo assertion types that look at a model's tool calls."""

import json
import posixpath
from collections.abc import Callable
from typing import Any

from promptjury.authoring.convert.promptfoo.checks import Check
from promptjury.common.problems import Problem

_NO_PARAMETERS = {"type": "object", "additionalProperties": False}


def _functions(check: Check) -> list[dict[str, Any]]:
    """The definition of each function that the model may call."""
    tools = check.tools
    if isinstance(tools, str):
        tools = check.config.parse(posixpath.normpath(f"{check.config.conversion.out}/{tools}")).value
    if not isinstance(tools, list):
        hint = "If an application reports its calls, use `tool_call` or `trajectory`."
        raise Problem(f"`{check.name}` checks tool calls, but the provider has no tools", hint)
    return [tool["function"] for tool in tools if isinstance(tool, dict) and "function" in tool]


def _valid_calls(check: Check) -> dict[str, Any]:
    """There is at least one call, and each fits the parameters of the tool that it names."""
    valid_calls = []
    for function in _functions(check):
        parameters = function.get("parameters") or _NO_PARAMETERS
        if "$ref" in json.dumps(parameters):
            # With an id, a `$ref` is looked up in these parameters and not in the schema around them.
            parameters = {"$id": f"urn:tool:{function.get('name')}", **parameters}
        valid_calls.append({"properties": {"name": {"const": function.get("name")}, "arguments": parameters}})
    return {
        "type": "schema",
        "transform": 'response.tool_calls.map(call, {"name": call.name, "arguments": call.arguments})',
        "schema": {"type": "array", "minItems": 1, "items": {"anyOf": valid_calls}},
    }


def _valid_function_call(check: Check) -> dict[str, Any]:
    message = f"`{check.name}` now accepts a valid call of any tool"
    hint = "In promptfoo it always fails unless the provider has `functions`, which OpenAI has replaced by `tools`."
    check.config.conversion.note(check.node, message, hint)
    return _valid_calls(check)


def _tool_call_f1(check: Check) -> dict[str, Any]:
    """F1 is twice the expected tools that were called, divided by the expected tools plus the called ones."""
    _functions(check)  # Without tools, promptfoo looks for calls in the reply's text.
    written = check.value if isinstance(check.value, list) else check.text.split(",")
    names = sorted({str(name).strip() for name in written} - {""})
    expected = json.dumps(names, ensure_ascii=False)
    hits = f"size({expected}.filter(name, response.tool_calls.exists(call, call.name == name)))"
    others = f"size(response.tool_calls.filter(call, !(call.name in {expected})))"
    expression = f"200.0 * double({hits})\n/ double({len(names)} + {hits}\n  + {others})"
    return {"type": "score", "expression": expression, "threshold": check.percent_threshold(default=1)}


TOOL_CHECKS: dict[str, Callable[[Check], dict[str, Any]]] = {
    "is-valid-openai-tools-call": _valid_calls,
    "is-valid-openai-function-call": _valid_function_call,
    "is-valid-function-call": _valid_function_call,
    "tool-call-f1": _tool_call_f1,
}
