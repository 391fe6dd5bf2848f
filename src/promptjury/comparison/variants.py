"""Where a base variant's provider entry and code come from."""

import asyncio
import os
from pathlib import Path

from promptjury.comparison.entries import base_entry
from promptjury.model.variant import Variant
from promptjury.project.checkouts import TemporaryCheckout
from promptjury.project.project import Project
from promptjury.project.revision import Revision
from promptjury.project.sources import SourceFiles
from promptjury.project.work_tree import tracked_files
from promptjury.providers import ProviderConfig
from promptjury.providers.applications.codebase import Codebase


class BaseProjects:
    """All the runs of a batch share one, and so one checkout. It is closed after their providers."""

    def __init__(self, today: Project) -> None:
        self._today = today
        self._commits: dict[tuple[str, str], _BaseCommit] = {}

    def without_code(self, variant: Variant) -> Project:
        """A project with the variant's provider entry, to ask what that needs. Raises Problem."""
        entries = self._entries(variant)
        return self._today.with_providers(entries, self._today.codebase) if entries else self._today

    async def open(self, variant: Variant) -> Project:
        """The project that the variant runs in. Raises Problem."""
        if not variant.own_code:
            return self.without_code(variant)
        commit = self._commit(variant)
        entries = self._entries(variant)
        codebase = await commit.codebase()
        project = self._today.with_providers(entries, codebase)
        commit.share_untracked_files(project.provider(variant.model).config)
        return project

    async def aclose(self) -> None:
        for commit in self._commits.values():
            await commit.aclose()

    def _entries(self, variant: Variant) -> dict[str, ProviderConfig]:
        if not variant.own_entry_for:
            return {}
        name = variant.model.partition("/")[0]
        return {name: base_entry(self._today, variant.own_entry_for, self._commit(variant).project, name)}

    def _commit(self, variant: Variant) -> "_BaseCommit":
        assert variant.commit
        key = (variant.commit, variant.folder)
        if key not in self._commits:
            self._commits[key] = _BaseCommit(self._today, variant.commit, variant.folder)
        return self._commits[key]


class _BaseCommit:
    def __init__(self, today: Project, commit: str, folder: str) -> None:
        self._today = today
        self._folder = folder
        self._revision = Revision(today.files.top, commit)
        self.project = Project(today.files.top / folder, self._revision)
        self._temporary: TemporaryCheckout | None = None
        self._checking_out: asyncio.Task[Codebase] | None = None
        self._tracked: set[str] = set()

    async def codebase(self) -> Codebase:
        if self._checking_out is None:
            self._checking_out = asyncio.create_task(asyncio.to_thread(self._check_out))
        return await asyncio.shield(self._checking_out)

    def share_untracked_files(self, entry: ProviderConfig) -> None:
        for path in self._today.config.link:
            self._link(path)
        if entry.runs_code:
            for path in entry.link:
                self._link(path)
                self._link(os.path.join(entry.cwd or "", path))  # noqa: PTH118
        else:
            # Tools and prompt builders have no entry that could ask for this.
            for depth in range(len(Path(self._folder).parts) + 1):
                self._link("../" * depth + "node_modules")

    async def aclose(self) -> None:
        if self._checking_out:
            await asyncio.gather(self._checking_out, return_exceptions=True)
        if self._temporary:
            self._temporary.remove()

    def _check_out(self) -> Codebase:
        self._temporary = TemporaryCheckout(self._revision)
        self._temporary.fill()
        self._tracked = tracked_files(self._today.files.top)
        checkout = self._temporary.checkout
        root = checkout.top / self._folder
        root.mkdir(parents=True, exist_ok=True)
        sources = SourceFiles(checkout.top, self._folder, self._revision.blobs.keys())
        return Codebase(root, self._today.root, checkout, sources.version)

    def _link(self, path: str) -> None:
        assert self._temporary
        source = Path(os.path.normpath(self._today.root / path))
        destination = Path(os.path.normpath(self._temporary.checkout.top / self._folder / path))
        self._temporary.link(source, destination, self._tracked)
