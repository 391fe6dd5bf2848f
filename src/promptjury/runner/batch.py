"""Carrying out a stored batch of runs. Starting, resuming and retrying all come here."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec.structs import replace

from promptjury.calls.cache import CacheMode
from promptjury.common.tasks import for_each
from promptjury.gate.verdict import decide
from promptjury.model.run import Run
from promptjury.model.snapshot import Snapshot
from promptjury.runner.comparing import sample_further
from promptjury.runner.plan import positions_of
from promptjury.runner.preference import judge_pairs
from promptjury.runner.runner import Runner, Services
from promptjury.runner.thumbnails import thumbnails
from promptjury.storage.outcomes import save_outcomes
from promptjury.storage.store import StoredRun

_RUNS_AT_ONCE = 32


@dataclass
class Job:
    """The cases of one stored run that are to be run now."""

    stored: StoredRun
    run: Run
    snapshot: Snapshot
    positions: Sequence[int]
    retried_at: datetime | None = None
    """Set where these cases are being run again."""

    @classmethod
    def of(cls, stored: StoredRun, snapshot: Snapshot) -> "Job":
        run = stored.header()
        return cls(stored, run, snapshot, positions_of(run, snapshot))


async def execute(jobs: Sequence[Job], services: Services, cache: CacheMode) -> None:
    """Whatever ends it, each job's run is decided and stored as far as it got."""
    services.progress.expect(sum(len(job.positions) for job in jobs), "Running")
    for job in jobs:
        job.run.stopped = "it was interrupted"  # until it ends in another way

    async def run_job(job: Job) -> None:
        job.run.stopped = await _run(job, services, cache)

    try:
        await for_each(jobs, run_job, at_once=_RUNS_AT_ONCE)
    finally:
        await services.aclose()
        for job in jobs:
            job.run = conclude(job.stored, job.run)
        if services.client.recorder:
            services.client.recorder.save(job.run for job in jobs)


async def _run(job: Job, services: Services, cache: CacheMode) -> str | None:
    """Returns why the run stopped early, if it did."""
    cases = job.snapshot.suite.cases
    documents = [document for position in job.positions for document in cases[position].documents]
    if documents and not job.run.thumbnails:
        job.run.thumbnails = await asyncio.to_thread(thumbnails, services.project.root, documents)
    runner = await Runner.open(job.run, job.snapshot, job.stored.results, services)
    halted = await runner.run_cases(job.positions, cache, job.retried_at)
    if not halted:
        halted = await sample_further(runner)
    if not halted:
        halted = await judge_pairs(runner, cache)
    job.stored.results.close()
    return halted


def conclude(stored: StoredRun, run: Run) -> Run:
    """Decide the run from its stored results, and store the verdict."""
    run, changes = decide(replace(run, results=stored.results, finished_at=datetime.now(UTC)))
    for position, change in changes.items():
        result = stored.results.at(position)
        if result and result.change != change:
            stored.results.put(replace(result, change=change))
    stored.results.close()
    save_outcomes(stored)
    stored.save(run)
    return run
