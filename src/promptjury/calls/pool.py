"""The connections and processes that a batch of runs has open."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from promptjury.project.project import Project
from promptjury.providers import Provider

if TYPE_CHECKING:
    from promptjury.providers.applications.code import CodeRunner

DEFAULT_CONCURRENCY = 16


@dataclass(frozen=True, eq=False)
class Connection:
    provider: Provider
    concurrency: int
    """How many calls may be in flight."""
    slots: asyncio.Semaphore


class Pool:
    """The base and the head share a connection, and so its limits, where their provider entries are the same."""

    def __init__(self, concurrency: int | None) -> None:
        self.default_concurrency = concurrency or DEFAULT_CONCURRENCY
        self._concurrency = concurrency
        self._open: list[Connection] = []
        self._by_name: dict[tuple[Project, str], Connection] = {}
        self._code_runners: dict[Path, CodeRunner] = {}

    def connection(self, project: Project, model: str) -> Connection:
        """The connection for PROVIDER/MODEL or an application's name, by the project's own entry."""
        name = model.partition("/")[0]
        if (project, name) not in self._by_name:
            provider = project.open_provider(name)
            self._by_name[project, name] = self._shared(provider) or self._connect(provider)
        return self._by_name[project, name]

    def code_runner(self, project: Project) -> "CodeRunner":
        root = project.root
        if root not in self._code_runners:
            from promptjury.providers.applications.code import CodeRunner

            self._code_runners[root] = CodeRunner(project.codebase)
        return self._code_runners[root]

    async def aclose(self) -> None:
        for connection in self._open:
            await connection.provider.aclose()
        for runner in self._code_runners.values():
            await runner.aclose()

    def _shared(self, provider: Provider) -> Connection | None:
        for connection in self._open:
            other = connection.provider
            if (other.name, other.config, other.root) == (provider.name, provider.config, provider.root):
                return connection
        return None

    def _connect(self, provider: Provider) -> Connection:
        limits = [limit for limit in (provider.config.concurrency, self._concurrency) if limit]
        concurrency = min(limits, default=DEFAULT_CONCURRENCY)
        connection = Connection(provider, concurrency, asyncio.Semaphore(concurrency))
        self._open.append(connection)
        return connection
