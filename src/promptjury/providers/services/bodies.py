"""Checks on the body that a service answered with status 200."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import msgspec

from promptjury.common.values import MISSING, dig
from promptjury.providers.content_parts import FormError
from promptjury.providers.faults import Cause, Fault, explanation, http_fault
from promptjury.providers.protocols.base import Embeddings

if TYPE_CHECKING:
    from promptjury.providers.transport import HttpReply


def successful_body(reply: "HttpReply") -> Any:
    body = reply.content
    if isinstance(body, str) and "event-stream" in reply.headers.get("content-type", ""):
        message = "the server streamed its reply, though no stream was asked for"
        raise Fault(Cause.REJECTED, message, remedy="set the parameter `stream: false`")
    # Gateways report a late failure under status 200.
    for path in ("error", "choices.0.error"):
        error = dig(body, path)
        if error and error is not MISSING:
            code = dig(error, "code")
            status = code if type(code) is int and 400 <= code < 600 else 502
            raise http_fault(status, reply.headers, {"error": error})
    return body


@contextmanager
def reading(body: Any) -> Iterator[None]:
    """Turn whatever a body of the wrong shape raises into a Fault."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError, FormError):
        raise Fault(Cause.TRANSIENT, f"the reply is not what the API defines: {explanation(body)}") from None


def checked_vectors(embeddings: Embeddings) -> list[tuple[float, ...]]:
    vectors = msgspec.convert(embeddings.vectors, list[tuple[float, ...]])
    if not all(vector and math.isfinite(sum(vector)) for vector in vectors):
        raise ValueError
    return vectors
