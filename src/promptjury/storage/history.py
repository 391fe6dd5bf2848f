"""How a suite has fared over its stored runs."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import msgspec

from promptjury.common.problems import Problem
from promptjury.model.history import Flipper, History, PastRun
from promptjury.model.run import Run
from promptjury.storage.store import Store, StoredRun

_RUNS_READ = 1000
_RUNS_KEPT = 60
_RUNS_FOR_FLIPS = 20
_FLIPPERS_KEPT = 15
_OUTCOMES = "outcomes.json"


def lineage(suite: str) -> str:
    """The name that all versions of a prompt share."""
    return suite.rpartition("@")[0] or suite if suite.startswith("@") else suite


def save_outcomes(stored: StoredRun) -> None:
    """A small file of ids, so that finding flips does not read every past output."""
    outcomes: dict[str, list[str]] = {"passed": [], "failed": [], "errored": []}
    for line in stored.results.encoded():
        result = _OUTCOME.decode(line)
        outcomes[result.status].append(result.id)
    stored.write(_OUTCOMES, outcomes)


class _Outcome(msgspec.Struct):
    id: str
    status: str


_OUTCOME = msgspec.json.Decoder(_Outcome)


def histories(store: Store, runs: Iterable[Run]) -> list[History]:
    """Up to and including these runs. Shards, selections and unfinished runs say nothing about a trend."""
    runs = list(runs)
    found: dict[str, list[tuple[Run, StoredRun]]] = {lineage(run.suite): [] for run in runs}
    newest = max(run.started_at for run in runs)
    for stored in islice(store.all(), _RUNS_READ):
        with suppress(Problem):  # one damaged run must not cost a new one its report
            run = stored.header()
            kept = found.get(lineage(run.suite))
            whole = run.finished_at and not (run.stopped or run.shard or run.filtered)
            if kept is not None and len(kept) < _RUNS_KEPT and whole and run.started_at <= newest:
                kept.append((run, stored))
        if all(len(kept) == _RUNS_KEPT for kept in found.values()):
            break
    return [
        History(name, [_past(run) for run, _ in kept[::-1]], _flippers(kept[:_RUNS_FOR_FLIPS]))
        for name, kept in found.items()
        if kept
    ]


def _past(run: Run) -> PastRun:
    figures = {
        name: getattr(run.summary if hasattr(run.summary, name) else run, name) for name in PastRun.__struct_fields__
    }
    return PastRun(**figures)


def _flippers(runs: list[tuple[Run, StoredRun]]) -> list[Flipper]:
    flips, seen = Counter[str](), Counter[str]()
    previous: dict[str, tuple[set[str], set[str]]] = {}
    for run, stored in runs if len(runs) > 1 else ():
        with suppress(OSError, msgspec.MsgspecError):
            outcomes = msgspec.json.decode((stored.folder / _OUTCOMES).read_bytes())
            passed, failed = set(outcomes["passed"]), set(outcomes["failed"])
            seen.update(outcomes["passed"] + outcomes["failed"])
            if last := previous.get(run.model):  # two models disagreeing is no flip
                flips.update(passed & last[1] | failed & last[0])
            previous[run.model] = passed, failed
    ranked = sorted(flips.items(), key=lambda item: (-item[1], item[0]))[:_FLIPPERS_KEPT]
    return [Flipper(name, times, seen[name]) for name, times in ranked]
