"""Stored runs as they stand: reading one, waiting for one, and joining shards into one."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from promptjury.common.problems import Aborted
from promptjury.gate.verdict import decide
from promptjury.model.run import Report, Run
from promptjury.runner.batch import conclude
from promptjury.runner.merging import group_shards, joined
from promptjury.runner.progress import Progress
from promptjury.runner.report import assemble_report
from promptjury.storage.store import Store, StoredRun

_POLL_SECONDS = 0.2


def stored_report(store: Store, name: str) -> Report:
    stored_runs = store.find(name)
    runs = [_as_it_stands(stored) for stored in stored_runs]
    return assemble_report(runs, store, stored_runs[0].batch.notices())


def _as_it_stands(stored: StoredRun) -> Run:
    run = stored.run()
    if run.finished_at:
        return run
    cause = f"its process died; finish it with `promptjury run --resume {run.id}`"
    if stored.batch.is_running():
        cause = "it is still going"
    decided, _ = decide(replace(run, stopped=cause))
    return replace(decided, status="inconclusive", reason=f"the run has not finished: {cause}")


def wait_for(stored_runs: Sequence[StoredRun], timeout: float | None, progress: Progress) -> None:
    """Wait until the process that is running these runs has ended."""
    batch = stored_runs[0].batch
    began = time.monotonic()
    total = sum(stored.header().summary.total for stored in stored_runs)
    counters = [stored.finished_counts() for stored in stored_runs]
    shown = 0
    progress.expect(total, "Running")
    while batch.is_running():
        if timeout is not None and time.monotonic() - began >= timeout:
            hint = f"Go on waiting with `promptjury watch {batch.id}`."
            raise Aborted(f"run {batch.id} is still going after {timeout:g} s", hint)
        finished = min(sum(next(counter) for counter in counters), total)
        while shown < finished:
            progress.advance(None)
            shown += 1
        time.sleep(_POLL_SECONDS)


def merge_shards(parts: Sequence[Report], store: Store) -> Report:
    groups = group_shards(run for part in parts for run in part.runs)
    notices = list(dict.fromkeys(notice for part in parts for notice in part.notices))
    batch = store.add([(joined(shards), None) for shards in groups], notices, {})
    runs = []
    for stored, shards in zip(batch.runs(), groups, strict=True):
        for shard in shards:
            for result in shard.results:
                stored.results.put(result)
        runs.append(conclude(stored, stored.header()))
    return assemble_report(runs, store, notices)
