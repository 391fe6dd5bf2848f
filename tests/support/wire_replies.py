"""One model's answer as each protocol spells it. It read 100 tokens, 40 from a cache, and wrote 30, 10 as thought."""

import json

from support.wire_server import chat
from support.wire_specs import checked_reply

ARGUMENTS = {"city": "Oslo"}


def _chat(text, thinking, call, cut_off):
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": 30,
        "total_tokens": 130,
        "prompt_tokens_details": {"cached_tokens": 40},
        "completion_tokens_details": {"reasoning_tokens": 10},
    }
    fields = {"reasoning_content": thinking} if thinking else {}
    if call:
        function = {"name": call, "arguments": json.dumps(ARGUMENTS)}
        fields["tool_calls"] = [{"id": "t1", "type": "function", "function": function}]
    return chat(text, "length" if cut_off else "tool_calls" if call else "stop", usage, **fields)


def response_message(*content, **fields):
    return {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [*content]} | fields


def output_text(text):
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def _responses(text, thinking, call, cut_off):
    output = [
        thinking and {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": thinking}]},
        text and response_message(output_text(text)),
        call and {"type": "function_call", "call_id": "t1", "name": call, "arguments": json.dumps(ARGUMENTS)},
    ]
    return {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "status": "incomplete" if cut_off else "completed",
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
        "output": [*filter(None, output)],
        "usage": {
            "input_tokens": 100,
            "output_tokens": 30,
            "total_tokens": 130,
            "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 10},
        },
    }


def _anthropic(text, thinking, call, cut_off):
    blocks = [
        thinking and {"type": "thinking", "thinking": thinking, "signature": "s"},
        thinking and {"type": "redacted_thinking", "data": "d"},
        text and {"type": "text", "text": text},
        call and {"type": "tool_use", "id": "t1", "name": call, "input": ARGUMENTS},
    ]
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [*filter(None, blocks)],
        "stop_reason": "max_tokens" if cut_off else "tool_use" if call else "end_turn",
        "usage": {
            "input_tokens": 60,
            "cache_read_input_tokens": 40,
            "cache_creation_input_tokens": None,
            "output_tokens": 30,
            "output_tokens_details": {"thinking_tokens": 10},
        },
    }


def _gemini(text, thinking, call, cut_off):
    parts = [
        thinking and {"text": thinking, "thought": True},
        text and {"text": text},
        call and {"functionCall": {"name": call, "args": ARGUMENTS}},
    ]
    content = {"role": "model"} | ({"parts": [*filter(None, parts)]} if any(parts) else {})
    return {
        "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if cut_off else "STOP"}],
        "usageMetadata": {
            "promptTokenCount": 100,
            "cachedContentTokenCount": 40,
            "candidatesTokenCount": 20,
            "thoughtsTokenCount": 10,
        },
    }


def _ollama(text, thinking, call, cut_off):
    calls = [{"function": {"name": call, "arguments": ARGUMENTS}}] if call else None
    return {
        "message": {"role": "assistant", "content": text or "", "thinking": thinking, "tool_calls": calls},
        "done": True,
        "done_reason": "length" if cut_off else "stop",
        "prompt_eval_count": 100,
        "eval_count": 30,
    }


def _converse(text, thinking, call, cut_off):
    blocks = [
        thinking and {"reasoningContent": {"reasoningText": {"text": thinking, "signature": "s"}}},
        text and {"text": text},
        call and {"toolUse": {"toolUseId": "t1", "name": call, "input": ARGUMENTS}},
    ]
    return {
        "output": {"message": {"role": "assistant", "content": [*filter(None, blocks)]}},
        "stopReason": "max_tokens" if cut_off else "tool_use" if call else "end_turn",
        "usage": {"inputTokens": 60, "cacheReadInputTokens": 40, "outputTokens": 30, "totalTokens": 130},
        "metrics": {"latencyMs": 1},
    }


_SPELLINGS = {
    "chat": _chat,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "ollama": _ollama,
    "converse": _converse,
}


def spelt(protocol, text="Mars", *, thinking=None, call=None, cut_off=False):
    return checked_reply(protocol, _SPELLINGS[protocol](text, thinking, call, cut_off))
