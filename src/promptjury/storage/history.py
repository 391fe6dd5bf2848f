"""Finds the stored runs that make up each suite's history."""

from collections.abc import Iterable, Iterator
from itertools import islice

from promptjury.common.problems import Problem
from promptjury.model.history import History
from promptjury.model.run import Run
from promptjury.storage.outcomes import Outcomes, read_outcomes
from promptjury.storage.store import Store, StoredRun
from promptjury.storage.trends import GradedRun, summarize

_RUNS_READ = 1000
_RUNS_KEPT = 60


def lineage(suite: str) -> str:
    """The name that all versions of a prompt share: `@acme/triage` for `@acme/triage@3`."""
    if not suite.startswith("@"):
        return suite
    unversioned, _, _ = suite.rpartition("@")
    return unversioned or suite


def histories(store: Store, runs: Iterable[Run]) -> list[History]:
    """The history of each of these runs' suites, up to and including these runs."""
    runs = list(runs)
    newest = max(run.started_at for run in runs)
    found: dict[str, list[tuple[Run, StoredRun]]] = {lineage(run.suite): [] for run in runs}
    for run, stored in islice(_newest_first(store), _RUNS_READ):
        kept = found.get(lineage(run.suite))
        if kept is None or len(kept) == _RUNS_KEPT:
            continue
        if _is_whole(run) and run.started_at <= newest:
            kept.append((run, stored))
        if all(len(each) == _RUNS_KEPT for each in found.values()):
            break
    return [_history(suite, kept[::-1]) for suite, kept in found.items() if kept]


def _newest_first(store: Store) -> Iterator[tuple[Run, StoredRun]]:
    for batch in store.batches():
        for stored in reversed(batch.runs()):
            try:
                run = stored.header()
            except Problem:
                continue  # One damaged run must not cost a new run its report.
            yield run, stored


def _is_whole(run: Run) -> bool:
    """A shard, a selection of cases or an unfinished run says nothing about a trend."""
    return run.finished_at is not None and not (run.stopped or run.shard or run.filtered)


def _history(suite: str, past: list[tuple[Run, StoredRun]]) -> History:
    graded_runs = []
    for run, stored in past:
        # A lone run has nothing to be compared with.
        outcomes = read_outcomes(stored, run) if len(past) > 1 else Outcomes()
        graded_runs.append(GradedRun(run, outcomes))
    return summarize(suite, graded_runs)
