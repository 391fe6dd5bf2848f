"""Joining an answer that arrives in pieces, as server-sent events or JSON lines."""

import re
from typing import Any, NamedTuple

from promptjury.common.values import MISSING, as_text, dig, quote
from promptjury.providers.applications.envelopes import ending_of, reported_error
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.replies import parse_json

_LINE_END = re.compile(r"\r\n|\n|\r")
_EVENT_FIELD = re.compile(r"(data|event|id|retry)?:")
_TEXT_EVENTS = {"message", "token", "delta", "text", "chunk", "content", "data"}
_CONTROL_EVENTS = {"start", "end", "done", "close", "ping", "heartbeat", "metadata"}
_THINKING = re.compile(r"reasoning|thinking|thought", re.I)
_END_MARK = "[DONE]"
_SET_TEXT_PATH = "Set `stream: {text_path: PATH}` to say where each piece of the text is"


class Event(NamedTuple):
    name: str
    data: str
    value: Any
    """The data as JSON, or MISSING."""


class JoinedStream(NamedTuple):
    text: str
    ending: str | None
    """Why the model stopped, if it did not simply finish."""
    objects: list[dict[str, Any]]
    """The events that are JSON objects, which may also hold the usage, the tool calls or the metadata."""


def looks_like_a_stream(text: str) -> bool:
    """Whether text that came with no telling content type is a stream all the same."""
    lines = [line for line in _LINE_END.split(text) if line]
    if len(lines) < 2 and not text.endswith("\n"):
        return False
    if lines and all(map(_EVENT_FIELD.match, lines)):
        data_lines = sum(line.startswith("data:") for line in lines)
        return data_lines > 1 or (data_lines == 1 and text.endswith("\n"))
    return len(lines) > 1 and _model_api_text(parse_json(lines[0])) is not MISSING


def join_stream(text: str, text_path: str | None) -> JoinedStream:
    """Raises Fault."""
    events = _read_events(text)
    for event in events:
        _check_for_error(event)
    answer_events = [event for event in events if not _is_thinking(event)]
    objects = [event.value for event in events if isinstance(event.value, dict)]
    pieces = _pieces_at(answer_events, text_path) if text_path else _pieces_of_known_forms(answer_events)
    ending = next(filter(None, map(ending_of, objects)), None)
    return JoinedStream("".join(pieces), ending, objects)


def _read_events(text: str) -> list[Event]:
    lines = _LINE_END.split(text)
    first_line = next(filter(None, lines), "")
    if _EVENT_FIELD.match(first_line):
        events = _read_server_sent_events(lines)
    elif parse_json(text) is not MISSING:
        events = [Event("message", text, parse_json(text))]
    else:
        events = [Event("message", line, parse_json(line.lstrip("\x1e"))) for line in lines if line.strip()]
        if events and not any(isinstance(event.value, dict) or event.data[0] == '"' for event in events):
            events = [Event("message", text, MISSING)]  # Plain text that was merely sent in chunks.
    return [event for event in events if event.data.strip() != _END_MARK]


def _read_server_sent_events(lines: list[str]) -> list[Event]:
    events = []
    name = "message"
    data: list[str] = []
    for line in [*lines, ""]:
        field, _, value = line.partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif not line:
            if data or name == "error":
                events += _as_events(name, data)
            name = "message"
            data = []
    return events


def _as_events(name: str, data: list[str]) -> list[Event]:
    """The data lines of one event make one text. Some servers leave out the blank line between JSON events, though."""
    values = [parse_json(line) for line in data]
    if len(data) > 1 and isinstance(values[0], dict):
        return [Event(name, line, value) for line, value in zip(data, values, strict=True)]
    text = "\n".join(data)
    return [Event(name, text, parse_json(text))]


def _check_for_error(event: Event) -> None:
    error = reported_error(event.value, is_envelope=True)
    if error is None and event.name == "error":
        error = event.data
    if error is not None:
        raise Fault(Cause.REJECTED, f"the application reported an error in its stream: {error}")


def _is_thinking(event: Event) -> bool:
    kinds = (event.name, dig(event.value, "type"), dig(event.value, "event"))
    return any(isinstance(kind, str) and _THINKING.search(kind) for kind in kinds)


def _pieces_at(events: list[Event], text_path: str) -> list[str]:
    _check_nothing_is_broken(events)
    found = [dig(event.value, text_path) for event in events]
    if all(piece is MISSING for piece in found):
        example = quote(events[0].data) if events else "nothing"
        raise Fault(
            Cause.REJECTED, f"no event has `{text_path}`, which `text_path` names. The stream began with {example}"
        )
    pieces = [piece for piece in found if piece is not MISSING and piece is not None]
    for piece in pieces:
        if isinstance(piece, dict | list):
            raise Fault(Cause.REJECTED, f"`text_path` must lead to text, but `{text_path}` is {quote(piece)}")
    return [as_text(piece) for piece in pieces]


def _pieces_of_known_forms(events: list[Event]) -> list[str]:
    found = [_model_api_text(event.value) for event in events]
    if any(piece is not MISSING for piece in found):
        _check_nothing_is_broken(events)
        return [piece for piece in found if isinstance(piece, str)]

    events = [event for event in events if event.name not in _CONTROL_EVENTS]
    for event in events:
        if event.name not in _TEXT_EVENTS or (isinstance(event.value, dict) and event.value):
            message = f"the answer is a stream of an unknown form, with events such as {quote(event.data)}"
            raise Fault(Cause.REJECTED, f"{message}. {_SET_TEXT_PATH}")
    if all(isinstance(event.value, str) for event in events):
        return [event.value for event in events]
    return [event.data for event in events]


def _check_nothing_is_broken(events: list[Event]) -> None:
    for event in events:
        if event.value is MISSING and event.data.lstrip().startswith("{"):
            raise Fault(Cause.TRANSIENT, f"the stream has an event that is cut off: {quote(event.data)}")


def _model_api_text(value: Any) -> Any:
    """The text in one event of a model API's own stream, or MISSING."""
    if not isinstance(value, dict):
        return MISSING
    if value.get("type") in ("response.output_text.delta", "text-delta"):  # OpenAI's Responses, and Vercel's AI SDK
        return value.get("delta", value.get("textDelta"))
    if value.get("type") == "content_block_delta":  # Anthropic
        return dig(value, "delta.text")
    if "done" in value and "model" in value:  # Ollama
        return value.get("response", dig(value, "message.content"))
    if isinstance(dig(value, "choices.0.delta"), dict):  # OpenAI's Chat Completions
        return value["choices"][0]["delta"].get("content")
    return MISSING


def streamed_tool_calls(objects: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The tool calls that a model API's own stream holds, with their arguments put together."""
    calls: dict[Any, dict[str, Any]] = {}
    for value in objects:
        deltas = dig(value, "choices.0.delta.tool_calls")
        for delta in deltas if isinstance(deltas, list) else []:
            call = calls.setdefault(as_text(dig(delta, "index")), {"arguments": ""})
            for key, path in (("id", "id"), ("name", "function.name")):
                if isinstance(dig(delta, path), str) and dig(delta, path):
                    call[key] = dig(delta, path)
            if isinstance(dig(delta, "function.arguments"), str):
                call["arguments"] += delta["function"]["arguments"]

        block = as_text(value.get("index"))
        if dig(value, "content_block.type") == "tool_use":
            calls[block] = value["content_block"] | {"arguments": ""}
        elif block in calls and isinstance(dig(value, "delta.partial_json"), str):
            calls[block]["arguments"] += value["delta"]["partial_json"]
        elif value.get("type") == "response.output_item.done" and dig(value, "item.type") == "function_call":
            calls[len(calls)] = value["item"]
        elif value.get("type") == "tool-input-available":
            calls[len(calls)] = {"name": value.get("toolName"), "arguments": value.get("input")}
        elif isinstance(dig(value, "message.tool_calls"), list):
            for call in value["message"]["tool_calls"]:
                calls[len(calls)] = call
    return list(calls.values())
