"""What every wire protocol provides, and the steps that they share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from promptjury.common.settings import JsonObject
from promptjury.model.messages import Media, Message, Reply, Request, Tool
from promptjury.providers.documents import as_media, delimited, is_text
from promptjury.providers.hosts import Host


class Embeddings(NamedTuple):
    vectors: list[list[float]]
    input_tokens: int
    """For all of the texts together. It is 0 if the server does not say."""


class Protocol(ABC):
    name: ClassVar[str]
    """Its key in `Message.opaque`."""
    renames: Mapping[str, str] = {}
    """Its own names for common parameters."""
    takes_audio: ClassVar[bool] = False
    media_roles: ClassVar[tuple[str, ...]] = ("user", "tool")
    """The roles of the messages that may hold images and files."""
    fetched_kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of media that may be given by an address on the web."""

    def __init__(self, host: Host, root: Path) -> None:
        self.host = host
        self.root = root

    @abstractmethod
    def path(self, model: str) -> str:
        """Where a request is posted, from the root of the API."""

    @abstractmethod
    def encode(self, request: Request) -> JsonObject: ...

    @abstractmethod
    def decode(self, body: Any, request: Request) -> Reply:
        """May raise whatever error a body of the wrong shape causes."""

    def restore_output(self, text: str, schema: JsonObject, model: str) -> str:
        """Undo any detour that the output schema took in `encode`."""
        return text

    def _parameters(self, request: Request) -> JsonObject:
        """The parameters that were set, under the names that this API has for them."""
        parameters = {}
        for name, value in request.parameters.items():
            if name == "maxTokens":
                name = "max_tokens"
            if name == "stop" and isinstance(value, str):
                value = [value]
            if value is not None:
                parameters[self.renames.get(name, name)] = value
        return parameters

    def _text(self, message: Message) -> str:
        """A message's text documents, followed by its own text."""
        if not message.documents:
            return message.content
        texts = [delimited(self.root, document) for document in message.documents if is_text(document)]
        return join_paragraphs(*texts, message.content)

    def _parts(self, message: Message) -> list[str | Media]:
        """A message's attachments, texts and inline media in order. No text is empty."""
        if not (message.documents or message.media):
            return [message.content] if message.content else []
        parts: list[str | Media] = [as_media(self.root, each) for each in message.documents if not is_text(each)]
        text = self._text(message)
        documents_length = len(text) - len(message.content)
        start = 0
        for media in message.media:
            end = documents_length + media.position
            parts += [text[start:end], media]
            start = end + 1  # a line break stands between the two texts that an image separates
            if text[end:start] != "\n":
                start = end
        parts.append(text[start:])
        return [part for part in parts if part]

    def _system_text(self, request: Request) -> str:
        return join_paragraphs(*(self._text(message) for message in request.messages if message.role == "system"))

    def _keep(self, parts: Any, request: Request) -> JsonObject:
        """`Reply.opaque` for these parts. Providers need them back only in a conversation that has tools."""
        has_tools = request.tools or "tools" in request.parameters
        return {self.name: parts} if parts and has_tools else {}


class EmbeddingProtocol(Protocol):
    """A protocol that can also embed texts."""

    @abstractmethod
    def embedding_path(self, model: str) -> str: ...

    @abstractmethod
    def encode_embedding(self, model: str, texts: list[str], parameters: JsonObject) -> JsonObject: ...

    @abstractmethod
    def decode_embedding(self, body: Any) -> Embeddings: ...


def join_paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def present(**fields: Any) -> JsonObject:
    """The fields that have a value. APIs refuse an explicit null, and often an empty list."""
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def take(parameters: JsonObject, *, all_but: set[str]) -> JsonObject:
    """Remove every other parameter, and return those."""
    names = [name for name in parameters if name not in all_but]
    return {name: parameters.pop(name) for name in names}


def merged(body: JsonObject, parameters: JsonObject) -> JsonObject:
    """Put the user's parameters over our fields. `text: {verbosity: low}` keeps `text.format`, and tools add up."""
    for name, value in parameters.items():
        ours = body.get(name)
        if isinstance(value, dict) and isinstance(ours, dict) and name != "response_format":
            body[name] = ours | value
        elif isinstance(value, list) and isinstance(ours, list) and name == "tools":
            body[name] = ours + value
        else:
            body[name] = value
    return body


def describe_tool(tool: Tool, schema_field: str = "parameters") -> JsonObject:
    schema = tool.parameters or {"type": "object", "properties": {}}
    return present(name=tool.name, description=tool.description) | {schema_field: schema}
