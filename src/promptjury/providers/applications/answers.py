"""From whatever an application answers to a reply that can be graded."""

import re
from decimal import Decimal, InvalidOperation
from typing import Any, cast

from promptjury.common.settings import JsonObject
from promptjury.common.values import MISSING, as_text, dig, quote
from promptjury.model.messages import FinishReason, Message, Reply, Request, ToolCall
from promptjury.model.transcript import calls_with_results
from promptjury.providers.applications.config import ApplicationSettings
from promptjury.providers.applications.envelopes import OWN_KEYS, as_own_envelope, ending_of, reported_error
from promptjury.providers.applications.streams import join_stream, looks_like_a_stream, streamed_tool_calls
from promptjury.providers.applications.transcripts import added_messages, as_conversation
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.message_forms import FormError, read_messages, read_tool_call
from promptjury.providers.replies import parse_json, read_usage, storable_value

_LARGEST_COST = 10**9
_BROKEN_ENVELOPE = re.compile(r"""\s*\{(.{0,2000}?,)?\s*["']?(output|error)["']?\s*:""", re.DOTALL)
"""An envelope that was cut off, or printed as Python or JavaScript shows an object."""


class AnswerReader:
    """Its methods raise Fault for an answer that holds nothing to grade."""

    def __init__(self, settings: ApplicationSettings) -> None:
        self._output_path = settings.output_path
        self._metadata_path = settings.metadata_path
        self._text_path = settings.stream.text_path if settings.stream else None

    def read_text(self, text: str, request: Request) -> Reply:
        """An answer that may be plain text, JSON or a stream."""
        answer = parse_json(text)
        if answer is MISSING and looks_like_a_stream(text):
            return self.read_stream(text, request)
        if answer is MISSING and _BROKEN_ENVELOPE.match(text):
            raise Fault(Cause.REJECTED, f"the answer is not valid JSON; write it with a JSON library: {text}")
        return self._read_value(answer, text, request)

    def read_json(self, text: str, request: Request) -> Reply:
        """An answer that is known to be JSON, so that a string is the output itself, whatever it looks like."""
        answer = parse_json(text)
        if answer is MISSING and looks_like_a_stream(text):
            return self.read_stream(text, request)
        if answer is MISSING:
            raise Fault(Cause.TRANSIENT, f"the answer is not the JSON that it claims to be: {text}")
        if isinstance(answer, str):
            return self.read_text(answer, request) if self._output_path else Reply(answer)
        return self._read_value(answer, text, request)

    def read_stream(self, text: str, request: Request) -> Reply:
        stream = join_stream(text, self._text_path or self._output_path)
        envelope: JsonObject = {"tool_calls": streamed_tool_calls(stream.objects) or None}
        for event in stream.objects:
            envelope |= {key: value for key, value in event.items() if key in OWN_KEYS and value}
            if self._metadata_path and dig(event, self._metadata_path) is not MISSING:
                envelope["metadata"] = dig(event, self._metadata_path)
        return _read_envelope(envelope | {"output": stream.text, "finish_reason": stream.ending}, request)

    def _read_value(self, answer: Any, text: str, request: Request) -> Reply:
        if answer is None:
            raise Fault(Cause.REJECTED, "the answer is null")
        envelope = self._find_envelope(answer)
        error = reported_error(answer, is_envelope=envelope is not None)
        if error is not None:
            hint = "" if envelope else " (if this object is the output itself, return it under the key `output`)"
            raise Fault(Cause.REJECTED, f"the application reported an error: {error}{hint}")
        if envelope is None and self._output_path:
            raise Fault(Cause.REJECTED, f"the answer has no `{self._output_path}`, which `output_path` names: {text}")
        if envelope is None:
            envelope = {"output": text}
        if self._metadata_path:
            envelope = envelope | {"metadata": dig(answer, self._metadata_path)}
        return _read_envelope(envelope, request)

    def _find_envelope(self, answer: Any) -> JsonObject | None:
        if not self._output_path:
            return as_own_envelope(answer)
        output = dig(answer, self._output_path)
        if output is MISSING:
            return None
        others = as_own_envelope(answer) or (answer if isinstance(answer, dict) else {})
        return others | {"output": output}


def _read_envelope(envelope: JsonObject, request: Request) -> Reply:
    messages = _read_transcript(envelope.get("messages"), request)
    tool_calls = _read_tool_calls(envelope.get("tool_calls")) or calls_with_results(messages)
    text = _output_text(envelope, messages)
    if messages and messages[-1].role != "assistant" and text:
        messages += (Message("assistant", text),)
    if len(messages) == 1 and messages[0].role == "assistant":
        messages = ()  # One reply is no transcript.
    return Reply(
        text,
        tool_calls=tool_calls,
        finish_reason=cast(FinishReason, ending_of(envelope) or "stop"),
        usage=read_usage(envelope.get("usage") or envelope),
        cost_usd=_read_cost(envelope.get("cost_usd")),
        metadata=_as_object(envelope.get("metadata")),
        artifacts=_as_list(envelope.get("artifacts")),
        messages=messages,
    )


def _output_text(envelope: JsonObject, messages: tuple[Message, ...]) -> str:
    output = envelope.get("output")
    if output is not None and output is not MISSING:
        return as_text(storable_value(output))
    replies = [message.content for message in messages if message.role == "assistant"]
    return replies[-1] if replies else ""


def _read_transcript(value: Any, request: Request) -> tuple[Message, ...]:
    turns = as_conversation(value)
    if turns is None and not (isinstance(value, list) and any(map(_has_role, value))):
        return ()  # The application means something else by `messages`.
    try:
        transcript = read_messages(storable_value(turns or value), strict=False)
    except FormError as error:
        raise Fault(Cause.REJECTED, f"the answer's `messages` cannot be read: {error.message}") from None
    return added_messages(transcript, request.messages)


def _has_role(turn: Any) -> bool:
    return isinstance(turn, dict) and "role" in turn


def _read_tool_calls(value: Any) -> tuple[ToolCall, ...]:
    try:
        return tuple(read_tool_call(call) for call in _as_list(value))
    except FormError:
        raise Fault(Cause.REJECTED, "each of the answer's `tool_calls` must be an object with a `name`") from None


def _read_cost(value: Any) -> Decimal | None:
    if value is None:
        return None
    try:
        cost = Decimal(as_text(value))
        if 0 <= cost < _LARGEST_COST:
            return cost
    except InvalidOperation:
        pass
    raise Fault(Cause.REJECTED, f"the answer's `cost_usd` must be an amount in US dollars, not {quote(value, 1000)}")


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _as_object(value: Any) -> JsonObject:
    if value is None or value is MISSING:
        return {}
    return value if isinstance(value, dict) else {"value": value}
