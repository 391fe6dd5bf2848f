"""Carrying out a stored batch of runs. Starting, resuming and retrying all come here."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec.structs import replace

from promptjury.calls.client import ModelClient
from promptjury.calls.recording import Replay, read_entries
from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.gate.verdict import decide
from promptjury.grading.grader import together
from promptjury.model.run import Run
from promptjury.model.snapshot import Snapshot
from promptjury.project.git import Revision
from promptjury.runner.options import CacheMode
from promptjury.runner.runner import Progress, Runner, positions_of
from promptjury.runner.thumbnails import thumbnails
from promptjury.storage.history import save_outcomes
from promptjury.storage.store import StoredRun

_RUNS_AT_ONCE = 32


@dataclass
class Job:
    stored: StoredRun
    run: Run
    snapshot: Snapshot
    positions: Sequence[int]
    retried_at: datetime | None = None
    """Set where these cases are being redone."""
    done: bool = False

    @classmethod
    def of(cls, stored: StoredRun, snapshot: Snapshot) -> "Job":
        run = stored.header()
        return cls(stored, run, snapshot, positions_of(run, snapshot))


async def execute(jobs: Sequence[Job], switchboard: ModelClient, cache: CacheMode, progress: Progress | None) -> None:
    """Whatever ends it, each job's run is concluded and stored as far as it got."""
    pending = iter(jobs)

    async def worker() -> None:
        for job in pending:
            documents = (
                document for position in job.positions for document in job.snapshot.suite.cases[position].documents
            )
            if (attached := list(documents)) and not job.run.thumbnails:
                job.run.thumbnails = await asyncio.to_thread(thumbnails, switchboard.project.root, attached)
            runner = Runner(job.run, job.snapshot, job.stored.results, switchboard, progress)
            await runner.execute(job.positions, cache, job.retried_at)
            job.run.stopped, job.done = runner.examiner.halted, True
            job.stored.results.log.close()

    _borrow_base_recording(jobs, switchboard)
    if progress:
        progress.expect(sum(len(job.positions) for job in jobs), "Running")
    try:
        await together([worker() for _ in range(min(_RUNS_AT_ONCE, len(jobs)))])
    finally:
        await switchboard.aclose()
        for job in jobs:
            job.run = conclude(job.stored, job.run if job.done else replace(job.run, stopped="it was interrupted"))
        if switchboard.recorder:
            switchboard.recorder.save(job.run for job in jobs)


def conclude(stored: StoredRun, run: Run) -> Run:
    run, changes = decide(replace(run, results=stored.results, finished_at=datetime.now(UTC)))
    for position, change in changes.items():
        if (result := stored.results.at(position)) and result.change != change:
            stored.results.put(replace(result, change=change))
    stored.results.log.close()
    save_outcomes(stored)
    stored.save(run)
    return run


def _borrow_base_recording(jobs: Sequence[Job], switchboard: ModelClient) -> None:
    """A recording made without a baseline lacks the base side, which the base revision's own recording has."""
    files, path = switchboard.project.files, switchboard.options.replay
    commits = {job.snapshot.baseline.commit for job in jobs if job.snapshot.baseline} - {None}
    if path and commits:
        with suppress(Problem):  # without it, each case says that its baseline was not recorded
            data = Revision(files.top, str(commits.pop())).read(files.relative(path), limits.DATASET_BYTES)
            switchboard.base_replay = Replay(read_entries(data, str(path)))
