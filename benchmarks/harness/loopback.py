"""Just enough HTTP for a model on loopback. A framework would cost as much as the clients being measured."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import msgspec


@dataclass
class Response:
    body: Any
    status: HTTPStatus = HTTPStatus.OK
    headers: str = ""
    delay: float = 0

    def encode(self) -> bytes:
        body = msgspec.json.encode(self.body)
        head = f"HTTP/1.1 {self.status.value} {self.status.phrase}\r\n{self.headers}"
        return f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


Responder = Callable[[str, bytes], Response]
"""From a request's path and body."""


def completion(model: str, text: str) -> dict[str, Any]:
    tokens = len(text) // 4
    return {
        "id": "chatcmpl-0",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 50, "completion_tokens": tokens, "total_tokens": 50 + tokens},
    }


def provider(url: str) -> dict[str, Any]:
    """The entry in promptjury.yaml for a model served here."""
    return {"type": "openai-compatible", "base_url": f"{url}/v1"}


class _Connection(asyncio.Protocol):
    def __init__(self, respond: Responder) -> None:
        self._respond, self._buffer = respond, bytearray()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        if (end := self._buffer.find(b"\r\n\r\n")) < 0:
            return
        head = self._buffer[:end].decode("latin-1").lower()
        length = int(head.partition("\r\ncontent-length:")[2].partition("\r")[0] or 0)
        if len(self._buffer) < end + 4 + length:
            return
        response = self._respond(head.split(" ", 2)[1], bytes(self._buffer[end + 4 :]))
        self._buffer.clear()  # no client sends its next request before this answer
        if response.delay:
            asyncio.get_running_loop().call_later(response.delay, self._transport.write, response.encode())
        else:
            self._transport.write(response.encode())


async def serve(respond: Responder) -> str:
    """Serves for as long as the event loop runs, and returns the address."""
    server = await asyncio.get_running_loop().create_server(lambda: _Connection(respond), "127.0.0.1", 0, backlog=4096)
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
