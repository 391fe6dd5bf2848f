"""The history in `.promptjury/runs`. It has a folder for each batch of runs started together, and in it one a run."""

import errno
import fcntl
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec
from msgspec.structs import replace

from promptjury.common.disk import make_ignored_folder, write_atomically
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.secrets import hide_secrets_in_bytes
from promptjury.model.run import Run
from promptjury.model.snapshot import Snapshot
from promptjury.storage.formats import decode_stored, read_file, read_snapshot, read_stored
from promptjury.storage.logs import Results

T = TypeVar("T")

FOLDER = ".promptjury"
LATEST = "latest"

_BATCH_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
_LOCK_ATTEMPTS = 20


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
        """Never ends. Each value is the number of results that another process has written so far."""
        offset = 0
        lines = 0
        while True:
            with suppress(FileNotFoundError), (self.folder / "results.jsonl").open("rb") as file:
                file.seek(offset)
                lines += sum(line.endswith(b"\n") for line in file)
                offset = file.tell()
            yield lines

    def snapshot(self) -> Snapshot:
        path = self.folder / "snapshot.json"
        if not path.exists():
            raise Problem("this run was merged from shards, and cannot be run again here", "Run its suite instead.")
        return read_snapshot(path)

    def save(self, run: Run) -> None:
        self.write("run.json", replace(run, results=()))

    def write(self, name: str, value: Any) -> None:
        _write_json(self.folder / name, value)


class Batch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name

    @property
    def journal(self) -> Path:
        return self.folder / "calls.jsonl"

    def runs(self) -> list[StoredRun]:
        numbers = sorted(int(path.name) for path in self.folder.iterdir() if path.name.isdecimal())
        return [StoredRun(self.folder / str(number)) for number in numbers]

    def notices(self) -> list[str]:
        path = self.folder / "notices.json"
        return decode_stored(read_file(path, "run"), list[str], "list of notices", Source(str(path)))

    def options(self, record_type: type[T]) -> T:
        path = self.folder / "options.json"
        return decode_stored(read_file(path, "run"), record_type, "set of options", Source(str(path)))

    def drop_journal_if_finished(self) -> None:
        headers = [stored.header() for stored in self.runs()]
        if all(run.finished_at and not run.stopped for run in headers):
            self.journal.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system lets go of the lock when its process dies, however it dies."""
        with (self.folder / "lock").open("a") as lock:
            for _ in range(_LOCK_ATTEMPTS):  # a process that only asks whether it is running holds it for an instant
                if _try_to_lock(lock, fcntl.LOCK_EX):
                    yield
                    return
                time.sleep(0.05)
        raise Problem(f"run {self.id} is still going", f"Follow it with `promptjury watch {self.id}`.")

    def is_running(self) -> bool:
        with (self.folder / "lock").open("a") as lock:
            return not _try_to_lock(lock, fcntl.LOCK_SH)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._runs_folder = folder / "runs"

    def is_writable(self) -> bool:
        try:
            make_ignored_folder(self.folder)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            if isinstance(error, PermissionError) or error.errno == errno.EROFS:
                return False
            raise
        return True

    def add(self, runs: Sequence[tuple[Run, Snapshot | None]], notices: list[str], options: dict[str, Any]) -> Batch:
        """Gives each run its id. The batch appears whole or not at all."""
        make_ignored_folder(self.folder)
        batch_id = _new_batch_id()
        draft = self._runs_folder / f".{batch_id}"
        try:
            _write_json(draft / "options.json", options)
            _write_json(draft / "notices.json", notices)
            for number, (run, snapshot) in enumerate(runs, start=1):
                stored = StoredRun(draft / str(number))
                stored.save(replace(run, id=batch_id if len(runs) == 1 else f"{batch_id}-{number}"))
                if snapshot:
                    stored.write("snapshot.json", snapshot)
            return Batch(draft.rename(self._runs_folder / batch_id))
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def batches(self) -> list[Batch]:
        """Newest first. Whatever else lies in the folder is ignored."""
        if not self._runs_folder.is_dir():
            return []
        names = os.listdir(self._runs_folder)  # noqa: PTH208 - a thousand Paths cost more than the listing
        batch_ids = sorted(filter(_BATCH_ID.fullmatch, names), reverse=True)
        return [Batch(self._runs_folder / batch_id) for batch_id in batch_ids]

    def all(self) -> Iterator[StoredRun]:
        """Newest first."""
        for batch in self.batches():
            yield from batch.runs()

    def lookup(self, name: str) -> list[StoredRun]:
        """The run with this id, or all the runs of the batch with this id, or of the `latest` batch."""
        for batch in self.batches():
            if name in (LATEST, batch.id):
                return batch.runs()
            if name.startswith(f"{batch.id}-"):
                return [stored for stored in batch.runs() if name == f"{batch.id}-{stored.folder.name}"]
        return []

    def find(self, name: str) -> list[StoredRun]:
        """As `lookup`, but raises Problem where there is no such run."""
        found = self.lookup(name)
        if found:
            return found
        batches = self.batches()
        if not batches:
            raise Problem(f"there is no run in {self.folder}", "Start one with `promptjury run`.")
        raise Problem(f"there is no run `{name}`", suggest(name, [batch.id for batch in batches[:10]]))

    def prune(self, keep: int) -> int:
        """Remove all but the newest `keep` batches, and return how many were removed."""
        old = [batch for batch in self.batches()[keep:] if not batch.is_running()]
        for batch in old:
            hidden = batch.folder.rename(batch.folder.with_name(f".{batch.id}"))  # so that no reader sees half of it
            shutil.rmtree(hidden)
        return len(old)


def _new_batch_id() -> str:
    """Sorts in the order of time, and differs between processes."""
    now = datetime.now(UTC)
    part_of_second = now.microsecond // 250
    random_part = os.urandom(2).hex()[:3]
    return f"{now:%Y%m%d-%H%M%S}-{part_of_second:03x}{random_part}"


def _write_json(path: Path, value: Any) -> None:
    write_atomically(path, [hide_secrets_in_bytes(msgspec.json.encode(value))])


def _try_to_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
