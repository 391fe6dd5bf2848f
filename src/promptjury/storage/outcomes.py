"""A small file beside each run that says which cases passed, so that the history need not read past outputs."""

import sys
from typing import NamedTuple

import msgspec

from promptjury.model.run import Run
from promptjury.storage.store import StoredRun

_FILE = "outcomes.json"
_DIGEST_LENGTH = 8

CaseKey = str
"""A fingerprint of a case's content and assertions, a colon, and its id. Only cases with equal keys are compared."""


class Outcomes(NamedTuple):
    """The cases that a run graded."""

    passed: frozenset[CaseKey] = frozenset()
    failed: frozenset[CaseKey] = frozenset()


class _Result(msgspec.Struct):
    """The few fields of a result that are needed."""

    id: str
    status: str
    digest: str
    grading: str = ""


class _OutcomesFile(msgspec.Struct):
    passed: list[str] = []
    failed: list[str] = []
    errored: list[str] = []
    keys: dict[str, list[CaseKey]] | None = None
    """By status. Runs from the first release have only the three lists of ids."""


def case_id(key: CaseKey) -> str:
    return key.partition(":")[2]


def save_outcomes(stored: StoredRun) -> None:
    decoder = msgspec.json.Decoder(_Result)
    ids: dict[str, list[str]] = {"passed": [], "failed": [], "errored": []}
    keys: dict[str, list[CaseKey]] = {"passed": [], "failed": [], "errored": []}
    for line in stored.results.encoded():
        result = decoder.decode(line)
        ids[result.status].append(result.id)
        keys[result.status].append(f"{result.digest[:_DIGEST_LENGTH]}{result.grading[:_DIGEST_LENGTH]}:{result.id}")
    stored.write(_FILE, _OutcomesFile(**ids, keys=keys))


def read_outcomes(stored: StoredRun, run: Run) -> Outcomes:
    """A missing or damaged file gives no cases."""
    try:
        file = msgspec.json.decode((stored.folder / _FILE).read_bytes(), type=_OutcomesFile)
    except (OSError, msgspec.MsgspecError):
        return Outcomes()
    keys = file.keys or {
        "passed": [f"{run.grading_digest}:{each}" for each in file.passed],
        "failed": [f"{run.grading_digest}:{each}" for each in file.failed],
    }
    # Every run has much the same cases, and interning keeps one copy of each key in memory.
    passed = frozenset(map(sys.intern, keys.get("passed", ())))
    failed = frozenset(map(sys.intern, keys.get("failed", ())))
    return Outcomes(passed, failed)
