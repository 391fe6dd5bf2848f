"""Reading what an earlier run stored. Each stored format carries a version, which is checked here."""

from pathlib import Path
from typing import TypeVar

import msgspec

from promptjury.common.problems import Problem, Source
from promptjury.runs.records import SCHEMA_VERSION, Report

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    schema_version: int


def read_stored(data: bytes, model: type[T], what: str, source: Source) -> T:
    try:
        if (version := msgspec.json.decode(data, type=_Versioned).schema_version) > SCHEMA_VERSION:
            raise Problem(
                f"this {what} has format version {version}, which is newer than this promptjury",
                "Upgrade promptjury.",
                source,
            )
        return msgspec.json.decode(data, type=model)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise Problem(f"this is not a whole {what}: {error}", "Use the file as promptjury wrote it.", source) from None


def read_file(path: Path, what: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Problem(f"the {what} `{path}` cannot be read: {error.strerror}", "Check the path.") from None


def read_report(path: Path) -> Report:
    """From a results.json, or the folder that holds one."""
    path = path / "results.json" if path.is_dir() else path
    report = read_stored(read_file(path, "report"), Report, "results.json", Source(str(path)))
    if not report.runs:
        raise Problem("this report holds no run", "Use the file as promptjury wrote it.", Source(str(path)))
    return report
