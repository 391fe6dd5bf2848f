"""Reading what a provider wrote, and making it fit to grade and to store."""

import json
import math
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from promptjury.common import limits
from promptjury.common.secrets import hide_secrets
from promptjury.common.values import MISSING, dig, well_formed
from promptjury.model.messages import Message, Reply, ToolCall, Usage
from promptjury.providers.faults import Cause, Fault


def parse_json(data: bytes | str) -> Any:
    """The JSON value, or MISSING."""
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(data)
    # The slower parser also takes a lone surrogate, NaN and a broken character.
    with suppress(ValueError, RecursionError):
        return json.loads(data if isinstance(data, str) else data.decode("utf-8-sig", errors="replace"))
    return MISSING


def too_large() -> Fault:
    return Fault(Cause.REJECTED, f"the reply is larger than {limits.size(limits.REPLY_BYTES)}")


def token_count(counts: Any, *paths: str) -> int:
    """The first count that is found at one of the paths, or 0."""
    for path in paths:
        number = dig(counts, path)
        if type(number) in (int, float) and 0 < number < 2**53:
            return int(number)
    return 0


def read_usage(counts: Any) -> Usage:
    """Token counts under OpenAI's older or newer names, or under ours."""
    if not isinstance(counts, dict):
        return Usage()
    input_details = counts.get("prompt_tokens_details") or counts.get("input_tokens_details") or counts
    output_details = counts.get("completion_tokens_details") or counts.get("output_tokens_details") or counts
    input_tokens = token_count(counts, "prompt_tokens", "input_tokens")
    output_tokens = token_count(counts, "completion_tokens", "output_tokens")
    reasoning_tokens = token_count(output_details, "reasoning_tokens")
    if reasoning_tokens and input_tokens + output_tokens + reasoning_tokens == token_count(counts, "total_tokens"):
        output_tokens += reasoning_tokens  # xAI counts them apart
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cached_tokens=token_count(input_details, "cached_tokens") or token_count(counts, "prompt_cache_hit_tokens"),
        cache_write_tokens=token_count(input_details, "cache_write_tokens"),
        reasoning_tokens=reasoning_tokens,
    )


def storable_value(value: Any, *, depth: int = 0) -> Any:
    """The value with no secret in it, and with nothing that JSON in UTF-8 cannot hold."""
    if isinstance(value, str):
        return hide_secrets(well_formed(value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if not isinstance(value, dict | list):
        return value
    if depth >= limits.NESTING:
        raise Fault(Cause.REJECTED, f"the reply is nested more than {limits.NESTING} levels deep")
    if isinstance(value, list):
        return [storable_value(item, depth=depth + 1) for item in value]
    return {storable_value(key): storable_value(item, depth=depth + 1) for key, item in value.items()}


def storable(reply: Reply) -> Reply:
    calls = tuple(map(_storable_call, reply.tool_calls))
    finish_reason = reply.finish_reason
    if calls and finish_reason == "stop":
        finish_reason = "tool_calls"
    if calls and finish_reason == "length" and calls[-1].arguments == {}:
        calls = (*calls[:-1], replace(calls[-1], arguments=""))  # it was cut off before its first argument
    return replace(
        reply,
        text=storable_value(reply.text),
        thinking=storable_value(reply.thinking) or None,
        tool_calls=calls,
        finish_reason=finish_reason,
        # A server that does not count tokens sends zeros, which must not be priced as a free call.
        usage=None if reply.usage == Usage() else reply.usage,
        metadata=storable_value(reply.metadata),
        artifacts=storable_value(reply.artifacts),
        opaque=storable_value(reply.opaque),
        messages=tuple(map(_storable_message, reply.messages)),
    )


def _storable_call(call: ToolCall) -> ToolCall:
    return ToolCall(*map(storable_value, msgspec.structs.astuple(call)))


def _storable_message(message: Message) -> Message:
    return replace(
        message,
        content=storable_value(message.content),
        tool_calls=tuple(map(_storable_call, message.tool_calls)),
        tool_call_id=storable_value(message.tool_call_id),
        opaque=storable_value(message.opaque),
        name=storable_value(message.name),
    )
