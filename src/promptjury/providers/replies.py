"""Reading what the other side wrote, and making it fit to grade and to store."""

import json
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from promptjury.common import limits
from promptjury.common.values import MISSING, dig, well_formed
from promptjury.model.messages import Reply, ToolCall, Usage
from promptjury.providers.faults import Cause, Fault


def parse_json(data: bytes | str) -> Any:
    """The JSON value, or MISSING."""
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError):
        pass
    try:  # the slower parser also takes a lone surrogate, NaN and a broken character
        return json.loads(data if isinstance(data, str) else data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return MISSING


def too_large() -> Fault:
    return Fault(Cause.REJECTED, f"the reply is larger than {limits.size(limits.REPLY_BYTES)}")


def tokens(counts: Any, *paths: str) -> int:
    """The first count found at one of the paths, or 0."""
    for path in paths:
        if type(number := dig(counts, path)) in (int, float) and 0 < number < 2**53:
            return int(number)
    return 0


def read_usage(counts: Any) -> Usage | None:
    """Token counts under OpenAI's names, older or newer, or under ours."""
    usage = Usage(
        tokens(counts, "prompt_tokens", "input_tokens"),
        tokens(counts, "completion_tokens", "output_tokens"),
        tokens(counts, *_detail("prompt", "input", "cached_tokens"), "prompt_cache_hit_tokens"),
        tokens(counts, *_detail("prompt", "input", "cache_write_tokens")),
        tokens(counts, *_detail("completion", "output", "reasoning_tokens")),
    )
    if usage.input_tokens + usage.output_tokens + usage.reasoning_tokens == tokens(counts, "total_tokens"):
        usage = replace(usage, output_tokens=usage.output_tokens + usage.reasoning_tokens)  # xAI counts them apart
    return usage


def _detail(older: str, newer: str, name: str) -> tuple[str, ...]:
    return f"{older}_tokens_details.{name}", f"{newer}_tokens_details.{name}", name


def tool_call(name: Any, arguments: Any, call_id: Any = None) -> ToolCall:
    """A call whose arguments came as JSON text or as a value."""
    if not isinstance(name, str):
        raise TypeError("a tool call has no name")
    if isinstance(arguments, str):
        parsed = parse_json(arguments.strip() or "{}")
        arguments = arguments if parsed is MISSING else parsed
    return ToolCall(name, {} if arguments is None else arguments, call_id if isinstance(call_id, str) else None)


def function_call(call: Any) -> ToolCall:
    """A call as OpenAI nests it, under `function`, or flat."""
    if not isinstance(call, dict) or not isinstance(inner := call.get("function", call), dict):
        raise TypeError("a tool call is no object")
    arguments = next((inner[key] for key in ("arguments", "args", "input") if key in inner), None)
    return tool_call(inner.get("name"), arguments, call.get("id"))


def without_thinking(reply: Reply) -> Reply:
    """The reply with a leading `<think>` block, even one never closed, moved out of its text.

    A closing tag alone is not enough: case data could make a model write one, and hide all that came before.
    """
    if not (text := reply.text.lstrip()).startswith("<think>"):
        return reply
    thought, _, answer = text.removeprefix("<think>").partition("</think>")
    thinking = "\n\n".join(filter(None, (reply.thinking, thought.strip())))
    return replace(reply, text=answer.lstrip(), thinking=thinking or None)


def storable_value(value: Any, hide: Callable[[str], str], depth: int = 0) -> Any:
    """The value with no secret, and nothing that JSON in UTF-8 cannot hold."""
    if isinstance(value, str):
        return hide(well_formed(value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if not isinstance(value, dict | list):
        return value
    if depth >= limits.NESTING:
        raise Fault(Cause.REJECTED, f"the reply is nested more than {limits.NESTING} levels deep")
    if isinstance(value, list):
        return [storable_value(item, hide, depth + 1) for item in value]
    return {hide(well_formed(key)): storable_value(item, hide, depth + 1) for key, item in value.items()}


def storable(reply: Reply, hide: Callable[[str], str]) -> Reply:
    clean = partial(storable_value, hide=hide)
    return replace(
        reply,
        text=clean(reply.text),
        thinking=clean(reply.thinking) or None,
        tool_calls=tuple(ToolCall(clean(c.name), clean(c.arguments), clean(c.id)) for c in reply.tool_calls),
        finish_reason="tool_calls" if reply.tool_calls and reply.finish_reason == "stop" else reply.finish_reason,
        # A server that does not count sends zeros, which must not be priced as a free call.
        usage=None if reply.usage == Usage() else reply.usage,
        metadata=clean(reply.metadata),
        artifacts=clean(reply.artifacts),
    )
