"""The history in `.promptjury/runs`: a folder for each batch of runs started together, and in it one a run."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from promptjury.common.disk import make_ignored_folder, write_atomically
from promptjury.common.problems import Problem, Source, suggest
from promptjury.model.run import Run
from promptjury.model.snapshot import Snapshot
from promptjury.storage.formats import read_file, read_stored
from promptjury.storage.logs import Results

FOLDER = ".promptjury"
LATEST = "latest"


class StoredRun:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def batch(self) -> "Batch":
        return Batch(self.folder.parent)

    @cached_property
    def results(self) -> Results:
        return Results(self.folder / "results.jsonl")

    def header(self) -> Run:
        """The run without its results."""
        path = self.folder / "run.json"
        return read_stored(read_file(path, "run"), Run, "run", Source(str(path)))

    def run(self) -> Run:
        return replace(self.header(), results=self.results)

    def finished_counts(self) -> Iterator[int]:
        """Endless: each time, how many results another process has written so far."""
        path, offset, lines = self.folder / "results.jsonl", 0, 0
        while True:
            with suppress(FileNotFoundError), path.open("rb") as file:
                file.seek(offset)
                lines += sum(line.endswith(b"\n") for line in file)
                offset = file.tell()
            yield lines

    def snapshot(self) -> Snapshot:
        if not (path := self.folder / "snapshot.json").exists():
            raise Problem("this run was merged from shards, and cannot be run again here", "Run its suite instead.")
        return read_stored(read_file(path, "snapshot"), Snapshot, "snapshot", Source(str(path)))

    def save(self, run: Run) -> None:
        self.write("run.json", replace(run, results=()))

    def write(self, name: str, value: Any) -> None:
        write_atomically(self.folder / name, [msgspec.json.encode(value)])


class Batch:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name

    def runs(self) -> list[StoredRun]:
        return [
            StoredRun(path)
            for path in sorted(
                (each for each in self.folder.iterdir() if each.name.isdecimal()), key=lambda each: int(each.name)
            )
        ]

    def notices(self) -> list[str]:
        return msgspec.json.decode(read_file(self.folder / "notices.json", "run"), type=list[str])

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system lets go of the lock when its process dies, however it dies."""
        with (self.folder / "lock").open("a") as lock:
            for _ in range(20):  # someone who only asks whether it is running holds it for an instant
                if _take(lock, fcntl.LOCK_EX):
                    yield
                    return
                time.sleep(0.05)
        raise Problem(f"run {self.id} is still going", f"Follow it with `promptjury watch {self.id}`.")

    def is_running(self) -> bool:
        with (self.folder / "lock").open("a") as lock:
            return not _take(lock, fcntl.LOCK_SH)


def _take(lock: Any, mode: int) -> bool:
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self._runs = folder, folder / "runs"

    def add(self, runs: list[tuple[Run, Snapshot | None]], notices: list[str], options: bytes = b"{}") -> Batch:
        """Gives each run its id. The batch appears whole or not at all."""
        make_ignored_folder(self.folder)
        now = datetime.now(UTC)
        name = f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 250:03x}{os.urandom(2).hex()[:3]}"
        draft = self._runs / f".{name}"
        try:
            write_atomically(draft / "options.json", [options])
            write_atomically(draft / "notices.json", [msgspec.json.encode(notices)])
            for number, (run, snapshot) in enumerate(runs, start=1):
                stored = StoredRun(draft / str(number))
                stored.save(replace(run, id=name if len(runs) == 1 else f"{name}-{number}"))
                if snapshot:
                    stored.write("snapshot.json", snapshot)
            return Batch(draft.rename(self._runs / name))
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def batches(self) -> list[Batch]:
        """Newest first."""
        names = os.listdir(self._runs) if self._runs.is_dir() else []  # noqa: PTH208 - a thousand Paths cost more than the listing
        return [Batch(self._runs / name) for name in sorted(names, reverse=True) if not name.startswith(".")]

    def all(self) -> Iterator[StoredRun]:
        return (stored for batch in self.batches() for stored in batch.runs())

    def lookup(self, name: str) -> list[StoredRun]:
        """The run with this id, or all the runs of a batch, or of the `latest` one."""
        for batch in self.batches():
            if name in (LATEST, batch.id):
                return batch.runs()
            if name.startswith(f"{batch.id}-"):
                return [stored for stored in batch.runs() if name == f"{batch.id}-{stored.folder.name}"]
        return []

    def find(self, name: str) -> list[StoredRun]:
        if found := self.lookup(name):
            return found
        if not (batches := self.batches()):
            raise Problem(f"there is no run in {self.folder}", "Start one with `promptjury run`.")
        raise Problem(f"there is no run `{name}`", suggest(name, (batch.id for batch in batches[:10])))

    def prune(self, keep: int) -> int:
        """Remove all but the newest `keep` batches, and say how many went."""
        old = [batch for batch in self.batches()[keep:] if not batch.is_running()]
        for batch in old:
            shutil.rmtree(batch.folder.rename(batch.folder.with_name(f".{batch.id}")))
        return len(old)
