"""Where each reply comes from: a recording, an interrupted run's journal, the cache, or the provider."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from promptjury.calls.budget import Budget
from promptjury.calls.cache import Cache, CacheMode
from promptjury.calls.call_id import CallId
from promptjury.calls.fingerprint import fingerprint
from promptjury.calls.journal import Journal
from promptjury.calls.pool import Connection, Pool
from promptjury.calls.recording import Recorder, Replay
from promptjury.common.values import digest
from promptjury.model.code import UserCode
from promptjury.model.messages import Origin, Reply, Request
from promptjury.project.project import Project

Usable = Callable[[Reply], bool]
"""Says whether a reply is worth keeping. One that is not stays out of the cache, so the next run asks again."""


class Response(NamedTuple):
    reply: Reply
    origin: Origin


@dataclass
class ModelClient:
    """All the runs of a batch use one client, because they share providers, rate limits and the budget."""

    pool: Pool = field(default_factory=lambda: Pool(None))
    cache: Cache | None = None
    journal: Journal | None = None
    replay: Replay | None = None
    recorder: Recorder | None = None
    budget: Budget | None = None

    async def call(
        self, connection: Connection, request: Request, call_id: CallId, cache: CacheMode, usable: Usable | None = None
    ) -> Response:
        """Raises CallError."""
        provider = connection.provider
        if self.replay:
            reply = self.replay.answer(call_id, provider, request)
            origin: Origin = "replay"
        else:
            key = fingerprint(request, provider.endpoint, call_id.sample)
            send = partial(self._send, connection, request)
            reply, origin = await self._fetch(key, send, call_id, cache if provider.cacheable else "off", usable)
        if reply.cost_usd is None and provider.config.pricing:  # the model was given a price after this reply
            reply = replace(reply, cost_usd=provider.price(request.model, reply.usage))
        if self.recorder:
            self.recorder.add(call_id, provider, request, reply)
        return Response(reply, origin)

    async def run_code(self, project: Project, code: UserCode, value: Any, call_id: CallId, cache: CacheMode) -> Any:
        """Raises CallError. The user's code is never replayed, because a change to it must show."""

        async def run() -> Reply:
            result = await self.pool.code_runner(project).call(code, value)
            return Reply("returned", metadata={"result": result})

        version = None if cache == "off" else project.codebase.version()
        key = digest([version, code, value, call_id.sample])
        response = await self._fetch(key, run, call_id, cache, usable=None)
        return response.reply.metadata["result"]

    async def aclose(self) -> None:
        if self.cache:
            self.cache.close()
        await self.pool.aclose()
        if self.journal:
            self.journal.close()

    async def _fetch(
        self, key: str, send: Callable[[], Awaitable[Reply]], call_id: CallId, mode: CacheMode, usable: Usable | None
    ) -> Response:
        journal_key = digest([key, call_id, mode], 32)
        reply = self.journal.take(journal_key) if self.journal else None
        if reply:
            return Response(reply, "live")

        reply = self.cache.get(key) if self.cache and mode == "use" else None
        if reply and _worth_keeping(reply, usable):
            return Response(replace(reply, retries=0), "cache")

        reply = await send()
        if self.journal:
            self.journal.add(journal_key, reply)
        if self.cache and mode != "off" and _worth_keeping(reply, usable):
            self.cache.put(key, reply)
        return Response(reply, "live")

    async def _send(self, connection: Connection, request: Request) -> Reply:
        if request.embed is not None:  # the provider gathers these into batches, and limits those itself
            return await self._pay_for(connection, request)
        async with connection.slots:
            return await self._pay_for(connection, request)

    async def _pay_for(self, connection: Connection, request: Request) -> Reply:
        if self.budget:
            model = f"{connection.provider.name}/{request.model}"
            return await self.budget.spend(model, partial(connection.provider.complete, request))
        return await connection.provider.complete(request)


def _worth_keeping(reply: Reply, usable: Usable | None) -> bool:
    if reply.fault:
        return False
    return usable is None or usable(reply)
