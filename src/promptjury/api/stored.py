"""Working with runs that have been made: none of this calls a model."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from promptjury import reports
from promptjury.api.loading import SuitePath
from promptjury.api.publishing import assemble, clear_disk_errors, report_folder, write_reports
from promptjury.common.problems import Aborted, Problem
from promptjury.gate.verdict import decide
from promptjury.model.run import Report, Run
from promptjury.project.discovery import SuiteFile
from promptjury.project.project import find_root
from promptjury.runner.batch import conclude
from promptjury.runner.merging import compared, group_shards, joined
from promptjury.runner.runner import Progress
from promptjury.storage.formats import names_a_report, read_report
from promptjury.storage.history import lineage
from promptjury.storage.store import FOLDER, Store, StoredRun

_POLL_SECONDS = 0.2


def open_store(root: SuitePath = ".") -> Store:
    return Store(find_root(Path(root)) / FOLDER)


def load_report(run: SuitePath = "latest", *, root: SuitePath = ".") -> Report:
    """From a run's id, `latest`, a results.json or a report folder."""
    if not isinstance(run, str) or names_a_report(run):
        return read_report(Path(run))
    store = open_store(root)
    found = store.find(run)
    return assemble(list(map(as_it_stands, found)), store, found[0].batch.notices())


def list_runs(suite: str | None = None, *, root: SuitePath = ".") -> Iterator[Run]:
    """Newest first, without their results. `suite` is a name, a path, or a ref with or without its version."""
    for stored in open_store(root).all():
        run = stored.header()
        if suite in (None, run.suite, lineage(run.suite), run.argument) or SuiteFile(suite or "").name == run.suite:
            yield run


def as_it_stands(stored: StoredRun) -> Run:
    if (run := stored.run()).finished_at:
        return run
    cause = (
        "it is still going"
        if stored.batch.is_running()
        else f"its process died; finish it with `promptjury run --resume {run.id}`"
    )
    return replace(
        decide(replace(run, stopped=cause))[0], status="inconclusive", reason=f"the run has not finished: {cause}"
    )


def watch(
    run: str = "latest", *, root: SuitePath = ".", timeout: float | None = None, progress: Progress | None = None
) -> Report:
    """Wait for a run that is going on elsewhere."""
    found = open_store(root).find(run)
    batch, began, shown = found[0].batch, time.monotonic(), 0
    total = sum(stored.header().summary.total for stored in found)
    if progress:
        progress.expect(total, "Running")
    counters = [stored.finished_counts() for stored in found]
    while batch.is_running():
        if timeout is not None and time.monotonic() - began >= timeout:
            raise Aborted(
                f"run {batch.id} is still going after {timeout:g} s",
                f"Go on waiting with `promptjury watch {batch.id}`.",
            )
        finished = min(sum(map(next, counters)), total)
        while progress and shown < finished:
            shown += 1
            progress.advance(None)
        time.sleep(_POLL_SECONDS)
    return load_report(batch.id if run == "latest" else run, root=root)


def compare(before: SuitePath, after: SuitePath, *, root: SuitePath = ".") -> Report:
    """The later run, with the earlier as its baseline."""
    return assemble(
        compared(str(before), load_report(before, root=root).runs, load_report(after, root=root).runs), None
    )


def merge(*files: SuitePath, out: SuitePath | None = None) -> Report:
    """Join the shards' results.json files, or folders that hold them, and decide the gate. Writes the reports."""
    folder, store = report_folder(out=out), open_store()
    with clear_disk_errors():
        try:
            parts = [read_report(path) for path in _result_files(files, folder)]
        finally:
            if not any(Path(file).resolve() in (folder.resolve(), folder.resolve() / "results.json") for file in files):
                reports.clear_folder(folder)
        groups = group_shards(run for part in parts for run in part.runs)
        notices = list(dict.fromkeys(notice for part in parts for notice in part.notices))
        batch, runs = store.add([(joined(shards), None) for shards in groups], notices), []
        for stored, shards in zip(batch.runs(), groups, strict=True):
            for result in (result for shard in shards for result in shard.results):
                stored.results.put(result)
            runs.append(conclude(stored, stored.header()))
    report = assemble(runs, store, notices)
    write_reports(report, folder)
    return report


def _result_files(files: Sequence[SuitePath], out: Path) -> Iterator[Path]:
    if not files:
        raise Problem("there is nothing to merge", "Name each shard's results.json, or a folder that holds them.")
    for path in map(Path, files):
        found = [path]
        if path.is_dir():  # an earlier merge may have written into it
            found = [
                each
                for each in sorted(path.rglob("results.json"))
                if each.parent == path or each.parent.resolve() != out.resolve()
            ]
        if not found:
            raise Problem(
                f"there is no results.json under `{path}`", "Check that the shards ran and uploaded their reports."
            )
        yield from found
