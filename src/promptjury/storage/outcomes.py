"""A small file beside each run that says which cases passed, so that the history need not read past outputs."""

import msgspec

from promptjury.model.run import Run
from promptjury.storage.store import StoredRun

_FILE = "outcomes.json"
_DIGEST_LENGTH = 8

CaseKey = tuple[str, str]
"""A case's id, and a fingerprint of its content and its assertions. Only equal keys can be compared."""


class _Result(msgspec.Struct):
    """The few fields of a result that are needed."""

    id: str
    status: str
    digest: str
    grading: str = ""


class _Outcomes(msgspec.Struct):
    passed: list[str] = []
    failed: list[str] = []
    errored: list[str] = []
    fingerprints: dict[str, str] = {}


def save_outcomes(stored: StoredRun) -> None:
    decoder = msgspec.json.Decoder(_Result)
    outcomes = _Outcomes()
    ids_by_status = {"passed": outcomes.passed, "failed": outcomes.failed, "errored": outcomes.errored}
    for line in stored.results.encoded():
        result = decoder.decode(line)
        ids_by_status[result.status].append(result.id)
        outcomes.fingerprints[result.id] = result.digest[:_DIGEST_LENGTH] + result.grading[:_DIGEST_LENGTH]
    stored.write(_FILE, outcomes)


def read_outcomes(stored: StoredRun, run: Run) -> dict[CaseKey, bool]:
    """Whether each graded case passed. A missing or damaged file gives no cases."""
    try:
        outcomes = msgspec.json.decode((stored.folder / _FILE).read_bytes(), type=_Outcomes)
    except (OSError, msgspec.MsgspecError):
        return {}
    graded = {}
    for ids, passed in ((outcomes.passed, True), (outcomes.failed, False)):
        for case_id in ids:
            # Runs from the first release have no fingerprints.
            fingerprint = outcomes.fingerprints.get(case_id, run.grading_digest)
            graded[case_id, fingerprint] = passed
    return graded
