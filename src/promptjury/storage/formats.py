"""Reading what an earlier run stored. Each stored format carries a version, which is checked here."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from promptjury.common.problems import Problem, Source
from promptjury.model.results import CaseResult
from promptjury.model.run import SCHEMA_VERSION, Report, Run
from promptjury.storage.views import Mapped

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    schema_version: int


decode_result = msgspec.json.Decoder(CaseResult).decode


@contextmanager
def _whole(what: str, source: Source) -> Iterator[None]:
    try:
        yield
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise Problem(f"this is not a whole {what}: {error}", "Use the file as promptjury wrote it.", source) from None


def read_stored(data: bytes, model: type[T], what: str, source: Source) -> T:
    with _whole(what, source):
        if (version := msgspec.json.decode(data, type=_Versioned).schema_version) > SCHEMA_VERSION:
            raise Problem(
                f"this {what} has format version {version}, which is newer than this promptjury",
                "Upgrade promptjury.",
                source,
            )
        return msgspec.json.decode(data, type=model)


def read_file(path: Path, what: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Problem(f"the {what} `{path}` cannot be read: {error.strerror}", "Check the path.") from None


class _RawRun(Run, kw_only=True):
    results: list[msgspec.Raw]  # type: ignore[assignment]


class _RawReport(Report, kw_only=True):
    runs: Annotated[list[_RawRun], msgspec.Meta(min_length=1)]  # type: ignore[assignment]


def names_a_report(name: str) -> bool:
    """Rather than a run or a revision."""
    return name.lower().endswith(".json") or Path(name, "results.json").is_file()


def read_report(path: Path) -> Report:
    """From a results.json, or the folder that holds one. Its cases stay JSON until they are read."""
    path = path / "results.json" if path.is_dir() else path
    source = Source(str(path))
    raw = read_stored(read_file(path, "report"), _RawReport, "results.json", source)
    runs = [replace(Run(**asdict(run)), results=Mapped(decode_result, run.results)) for run in raw.runs]
    with _whole("results.json", source):
        if not all(result.attempts for run in runs for result in run.results):
            raise msgspec.ValidationError("a case has no attempt")
    return replace(Report(**asdict(raw)), runs=runs)
