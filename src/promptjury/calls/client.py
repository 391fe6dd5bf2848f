"""Where each reply comes from: a recording, an interrupted run's journal, the cache, or the provider."""

import asyncio
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from promptjury.calls.budget import Budget
from promptjury.calls.cache import Cache
from promptjury.calls.recording import CallId, Recorder, Replay, read_entries
from promptjury.common.values import digest
from promptjury.model.messages import Origin, Reply, Request
from promptjury.project.project import Project
from promptjury.providers import Provider
from promptjury.runner.options import CacheMode, Options
from promptjury.storage.formats import read_file
from promptjury.storage.logs import Log

DEFAULT_CONCURRENCY = 16


class Answer(NamedTuple):
    reply: Reply
    origin: Origin
    key: str = ""
    """In the cache."""
    borrowed: bool = False
    """It comes from the base revision's recording."""


class Journal:
    """Each paid reply of a batch that has not finished, so that resuming repeats no call."""

    def __init__(self, path: Path) -> None:
        self.log = Log(path)
        self._earlier = dict(msgspec.json.decode(line, type=tuple[str, Reply]) for _, line in self.log.lines())

    def take(self, key: str) -> Reply | None:
        return self._earlier.pop(key, None)


class ModelClient:
    """One for all the runs of a batch, as they share providers, limits and the budget."""

    def __init__(self, project: Project, options: Options, state: Path) -> None:
        self.project, self.options = project, options
        self.cache = Cache(state)
        self.recorder = Recorder(options.record) if options.record else None
        self.replay = (
            Replay(read_entries(read_file(options.replay, "recording"), str(options.replay)))
            if options.replay
            else None
        )
        self.base_replay: Replay | None = None
        self.journal: Journal | None = None
        self._budget = None if options.max_cost is None else Budget(options.max_cost)
        self._slots: dict[str, asyncio.Semaphore] = {}

    def width(self, provider: Provider) -> int:
        """How many calls it may have in flight: the lower of its own limit and the run's."""
        return min(filter(None, (provider.config.concurrency, self.options.concurrency)), default=DEFAULT_CONCURRENCY)

    async def call(self, model: str, request: Request, occasion: CallId, cache: CacheMode) -> Answer:
        """Raises CallError."""
        provider = self.project.provider(model)
        request = replace(request, model=model.partition("/")[2])
        if self.replay:
            answer = self._replayed(self.replay, provider, request, occasion)
        else:
            answer = await self._fetched(provider, request, occasion, cache if provider.cacheable else "off")
        if answer.reply.cost_usd is None and provider.config.pricing:  # it was priced since
            answer = answer._replace(
                reply=replace(answer.reply, cost_usd=provider.price(request.model, answer.reply.usage))
            )
        if self.recorder:
            self.recorder.add(occasion, provider.name, request, answer.reply)
        return answer

    def _replayed(self, replay: Replay, provider: Provider, request: Request, occasion: CallId) -> Answer:
        if reply := replay.find(occasion, provider.name, request):
            return Answer(reply, "replay")
        borrowable = self.base_replay if (occasion.side, occasion.stage) == ("base", "screen") else None
        if borrowable and (reply := borrowable.find(occasion, provider.name, request)):
            return Answer(reply, "replay", borrowed=True)
        raise replay.miss(occasion, provider.name, request)

    async def _fetched(self, provider: Provider, request: Request, occasion: CallId, cache: CacheMode) -> Answer:
        key = digest([provider.endpoint, request, occasion.sample])
        journal_key = digest([key, occasion, cache], 32)
        if self.journal and (reply := self.journal.take(journal_key)):
            return Answer(reply, "live", key)
        if cache == "use" and (reply := self.cache.get(key)):
            return Answer(replace(reply, retries=0), "cache", key)
        reply = await self._live(provider, request)
        if self.journal:
            self.journal.log.append((journal_key, reply))
        if cache != "off" and not reply.fault:
            self.cache.put(key, reply)
        return Answer(reply, "live", key if cache != "off" else "")

    async def _live(self, provider: Provider, request: Request) -> Reply:
        if provider.name not in self._slots:
            self._slots[provider.name] = asyncio.Semaphore(self.width(provider))
        async with self._slots[provider.name]:
            return await (
                self._budget.spend(partial(provider.complete, request)) if self._budget else provider.complete(request)
            )

    async def aclose(self) -> None:
        self.cache.close()
        await self.project.aclose()
        if self.journal:
            self.journal.log.close()
