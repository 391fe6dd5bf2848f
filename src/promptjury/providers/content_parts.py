"""Reads the content of one turn: text, or a list of parts in OpenAI's or Anthropic's form."""

from typing import Any

from msgspec import Struct

from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.common.values import MISSING, as_text, quote
from promptjury.model.messages import Media, MediaKind, Message, ToolCall
from promptjury.providers.replies import parse_json

_TEXT_KEYS = {"text": "text", "input_text": "text", "output_text": "text", "refusal": "refusal"}
_THINKING_PARTS = ("thinking", "redacted_thinking", "reasoning")
_ARGUMENT_KEYS = ("arguments", "args", "input")
_ANTHROPIC_KINDS: dict[str, MediaKind] = {"image": "image", "document": "file"}
_AUDIO_TYPES = {"mp3": "audio/mpeg", "wav": "audio/wav"}


class FormError(Problem):
    """A turn is in no form that we can read."""

    def __init__(self, message: str, hint: str, path: tuple[int | str, ...] = ()) -> None:
        super().__init__(message, hint)
        self.path = path
        """The indexes and keys that lead to the mistake, from the list of turns."""

    def inside(self, step: int | str) -> "FormError":
        return FormError(self.message, self.hint, (step, *self.path))


class Content(Struct):
    text: str = ""
    media: tuple[Media, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    tool_results: tuple[Message, ...] = ()
    has_signed_thinking: bool = False

    def add_text(self, text: str) -> None:
        self.text = f"{self.text}\n{text}" if self.text else text


def read_content(written: Any, strict: bool) -> Content:
    """Raises FormError. See `read_messages` for `strict`."""
    if isinstance(written, str | None):
        return Content(written or "")
    if not isinstance(written, list):
        if not strict:
            return Content(as_text(written))
        hint = "Put it in quotes to send it as text."
        raise FormError(f"`content` must be text or a list of parts, but it is {quote(written)}", hint)
    content = Content()
    for index, part in enumerate(written):
        try:
            _add_part(content, part, strict)
        except FormError as error:
            if strict:
                raise error.inside(index) from None
            is_typed = isinstance(part, dict) and "type" in part
            content.add_text(f"[{part['type']}]" if is_typed else as_text(part))
    return content


def _add_part(content: Content, part: Any, strict: bool) -> None:
    match part:
        case str():
            content.add_text(part)
        case {"type": str(kind)} if kind in _TEXT_KEYS:
            content.add_text(_required_text(part, _TEXT_KEYS[kind]))
        case {"type": "document", "source": {"type": "text", "data": str(text)}}:
            content.add_text(text)
        case {"type": kind} if kind in _THINKING_PARTS:
            content.has_signed_thinking |= "signature" in part or "data" in part
        case {"type": "tool_use"}:
            content.tool_calls += (read_tool_call(part),)
        case {"type": "tool_result"}:
            content.tool_results += (_read_tool_result(part, strict),)
        case {"type": str()}:
            content.media += (_read_media(part, len(content.text)),)
        case _:
            raise FormError("this part of the content has no `type`", "Write it as `{type: text, text: ...}`.")


def _required_text(part: JsonObject, key: str) -> str:
    text = part.get(key)
    if not isinstance(text, str):
        raise FormError(f"a part of the type `{part['type']}` needs text under `{key}`", "Add it, in quotes.")
    return text


def _read_tool_result(part: JsonObject, strict: bool) -> Message:
    try:
        content = read_content(part.get("content"), strict)
    except FormError as error:
        raise error.inside("content") from None
    call_id = _required_text(part, "tool_use_id")
    return Message(
        "tool", content.text, tool_call_id=call_id, is_error=part.get("is_error") is True, media=content.media
    )


def _read_media(part: JsonObject, position: int) -> Media:
    match part:
        case {"type": "image_url", "image_url": {"url": str(url)} as image}:
            return _media("image", url, position, detail=image.get("detail"))
        case {"type": "image_url" | "input_image", "image_url": str(url)}:
            return _media("image", url, position, detail=part.get("detail"))
        case {"type": "file", "file": {"file_data": str(data)} as file}:
            return _media("file", _pdf_url(data), position, name=file.get("filename"))
        case {"type": "input_file", "file_data": str(data)}:
            return _media("file", _pdf_url(data), position, name=part.get("filename"))
        case {"type": "input_file", "file_url": str(url)}:
            return _media("file", url, position, name=part.get("filename"))
        case {"type": "input_audio", "input_audio": {"data": str(data), "format": "mp3" | "wav" as form}}:
            return _media("audio", f"data:{_AUDIO_TYPES[form]};base64,{data}", position)
        case {"type": "image" | "document" as kind, "source": {"url": str(url)}}:
            return _media(_ANTHROPIC_KINDS[kind], url, position)
        case {"type": "image" | "document" as kind, "source": {"media_type": str(media_type), "data": str(data)}}:
            return _media(_ANTHROPIC_KINDS[kind], f"data:{media_type};base64,{data}", position)
    hint = "Use text, or an image, a PDF or a sound that is given by its URL or its data."
    raise FormError(f"this part of the type `{part['type']}` cannot be sent to a model", hint)


def _media(kind: MediaKind, url: str, position: int, name: Any = None, detail: Any = None) -> Media:
    is_inline = url.startswith("data:") and ";base64," in url
    if not is_inline and not url.startswith(("https://", "http://")):
        hint = "To attach a file of the repository, list it under the case's `documents`."
        raise FormError(f"{quote(url, 60)} is neither an address on the web nor a `data:` URL in base64", hint)
    return Media(kind, url, position, name and as_text(name), detail and as_text(detail))


def _pdf_url(data: str) -> str:
    return data if data.startswith("data:") else f"data:application/pdf;base64,{data}"


def read_tool_call(call: Any) -> ToolCall:
    """A call in any provider's form, or in ours. Arguments that are not valid JSON are kept as they were written."""
    if not isinstance(call, dict):
        raise FormError(f"a tool call must be a mapping, but it is {quote(call)}", "Give it `name` and `arguments`.")
    function = call.get("function") or call.get("custom") or call
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise FormError("this tool call has no `name`", "Add the name of the tool.")
    arguments = next((function[key] for key in _ARGUMENT_KEYS if key in function), None)
    call_id = call.get("call_id") or call.get("id")
    return ToolCall(
        function["name"],
        _read_arguments(arguments),
        id=as_text(call_id) if call_id else None,
        result=call.get("result"),
    )


def _read_arguments(arguments: Any) -> Any:
    if arguments is None:
        return {}
    if not isinstance(arguments, str):
        return arguments
    parsed = parse_json(arguments.strip() or "{}")
    if parsed is None:
        return {}
    return arguments if parsed is MISSING else parsed
