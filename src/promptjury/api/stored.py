"""Working with runs that have been made."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from promptjury import reports
from promptjury.api.loading import open_project
from promptjury.api.publishing import report_folder, write_reports
from promptjury.common.disk import disk_errors_explained
from promptjury.common.problems import Problem
from promptjury.model.run import Report, Run
from promptjury.project.discovery import SuiteFile
from promptjury.project.project import find_root
from promptjury.runner.merging import compared
from promptjury.runner.options import FilePath
from promptjury.runner.preference import stored_run_judge
from promptjury.runner.progress import NoProgress, Progress
from promptjury.runner.report import assemble_report
from promptjury.runner.stored import merge_shards, stored_report, wait_for
from promptjury.storage.formats import names_a_report, read_report
from promptjury.storage.history import lineage
from promptjury.storage.store import FOLDER, LATEST, Store


def open_store(root: FilePath = ".") -> Store:
    return Store(find_root(Path(root)) / FOLDER)


def load_report(run: FilePath = LATEST, *, root: FilePath = ".") -> Report:
    """Takes a run's id, `latest`, a results.json or a report folder."""
    if not isinstance(run, str) or names_a_report(run):
        return read_report(Path(run))
    return stored_report(open_store(root), run)


def list_runs(suite: str | None = None, *, root: FilePath = ".") -> Iterator[Run]:
    """Newest first, without their results. `suite` is a name, a path, or a ref with or without its version."""
    for stored in open_store(root).all():
        run = stored.header()
        names = {run.suite, lineage(run.suite), run.argument}
        if suite is None or suite in names or SuiteFile(suite).name == SuiteFile(run.source.file).name:
            yield run


def watch(
    run: str = LATEST, *, root: FilePath = ".", timeout: float | None = None, progress: Progress | None = None
) -> Report:
    """Wait for a run that is going on in another process."""
    store = open_store(root)
    stored_runs = store.find(run)
    wait_for(stored_runs, timeout, progress or NoProgress())
    return stored_report(store, stored_runs[0].batch.id if run == LATEST else run)


def compare(
    before: FilePath, after: FilePath, *, prefer: str | None = None, judge: str | None = None, root: FilePath = "."
) -> Report:
    """The later run, with the earlier one as its baseline. With `prefer`, a judge compares their outputs in pairs."""
    if judge and prefer is None:
        raise Problem("`--judge` has no question to answer", "Add `--prefer TEXT`, or leave `--judge` out.")
    earlier = load_report(before, root=root)
    later = load_report(after, root=root)
    if prefer is None:
        return assemble_report(compared(str(before), earlier.runs, later.runs), None)
    judge_run = stored_run_judge(open_project(root), prefer, judge, earlier.runs + later.runs)
    return assemble_report(compared(str(before), earlier.runs, later.runs, judge_pairs=judge_run), None)


def merge(*files: FilePath, out: FilePath | None = None) -> Report:
    """Join the shards' results.json files, or folders that hold them, decide the gate and write the reports."""
    folder = report_folder(out=out)
    own_paths = (folder.resolve(), folder.resolve() / "results.json")
    reads_own_folder = any(Path(file).resolve() in own_paths for file in files)
    with disk_errors_explained():
        try:
            parts = [read_report(path) for path in _result_files(files, folder)]
        finally:
            if not reads_own_folder:
                reports.clear_folder(folder)
        report = merge_shards(parts, open_store())
    write_reports(report, folder)
    return report


def _result_files(files: Sequence[FilePath], out: Path) -> Iterator[Path]:
    if not files:
        raise Problem("there is nothing to merge", "Name each shard's results.json, or a folder that holds them.")
    for path in map(Path, files):
        if not path.is_dir():
            yield path
            continue
        found = sorted(path.rglob("results.json"))
        # An earlier merge may have written its own report inside the folder.
        shards = [file for file in found if file.parent == path or file.parent.resolve() != out.resolve()]
        if not shards:
            hint = "Check that the shards ran and uploaded their reports."
            raise Problem(f"there is no results.json under `{path}`", hint)
        yield from shards
