"""The records of a run. They are the format of results.json and of the history, so fields are only ever added."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec import Struct, field

from promptjury.common import VERSION
from promptjury.common.problems import Source
from promptjury.model.calibration import CalibrationResult
from promptjury.model.comparison import Comparison
from promptjury.model.gate import Gate
from promptjury.model.history import History
from promptjury.model.results import CaseResult
from promptjury.model.standings import Standings
from promptjury.model.suite import Sampling
from promptjury.model.summary import Check, Classification, Status, Summary

SCHEMA_VERSION = 1
EXIT_CODES = {"passed": 0, "ungated": 0, "failed": 1, "invalid": 2, "inconclusive": 3}


class Calls(Struct):
    """Where this run's replies came from, and what it really spent: judges, baseline and confirmation included."""

    live: int = 0
    cached: int = 0
    replayed: int = 0
    spent_usd: Decimal | None = Decimal(0)


class Shard(Struct, frozen=True):
    index: int
    """From 1."""
    count: int


class Run(Struct, kw_only=True):
    """One suite, one prompt version and one model."""

    schema_version: int = SCHEMA_VERSION
    id: str
    suite: str
    model: str
    label: str | None = None
    """Of the prompt, where the suite lists several."""
    status: Status = "inconclusive"
    reason: str = "the run has not finished"
    """The verdict's cause, as one phrase."""
    project: str | None = None
    description: str | None = None
    source: Source
    argument: str
    """What to give `promptjury run`, from the top of the checkout, to run this suite."""
    model_chosen: bool = False
    """By `--model`, and not by the suite."""
    flags: list[str] = []
    """The flags that decided how each case was run and judged: `--samples`, `--baseline` and `--regression`."""
    prompt_digest: str = ""
    """Of the prompt's content, whatever its version is called."""
    input_fields: tuple[str, ...] = ()
    """The fields of a case that the prompt reads."""
    prompt_version: str
    """A version's number or `draft`, or else a short digest of the prompt."""
    suite_digest: str
    """Of the prompt, cases, grading and gate: shards of one run share it."""
    grading_digest: str
    commit: str | None = None
    started_at: datetime
    finished_at: datetime | None = None
    stopped: str | None = None
    """Why the run ended early."""
    shard: Shard | None = None
    filtered: bool = False
    """Only some cases were selected, by `--case` or `--where`."""
    outputs_omitted: bool = False
    sampling: Sampling
    gate: Gate
    summary: Summary = field(default_factory=Summary)
    calls: Calls = field(default_factory=Calls)
    checks: list[Check] = []
    classification: Classification | None = None
    calibration: CalibrationResult | None = None
    comparison: Comparison | None = None
    project_loosened: bool = False
    """The change loosens the gate outside any one suite, as by removing one. The report's notices say how."""
    thumbnails: dict[str, str] = {}
    """Small previews of image documents, as data URLs by the document's digest."""
    results: Sequence[CaseResult] = ()
    """In the order of the cases. A stored run reads them from disk each time, so iterate rather than copy."""


class Report(Struct, kw_only=True):
    """What every renderer reads."""

    type: Literal["promptjury_report"] = "promptjury_report"
    schema_version: int = SCHEMA_VERSION
    status: Status
    tool_version: str = VERSION
    notices: list[str] = []
    """What concerns no single run, such as a suite that this change removed."""
    source_url: str | None = None
    """Put before a source's path, this links to the file at the run's commit."""
    run_url: str | None = None
    """The CI run that holds the artifacts."""
    standings: list[Standings] = []
    """For each suite that was run with several prompts or models, which is ahead."""
    history: list[History] = []
    runs: list[Run]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]
