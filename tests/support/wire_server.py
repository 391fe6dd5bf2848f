"""An HTTP server on loopback that can misbehave in every way that real ones do, and a short way to call providers."""

import asyncio
import json
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from inspect import isawaitable
from pathlib import Path

import pytest

from promptjury.model.messages import Document, Message, Request
from promptjury.providers import ProviderConfig, open_provider
from promptjury.providers.errors import CallError

RESET, HANG, ENDLESS, CUT = "reset", "hang", "endless", "cut"


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    data: bytes

    @property
    def body(self):
        return json.loads(self.data)

    @property
    def question(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Answer:
    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)

    def encode(self):
        raw = isinstance(self.body, str | bytes)
        data = self.body if raw else json.dumps(self.body)
        data = data.encode() if isinstance(data, str) else data
        headers = {"content-type": "text/plain" if raw else "application/json", "content-length": len(data)}
        lines = "".join(f"{name}: {value}\r\n" for name, value in (headers | self.headers).items())
        return f"HTTP/1.1 {self.status} X\r\n{lines}\r\n".encode() + data


def chat(content="Mars", finish_reason="stop", usage=None, **message):
    """A reply of the Chat Completions API."""
    message = {"role": "assistant", "content": content, "refusal": None} | message
    choice = {"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": None}
    body = {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    return body | ({"usage": usage} if usage else {})


class WireServer:
    """`respond` maps what was seen to an Answer, a JSON body, or RESET, HANG, ENDLESS or CUT. It may be async."""

    def __init__(self, tls=None):
        self.seen = []
        self.hung_up = threading.Event()
        self.respond = lambda seen: chat()
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.port = self._socket.getsockname()[1]
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(tls,), daemon=True)
        self._thread.start()

    def script(self, *answers):
        """Give these answers in turn, and the last from then on."""
        queue = list(answers)
        self.respond = lambda seen: queue.pop(0) if len(queue) > 1 else queue[0]

    def close(self):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self, tls):
        async def serve():
            server = await asyncio.start_server(self._connection, sock=self._socket, ssl=tls, backlog=1024)
            await self._closing.wait()
            server.close()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(serve())

    async def _connection(self, reader, writer):
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while await self._exchange(reader, writer):
                pass
        writer.transport.abort()

    async def _exchange(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
        seen = Seen(*first.split()[:2], headers, await reader.readexactly(int(headers.get("content-length", 0))))
        self.seen.append(seen)
        answer = self.respond(seen)
        answer = await answer if isawaitable(answer) else answer
        if answer is RESET:
            writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        elif answer is HANG:
            with suppress(OSError):
                await reader.read()
            self.hung_up.set()
        elif answer is CUT:
            writer.write(Answer(200, chat()).encode()[:-20])
        elif answer is ENDLESS:
            writer.write(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n")
            while True:
                writer.write(b" " * 65536)
                await writer.drain()
        else:
            writer.write((answer if isinstance(answer, Answer) else Answer(200, answer)).encode())
            return True
        return False


@pytest.fixture
def wire():
    server = WireServer()
    yield server
    server.close()


def provider(root=".", **entry):
    return open_provider("it", {"it": ProviderConfig.model_validate(entry)}, Path(root))


def compatible(server, **entry):
    return provider(type="openai-compatible", base_url=f"{server.url}/v1", **entry)


def ask(question="Which planet is red?", model="m", **fields):
    return Request(model, (Message("user", question),), **fields)


def complete_all(target, requests, in_flight=8):
    """Each request's Reply, or its CallError."""

    async def run():
        slots = asyncio.Semaphore(in_flight)

        async def one(request):
            async with slots:
                try:
                    return await target.complete(request)
                except CallError as error:
                    return error

        try:
            return await asyncio.gather(*map(one, requests))
        finally:
            await target.aclose()

    return asyncio.run(run())


def complete(target, request=None):
    [result] = complete_all(target, [request or ask()])
    if isinstance(result, CallError):
        raise result
    return result


def list_models(target):
    async def run():
        try:
            return await target.models()
        finally:
            await target.aclose()

    return asyncio.run(run())


def attach(root, name, media_type, data):
    (root / name).write_bytes(data)
    return Document(name, name, media_type, len(data), sha256(data).hexdigest())
