"""What an application is given and how its answer is read, however it is called."""

import os
import re
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

from promptjury.common.settings import JsonObject
from promptjury.common.values import MISSING, as_text, dig, quote
from promptjury.model.messages import Document, Message, Reply, Request
from promptjury.providers.documents import document_base64, document_text, is_text
from promptjury.providers.environment import Secrets, names_a_secret
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.provider import Provider
from promptjury.providers.replies import function_call, parse_json, read_usage, storable_value

_ENDINGS = ("length", "refusal", "content_filter")


class Application(Provider):
    is_application = True

    def _input(self, request: Request) -> JsonObject:
        return request.variables | {
            "variables": request.variables,
            "prompt": request.variables.get("prompt") if request.prompt is None else request.prompt,
            "messages": [_message(message) for message in request.messages],
            "documents": [self._document(document) for document in documents_of(request)],
        }

    def _document(self, document: Document) -> JsonObject:
        about = {"name": document.name, "path": document.path, "media_type": document.media_type}
        if is_text(document):
            return about | {"text": document_text(self.root, document)}
        return about | {"base64": document_base64(self.root, document)}

    def _read(self, text: str) -> Reply:
        """An answer that is plain text, unless it is JSON that holds the output."""
        return self._reply(text, parse_json(text))

    def _read_json(self, text: str) -> Reply:
        """An answer that is known to be JSON, so that a string is the output itself, whatever it looks like."""
        if (answer := parse_json(text)) is MISSING:
            raise Fault(Cause.TRANSIENT, f"the answer is not the JSON that it claims to be: {text}")
        if isinstance(answer, str):
            return self._read(answer) if self.config.output_path else Reply(answer)
        return self._reply(text, answer)

    def _reply(self, text: str, answer: Any) -> Reply:
        path = self.config.output_path
        output = dig(answer, path or "output")
        if output is MISSING and path:
            raise Fault(Cause.REJECTED, f"the answer has no `{path}`, which `output_path` names: {text}")
        metadata = dig(answer, self.config.metadata_path) if self.config.metadata_path else MISSING
        if output is MISSING:
            return Reply(text, metadata=_as_object(metadata))
        fields = answer if isinstance(answer, dict) else {}
        try:
            return Reply(
                "" if output is None else as_text(storable_value(output, self._secrets.from_reply)),
                tool_calls=tuple(map(function_call, _as_list(fields.get("tool_calls")))),
                finish_reason=fields["finish_reason"] if fields.get("finish_reason") in _ENDINGS else "stop",
                usage=read_usage(fields.get("usage") or fields),
                cost_usd=_cost(fields.get("cost_usd")),
                metadata=_as_object(metadata if self.config.metadata_path else fields.get("metadata")),
                artifacts=_as_list(fields.get("artifacts")),
            )
        except TypeError:
            raise Fault(Cause.REJECTED, "each of the answer's `tool_calls` must be an object with a `name`") from None

    def _find_secrets(self) -> Secrets:
        """A process inherits the environment, and may print any of it."""
        named = [value.strip() for name, value in os.environ.items() if names_a_secret(name) and value[:1] != "/"]
        return Secrets(named, re.findall(r"://[^/\s:@]*:([^/\s]+)@", "\n".join(os.environ.values())))

    def _reading(self) -> list[str | None]:
        """The settings that decide what is taken from an answer."""
        return [self.config.output_path, self.config.metadata_path]


def documents_of(request: Request) -> list[Document]:
    return [*dict.fromkeys([*request.documents, *(each for turn in request.messages for each in turn.documents)])]


def _message(message: Message) -> JsonObject:
    fields: JsonObject = msgspec.to_builtins(message)
    fields.pop("documents", None)
    return fields


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _as_object(value: Any) -> JsonObject:
    return {} if value is None or value is MISSING else value if isinstance(value, dict) else {"value": value}


def _cost(value: Any) -> Decimal | None:
    if value is None:
        return None
    try:
        if 0 <= (cost := Decimal(as_text(value))) < 10**9:
            return cost
    except InvalidOperation:
        pass
    raise Fault(Cause.REJECTED, f"the answer's `cost_usd` must be an amount in US dollars, not {quote(value, 1000)}")
