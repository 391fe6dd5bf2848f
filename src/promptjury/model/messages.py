"""What goes to a provider and what comes back, whatever the wire protocol.

These are stored in the cache, in recordings and in results.json: a change to a field is a change of format.
"""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

Role = Literal["system", "user", "assistant", "tool"]
Origin = Literal["live", "cache", "replay"]
MediaKind = Literal["image", "file", "audio"]
FinishReason = Literal["stop", "length", "tool_calls", "refusal", "content_filter"]


class Document(Struct, frozen=True):
    """An attached file. Its bytes stay on disk until a call needs them."""

    name: str
    path: str
    """Relative to the project root."""
    media_type: str
    """application/pdf, image/png, image/jpeg, application/json, text/csv or text/plain."""
    size: int
    digest: str
    """SHA-256 of the bytes."""


class Media(Struct, frozen=True, omit_defaults=True):
    """An image, a PDF or a sound that is written in a message itself."""

    kind: MediaKind
    url: str
    """An address on the web, or a `data:` URL that holds the bytes in base64."""
    position: int = 0
    """How many characters of the message's text come before it."""
    name: str | None = None
    detail: str | None = None
    """The resolution at which OpenAI's models are to read an image."""


class ToolCall(Struct, frozen=True, omit_defaults=True):
    name: str
    arguments: Any
    """Parsed JSON, or the raw string where the model wrote something else."""
    id: str | None = None
    result: Any = None
    """What the tool answered. A call that is sent to a model has none: its answer is the `tool` message after it."""

    @property
    def is_readable(self) -> bool:
        """Whether the arguments are a JSON object. If they are not, nobody can say what the model asked for."""
        return isinstance(self.arguments, dict)


class Tool(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None


class Message(Struct, frozen=True, omit_defaults=True):
    role: Role
    content: str
    documents: tuple[Document, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    is_error: bool = False
    """Of a `tool` message: the call could not be carried out, and the content says why."""
    opaque: dict[str, Any] = {}
    """By protocol, the parts of a reply that its provider needs back unchanged, such as signed reasoning."""
    media: tuple[Media, ...] = ()
    name: str | None = None
    """Who is speaking, where several people share a role. In a `tool` message, it is the tool's name."""


class Request(Struct, frozen=True, omit_defaults=True):
    model: str
    """The provider's own name for the model; empty for an application."""
    messages: tuple[Message, ...]
    parameters: dict[str, Any] = {}
    output_schema: dict[str, Any] | None = None
    tools: tuple[Tool, ...] = ()
    prompt: str | None = None
    """For an application alone: the rendered prompt, if the suite has one."""
    variables: dict[str, Any] = {}
    """For an application alone: the case's variables."""
    documents: tuple[Document, ...] = ()
    """For an application alone: the case's documents, as it may have no message to carry them."""
    embed: str | None = None
    """For an embedding model alone: the text to embed."""


class Usage(Struct, frozen=True, omit_defaults=True):
    """Token counts. Cached and cache-write tokens are part of the input; reasoning tokens are part of the output."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0


class Reply(Struct, frozen=True, omit_defaults=True):
    text: str
    """The answer without any thinking; for a refusal, its words."""
    thinking: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    finish_reason: FinishReason = "stop"
    usage: Usage | None = None
    cost_usd: Decimal | None = None
    """None where the price is unknown."""
    latency_ms: int = 0
    """Of the successful call alone."""
    retries: int = 0
    metadata: dict[str, Any] = {}
    artifacts: list[Any] = []
    opaque: dict[str, Any] = {}
    """See `Message.opaque`."""
    messages: tuple[Message, ...] = ()
    """An application's own transcript: what it added to the conversation that it was sent."""
    embedding: tuple[float, ...] = ()

    @property
    def fault(self) -> str | None:
        """Why this reply, though paid for, holds nothing to grade. A refusal is an answer, even with no words."""
        if self.finish_reason == "content_filter":
            return "the provider's content filter blocked the reply"
        if self.text.strip() or self.tool_calls or self.embedding or self.finish_reason == "refusal":
            return None
        if self.finish_reason == "length":
            return "the reply was cut off at the token limit before any text; raise `max_tokens`"
        return "the reply is empty"
