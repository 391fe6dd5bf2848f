"""Sends texts that are to be embedded at about the same time in one request."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import accumulate, pairwise

from promptjury.model.messages import Reply
from promptjury.providers.errors import Rejected

GATHER_SECONDS = 0.005
MOST_TEXTS = 96
MOST_CHARACTERS = 100_000


class Batcher:
    """Each caller gets a reply of its own, so that each text is cached and recorded as one call."""

    def __init__(self, send: Callable[[list[str]], Awaitable[list[Reply]]]) -> None:
        self._send = send
        self._texts: list[str] = []
        self._characters = 0
        self._batch: asyncio.Task[list[Reply]] | None = None
        self._running: set[asyncio.Task[list[Reply]]] = set()

    async def embed(self, text: str) -> Reply:
        is_full = len(self._texts) >= MOST_TEXTS or self._characters + len(text) > MOST_CHARACTERS
        if self._batch is None or is_full:
            self._batch = self._start_batch()
        texts = self._texts
        index = len(texts)
        texts.append(text)
        self._characters += len(text)
        try:
            replies = await asyncio.shield(self._batch)
        except Rejected:
            if len(texts) == 1:
                raise
            # One text that is empty or too long must not fail the others.
            [reply] = await self._send([text])
            return reply
        return replies[index]

    async def aclose(self) -> None:
        for batch in self._running:
            batch.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _start_batch(self) -> asyncio.Task[list[Reply]]:
        self._texts = []
        self._characters = 0
        batch = asyncio.create_task(self._gather_and_send(self._texts))
        self._running.add(batch)
        batch.add_done_callback(self._running.discard)
        return batch

    async def _gather_and_send(self, texts: list[str]) -> list[Reply]:
        try:
            await asyncio.sleep(GATHER_SECONDS)
        finally:
            if self._texts is texts:
                self._batch = None
        return await self._send(texts)


def share_tokens(total: int, texts: list[str]) -> list[int]:
    """Divide a request's tokens among its texts by their length. The shares add up to the total."""
    least = 1 if total >= len(texts) else 0  # a text with no tokens would have no price
    spare = total - least * len(texts)
    offsets = list(accumulate((len(text) + 1 for text in texts), initial=0))
    boundaries = [spare * offset // offsets[-1] for offset in offsets]
    return [least + end - start for start, end in pairwise(boundaries)]
