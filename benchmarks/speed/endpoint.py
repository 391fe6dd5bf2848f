"""The model that every tool calls, in a process of its own. It is told how to behave, and counts what it was asked."""

import asyncio
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from random import Random
from string import ascii_lowercase

from harness.loopback import Response, completion, serve
from msgspec import Struct, json

TOPICS = ("refund", "charge", "parcel", "access")
_TICKET = re.compile(rb"Ticket (\d+)")
_JUDGE = re.compile(rb'"model": ?"judge"')

_TOOL_RESULT = re.compile(rb'"role": ?"tool"')

LOOKUPS = 2
"""A model that is offered a tool calls it this many times, in a step each, before it answers."""

_rng = Random(0)
_VOCABULARY = ["".join(_rng.choices(ascii_lowercase, k=_rng.randint(2, 9))) for _ in range(5_000)]
_PROSE = " ".join(_rng.choices(_VOCABULARY, k=400_000))

_VECTORS = [[round(_rng.random(), 8) for _ in range(1536)] for _ in range(8)]


def prose(number: int, length: int) -> str:
    """Words that differ from one number to the next, so that nothing gains by deduplicating them."""
    start = number * 104_729 % (len(_PROSE) - length)
    return _PROSE[start : start + length]


def topic(number: int) -> str:
    return TOPICS[number % len(TOPICS)]


def passing(cases: int) -> int:
    """Tickets count from 1, and every tenth gets the wrong topic."""
    return cases - cases // 10


def _lookup(number: int, step: int) -> dict:
    function = {"name": "get_order", "arguments": f'{{"id": "{number}-{step}"}}'}
    call = {"id": f"call_{step}", "type": "function", "function": function}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return completion("candidate", "") | {"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}


def _embeddings(texts: list[str]) -> dict:
    data = [{"index": index, "embedding": _VECTORS[len(text) % len(_VECTORS)]} for index, text in enumerate(texts)]
    return {"data": data, "usage": {"prompt_tokens": len(texts), "total_tokens": len(texts)}}


class Behaviour(Struct, frozen=True):
    delay: float = 0
    rate: int = 0
    """Requests a second; the rest get 429. 0 is no limit."""
    allows_burst: bool = True
    reply_bytes: int = 350

    @property
    def bucket_size(self) -> int:
        """How many requests may come at once."""
        return self.rate if self.allows_burst else 1


INSTANT = Behaviour()


class Traffic(Struct):
    calls: int = 0
    refusals: int = 0


class _Model:
    def __init__(self) -> None:
        self._reset(INSTANT)

    def _reset(self, behaviour: Behaviour) -> None:
        self._behaviour, self._traffic = behaviour, Traffic()
        self._tokens, self._filled_at = float(behaviour.bucket_size), time.monotonic()

    def respond(self, path: str, body: bytes) -> Response:
        if path == "/reset":
            traffic = self._traffic
            self._reset(json.decode(body, type=Behaviour))
            return Response(traffic)
        if self._behaviour.rate and not self._take_token():
            self._traffic.refusals += 1
            error = {"message": "Rate limit reached.", "type": "requests", "code": "rate_limit_exceeded"}
            return Response({"error": error}, HTTPStatus.TOO_MANY_REQUESTS, "Retry-After: 1\r\n")
        self._traffic.calls += 1
        if path.endswith("/embeddings"):
            return Response(_embeddings(json.decode(body)["input"]))
        number = int(_TICKET.findall(body)[0])
        lookups = len(_TOOL_RESULT.findall(body))
        if b'"tools"' in body and lookups < LOOKUPS:
            return Response(_lookup(number, lookups), delay=self._behaviour.delay)
        if _JUDGE.search(body):
            model, answer = "judge", {"reasoning": prose(number, 200), "score": 90}
        else:
            reply = prose(number, self._behaviour.reply_bytes - 29)  # less the JSON around it
            model, answer = "candidate", {"topic": topic(number) if number % 10 else "others", "reply": reply}
        return Response(completion(model, json.encode(answer).decode()), delay=self._behaviour.delay)

    def _take_token(self) -> bool:
        rate, now = self._behaviour.rate, time.monotonic()
        tokens = min(self._behaviour.bucket_size, self._tokens + (now - self._filled_at) * rate)
        self._tokens, self._filled_at = tokens - (tokens >= 1), now
        return tokens >= 1


class Endpoint:
    def __init__(self, url: str) -> None:
        self.url = url

    def reset(self, behaviour: Behaviour) -> Traffic:
        """Returns the traffic since the last reset."""
        with closing(HTTPConnection(self.url.removeprefix("http://"))) as connection:
            connection.request("POST", "/reset", json.encode(behaviour))
            return json.decode(connection.getresponse().read(), type=Traffic)


@contextmanager
def start_endpoint() -> Iterator[Endpoint]:
    command, folder = [sys.executable, "-m", __name__], Path(__file__).parents[1]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Endpoint(process.stdout.readline().strip())


async def _main() -> None:
    print(await serve(_Model().respond), flush=True)
    await asyncio.to_thread(sys.stdin.read)  # which ends with the parent, however that ends


if __name__ == "__main__":
    asyncio.run(_main())
