"""Recognising JSON that wraps an answer or reports a failure. Neither is ever graded as it stands."""

from typing import Any

from promptjury.common.settings import JsonObject
from promptjury.common.values import MISSING, as_text, dig
from promptjury.providers.applications.transcripts import as_conversation

OWN_KEYS = {"output", "messages", "metadata", "tool_calls", "usage", "cost_usd", "artifacts", "finish_reason", "error"}
"""The keys of promptjury's own envelope."""

_ERROR_KEYS = ("error", "errors", "errorMessage", "error_message", "exception", "traceback")
_STATUS_KEYS = ("status", "statusCode", "status_code", "code", "type", "object", "event")
_FAILED_WORDS = ("error", "fail", "failed", "failure", "response.failed")
_MESSAGE_KEYS = ("message", "msg", "detail", "body", "title")
_STATUS_REPORT_KEYS = {
    *_STATUS_KEYS,
    *_MESSAGE_KEYS,
    *OWN_KEYS,
    *("success", "ok", "data", "result", "details", "headers", "timestamp", "path", "request_id", "requestId"),
}
_ENDINGS = {
    "length": "length",
    "max_tokens": "length",
    "max_output_tokens": "length",
    "MAX_TOKENS": "length",
    "refusal": "refusal",
    "content_filter": "content_filter",
    "SAFETY": "content_filter",
}
_ENDING_PATHS = (
    *("finish_reason", "choices.0.finish_reason", "stop_reason", "stopReason", "delta.stop_reason", "done_reason"),
    *("incomplete_details.reason", "response.incomplete_details.reason", "candidates.0.finishReason"),
)


def reported_error(answer: Any, *, is_envelope: bool) -> str | None:
    """The words of the failure that an answer reports, if it reports one.

    Unless `is_envelope`, the object could be the output itself, such as `{"order": 7, "status": "failed"}`. A failed
    status then counts only where the object holds a message, and nothing but what a status report holds.
    """
    if not isinstance(answer, dict):
        return None
    for key in _ERROR_KEYS:
        if answer.get(key):
            return _words(answer[key])
    message = next((answer[key] for key in _MESSAGE_KEYS if answer.get(key)), None)
    if answer.keys() == {"detail"}:  # FastAPI and Django REST framework report errors so.
        return _words(message)
    is_status_report = message is not None and answer.keys() <= _STATUS_REPORT_KEYS
    if _has_failed_status(answer) and (is_envelope or is_status_report):
        return _words(message or answer)
    return None


def _has_failed_status(answer: JsonObject) -> bool:
    if answer.get("success") is False or answer.get("ok") is False:
        return True
    for key in _STATUS_KEYS:
        status = answer.get(key)
        if isinstance(status, str) and status.lower() in _FAILED_WORDS:
            return True
        if isinstance(status, int) and 400 <= status < 600:
            return True
    return False


def _words(error: Any) -> str:
    for path in ("message", "0.message"):
        if dig(error, path) is not MISSING:
            return as_text(dig(error, path))
    return as_text(error)


def ending_of(answer: Any) -> str | None:
    """Why the model stopped, if the answer says that it did not simply finish."""
    for path in _ENDING_PATHS:
        ending = dig(answer, path)
        if isinstance(ending, str) and ending in _ENDINGS:
            return _ENDINGS[ending]
    return None


def as_own_envelope(answer: Any) -> JsonObject | None:
    """The answer in promptjury's own envelope, or None if it is in no envelope and so is the output itself."""
    if isinstance(answer, list):
        is_transcript = as_conversation(answer) is not None and _has_model_turn(answer)
        return {"messages": answer} if is_transcript else None
    if not isinstance(answer, dict):
        return None

    messages = _model_api_messages(answer)
    if messages is not None:
        return {"messages": messages, "usage": answer.get("usage"), "finish_reason": ending_of(answer)}
    if "done" in answer and "model" in answer and "response" in answer:  # Ollama's /api/generate
        return {"output": answer["response"], "finish_reason": ending_of(answer)}
    if answer.get("object") == "text_completion":
        return {
            "output": dig(answer, "choices.0.text"),
            "usage": answer.get("usage"),
            "finish_reason": ending_of(answer),
        }
    if "output" in answer:
        return answer
    if as_conversation(answer.get("messages")) is not None and _has_model_turn(answer["messages"]):
        return answer
    if answer.keys() <= OWN_KEYS and answer.keys() - {"messages"}:
        return answer
    return None


def _model_api_messages(answer: JsonObject) -> list[Any] | None:
    """The assistant's turns, where an application passes on a model's reply as its API gave it."""
    if answer.get("object") == "response" and isinstance(answer.get("output"), list):
        return list(answer["output"])
    if isinstance(dig(answer, "candidates.0.content.parts"), list):  # Gemini
        return [_turn_from_parts(answer["candidates"][0]["content"]["parts"], "functionCall")]
    if "stopReason" in answer and isinstance(dig(answer, "output.message.content"), list):  # Bedrock's Converse
        return [_turn_from_parts(answer["output"]["message"]["content"], "toolUse")]
    for message in (dig(answer, "choices.0.message"), answer.get("message"), answer):
        if as_conversation([message]) is not None and _has_model_turn([message]):
            return [message]
    return None


def _turn_from_parts(parts: list[Any], call_key: str) -> JsonObject:
    text = ""
    calls = []
    for part in parts:
        if not isinstance(part, dict) or part.get("thought"):
            continue
        text += as_text(part.get("text") or "")
        if part.get(call_key):
            calls.append(part[call_key])
    return {"role": "assistant", "content": text, "tool_calls": calls}


def _has_model_turn(turns: list[Any]) -> bool:
    return any(turn.get("role") == "assistant" or turn.get("type") in ("ai", "function_call") for turn in turns)
