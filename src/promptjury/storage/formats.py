"""Reading what an earlier run stored. Each stored format carries a version, which is checked here."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from promptjury.common.problems import Problem, Source
from promptjury.model.results import CaseResult
from promptjury.model.run import SCHEMA_VERSION, Report, Run
from promptjury.model.snapshot import SNAPSHOT_VERSION, Snapshot
from promptjury.storage.migrations import snapshot_from_version_1
from promptjury.storage.views import Mapped

T = TypeVar("T")

DECODING_ERRORS = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)

decode_result = msgspec.json.Decoder(CaseResult).decode


class _Versioned(msgspec.Struct):
    schema_version: int


class _RawRun(Run, kw_only=True):
    results: list[msgspec.Raw]  # type: ignore[assignment]


class _RawReport(Report, kw_only=True):
    runs: Annotated[list[_RawRun], msgspec.Meta(min_length=1)]  # type: ignore[assignment]


def damaged(what: str, cause: object, source: Source) -> Problem:
    return Problem(f"this is not a whole {what}: {cause}", "Use the file as promptjury wrote it.", source)


def decode_stored(data: bytes, record_type: type[T], what: str, source: Source) -> T:
    try:
        return msgspec.json.decode(data, type=record_type)
    except DECODING_ERRORS as error:
        raise damaged(what, error, source) from None


def read_stored(data: bytes, record_type: type[T], what: str, source: Source, newest: int = SCHEMA_VERSION) -> T:
    """A record that has a `schema_version`, of which `newest` is the latest that this release knows."""
    _version_of(data, what, source, newest)
    return decode_stored(data, record_type, what, source)


def read_file(path: Path, what: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Problem(f"the {what} `{path}` cannot be read: {error.strerror}", "Check the path.") from None


def read_snapshot(path: Path) -> Snapshot:
    data = read_file(path, "snapshot")
    source = Source(str(path))
    if _version_of(data, "snapshot", source, SNAPSHOT_VERSION) == 1:
        old = decode_stored(data, dict[str, Any], "snapshot", source)
        data = msgspec.json.encode(snapshot_from_version_1(old))
    return decode_stored(data, Snapshot, "snapshot", source)


def names_a_report(name: str) -> bool:
    """Whether the name is that of a results.json or its folder, rather than of a run or a revision."""
    return name.lower().endswith(".json") or Path(name, "results.json").is_file()


def read_report(path: Path) -> Report:
    """Read a results.json, or the one in a folder. Its cases stay JSON until they are used."""
    if path.is_dir():
        path = path / "results.json"
    source = Source(str(path))
    raw = read_stored(read_file(path, "report"), _RawReport, "results.json", source)
    runs = []
    for raw_run in raw.runs:
        _check_results(raw_run.results, source)
        runs.append(replace(Run(**asdict(raw_run)), results=Mapped(decode_result, raw_run.results)))
    return replace(Report(**asdict(raw)), runs=runs)


def _check_results(results: list[msgspec.Raw], source: Source) -> None:
    try:
        all_have_attempts = all(decode_result(result).attempts for result in results)
    except DECODING_ERRORS as error:
        raise damaged("results.json", error, source) from None
    if not all_have_attempts:
        raise damaged("results.json", "a case has no attempt", source)


def _version_of(data: bytes, what: str, source: Source, newest: int) -> int:
    version = decode_stored(data, _Versioned, what, source).schema_version
    if version > newest:
        message = f"this {what} has format version {version}, which is newer than this promptjury"
        raise Problem(message, "Upgrade promptjury.", source)
    return version
