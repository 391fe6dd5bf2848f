"""The records of a run. They are the format of results.json and of the history, so fields are only ever added."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct, field

from promptjury.common import VERSION
from promptjury.common.problems import Source
from promptjury.metrics.results import AssertionResult
from promptjury.providers.exchange import Document, FinishReason, Message, ToolCall, Usage
from promptjury.workspace.suite import Gate, Sampling

SCHEMA_VERSION = 1

Outcome = Literal["passed", "failed", "errored"]
Status = Literal["passed", "ungated", "failed", "inconclusive"]
Change = Literal["regressed", "flaky", "fixed", "unchanged", "not_compared"]
Origin = Literal["live", "cache", "replay"]

EXIT_CODES = {"passed": 0, "ungated": 0, "failed": 1, "invalid": 2, "inconclusive": 3}


class Labels(Struct):
    """A classifier's answer beside the right one. `predicted` is null where the output names no class."""

    expected: str
    predicted: str | None


class Attempt(Struct, kw_only=True):
    """One sample of one case: the reply and its grades. `output` is null where no reply came."""

    status: Outcome
    score: float | None = None
    output: str | None = None
    error: str | None = None
    """Why there was nothing to grade."""
    rejected: bool = False
    """The error is this request's own, such as its length or a content filter, and no outage."""
    thinking: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    finish_reason: FinishReason | None = None
    truncated: bool = False
    origin: Origin | None = None
    usage: Usage | None = None
    cost_usd: Decimal | None = Decimal(0)
    """Of the candidate's call; null where its price is unknown. Judges' costs are on the assertions."""
    latency_ms: int | None = None
    transport_retries: int = 0
    metadata: dict[str, Any] = {}
    artifacts: list[Any] = []
    labels: Labels | None = None
    assertions: list[AssertionResult] = []


class Draws(Struct):
    """Counts of one side's confirmation samples."""

    passed: int = 0
    failed: int = 0
    errored: int = 0


class Confirmation(Struct):
    """Fresh samples of both prompts, for a case that went from pass to fail."""

    planned: int
    """Samples a side; drawing stops earlier once the answer is fixed."""
    base: Draws = field(default_factory=Draws)
    head: Draws = field(default_factory=Draws)


class BaseResult(Struct, kw_only=True):
    """The baseline's side of a case. `skipped` says why, where it could not be run."""

    status: Outcome | None = None
    score: float | None = None
    skipped: str | None = None
    same_request: bool = False
    """Both sides make the same request, so the case's own attempts stand for both and none are repeated here."""
    attempts: list[Attempt] = []
    confirmation: Confirmation | None = None


class CaseResult(Struct, kw_only=True):
    id: str
    status: Outcome
    score: float | None = None
    change: Change | None = None
    mixed: bool = False
    """Some attempts passed and some failed."""
    retry_count: int = 0
    retried_at: datetime | None = None
    position: int
    """Among the suite's selected cases, across all shards."""
    digest: str
    """Of the case's content, less its id, metadata and assertions."""
    grading: str = ""
    """A digest of the assertions, judges and reducer that decided its status."""
    source: Source
    variables: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    messages: tuple[Message, ...] = ()
    """The conversation as sent."""
    documents: tuple[Document, ...] = ()
    attempts: list[Attempt]
    base: BaseResult | None = None


class AssertionTally(Struct):
    """How one label fared, in attempts."""

    label: str
    type: str
    passed: int = 0
    failed: int = 0
    errored: int = 0


class Summary(Struct, kw_only=True):
    """Totals over cases. Every mean has its count beside it; a cost is null where a price is unknown."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    errored: int = 0
    pass_rate: float = 0.0
    pass_rate_interval: tuple[float, float] = (0.0, 1.0)
    """95% Wilson."""
    avg_score: float | None = None
    scored: int = 0
    total_cost_usd: Decimal | None = None
    """Candidates and judges, with cached and replayed replies at their recorded cost."""
    judge_cost_usd: Decimal | None = None
    avg_cost_usd: Decimal | None = None
    """Over the `answered` cases."""
    answered: int = 0
    total_latency_ms: int = 0
    avg_latency_ms: float | None = None
    timed: int = 0
    """The calls that the latency is a mean of."""
    input_tokens: int = 0
    output_tokens: int = 0
    mixed: int = 0
    truncated: int = 0
    assertions: list[AssertionTally] = []


class Calls(Struct):
    """Where this run's replies came from, and what it really spent: judges, baseline and confirmation included."""

    live: int = 0
    cached: int = 0
    replayed: int = 0
    spent_usd: Decimal | None = Decimal(0)


class Check(Struct, kw_only=True):
    """One part of the gate, with its evidence: the threshold, a policy rule (one a group) or the regression test."""

    id: str
    type: str
    """`passing_threshold`, `regression` or a rule's type."""
    status: Literal["passed", "failed", "inconclusive"]
    measured: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    reason: str
    """The measure against its bound, as a phrase."""
    source: Source | None = None


class ClassScore(Struct):
    label: str
    precision: float
    recall: float
    f1: float
    support: int


class Confusion(Struct):
    expected: str
    predicted: str | None
    count: int


class Classification(Struct):
    macro_f1: float
    accuracy: float
    total: int
    classes: list[ClassScore]
    confusions: list[Confusion]
    """The most frequent mistakes."""


class Comparison(Struct, kw_only=True):
    """A run against its baseline. `before` and `after` cover the compared cases alone."""

    baseline: str
    model: str | None = None
    """The baseline's."""
    gating: bool = False
    exempt: str | None = None
    """Why there is nothing to compare with: a new suite, or an application with no `baseline` target."""
    screen_only: bool = False
    redrawn: bool = False
    """The screen failed on cached replies, and was drawn again."""
    prompt_diff: str = ""
    """Unified diff of everything that shapes the request."""
    changed_at: Source | None = None
    """The first changed line of the prompt."""
    loosened: list[str] = []
    """How this change weakens the gate itself."""
    status: Literal["passed", "failed", "inconclusive"] = "inconclusive"
    reason: str = ""
    regressed: int = 0
    flaky: int = 0
    fixed: int = 0
    unchanged: int = 0
    not_compared: dict[str, int] = {}
    """Cases by reason."""
    screen_p: float | None = None
    screen_failed: bool = False
    detectable_drop: int | None = None
    """How many cases must turn from pass to fail for the screen to see it four times in five."""
    before: Summary | None = None
    after: Summary | None = None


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
    comparison: Comparison | None = None
    thumbnails: dict[str, str] = {}
    """Small previews of image documents, as data URLs by the document's digest."""
    results: Sequence[CaseResult] = ()
    """In the order of the cases. A stored run reads them from disk each time, so iterate rather than copy."""


class PastRun(Struct):
    id: str
    model: str
    prompt_version: str
    commit: str | None
    started_at: datetime
    status: Status
    total: int
    pass_rate: float
    pass_rate_interval: tuple[float, float]
    avg_score: float | None
    avg_cost_usd: Decimal | None
    avg_latency_ms: float | None


class Flipper(Struct):
    """A case that keeps changing its outcome from one run to the next."""

    id: str
    flips: int
    runs: int


class History(Struct):
    """A suite's recent whole runs, oldest first. A prompt's versions share one history."""

    suite: str
    runs: list[PastRun]
    flippers: list[Flipper]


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
    history: list[History] = []
    runs: list[Run]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]
