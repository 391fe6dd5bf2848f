"""GitHub's workflow commands, which put each finding on its own line of a pull request."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from promptjury.common.problems import Diagnostic, Source
from promptjury.common.values import clip, count
from promptjury.model.results import CaseResult
from promptjury.model.run import Report, Run
from promptjury.reports import phrases
from promptjury.reports.registry import reporter
from promptjury.reports.terminal import log_safe
from promptjury.reports.triage import is_regression, worst_cases, worst_runs

Level = Literal["error", "warning", "notice"]

SLOTS = 10
"""GitHub shows this many annotations of each level for a step."""

_LEVELS: dict[str, Level] = {"error": "error", "warning": "warning", "note": "notice"}
_RULES_ON_TOTALS = ("total_cost_usd", "average_latency_ms")
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


class Annotation(NamedTuple):
    level: Level
    title: str
    message: str
    source: Source | None = None

    def __str__(self) -> str:
        place = {"file": self.source.file, "line": str(self.source.line)} if self.source else {}
        place |= {"col": str(self.source.column)} if self.source and self.source.column > 1 else {}
        properties = ",".join(
            f"{name}={log_safe(value).translate(_PROPERTY_ESCAPES)}"
            for name, value in {**place, "title": clip(self.title, 250)}.items()
        )
        message = clip(log_safe(self.message), 2000)  # the runner cuts at 4,096 UTF-16 units
        return f"::{self.level} {properties}::{message.translate(_MESSAGE_ESCAPES)}\n"


@reporter("github", file="annotations.txt")
def annotate(report: Report) -> Iterator[str]:
    cases = [(run, _case(run, result)) for run, result in worst_cases(report, 2 * SLOTS)]
    runs = worst_runs(report)
    explained = {id(run) for run, case in cases if case.level == "error"}
    marks = [mark for run in runs for mark in _marks(run, id(run) in explained)]
    marks += [Annotation("warning", "promptjury", notice) for notice in report.notices]

    left_out = sum(run.summary.total - run.summary.passed for run in runs)
    for level in ("error", "warning"):
        own_marks = [mark for mark in marks if mark.level == level]
        room = SLOTS - min(len(own_marks), SLOTS // 2)  # many cases must not crowd out the prompt or the gate
        own_cases = [case for _, case in cases if case.level == level][:room]
        left_out -= len(own_cases)
        yield from map(str, (own_cases + own_marks)[:SLOTS])

    yield from (str(_overview(run)) for run in runs[: SLOTS - 1])
    rest = [count(left_out, "more case") + " that did not pass"] if left_out else []
    rest += [count(len(runs) - SLOTS + 1, "more run")] if len(runs) >= SLOTS else []
    if rest:
        yield str(Annotation("notice", "promptjury", f"The report has {' and '.join(rest)}."))


def annotate_diagnostics(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    """All of them, those that stop a run first. Past GitHub's ten they still show in the log."""
    for found in sorted(diagnostics, key=lambda each: not each.stops_run):
        message = f"{found.message}\n{found.hint}".strip()
        yield str(Annotation(_LEVELS[found.severity], "promptjury", message, found.source))


def _case(run: Run, result: CaseResult) -> Annotation:
    title = f"{clip(result.id, 120)} {phrases.standing(result)} in {phrases.title(run)}"
    message = "\n".join(clip(reason, 500) for reason in phrases.reasons(result))
    return Annotation("error" if _decided(run, result) else "warning", title, message, result.source)


def _decided(run: Run, result: CaseResult) -> bool:
    """Whether the run is red because of cases like this one."""
    if run.status == "inconclusive":
        return result.status == "errored" and not run.shard
    failed = {check.type for check in run.checks if check.status == "failed"} - {*_RULES_ON_TOTALS}
    return run.status == "failed" and (is_regression(run, result) if failed == {"regression"} else bool(failed))


def _marks(run: Run, explained: bool) -> Iterator[Annotation]:
    """What belongs to no case: the changed prompt line, a red gate that no case explains, a loosened gate."""
    title = phrases.title(run)
    if comparison := run.comparison:
        if comparison.status == "failed" and comparison.changed_at:
            level: Level = "error" if comparison.gating and run.status == "failed" else "warning"
            yield Annotation(level, f"This change made {title} worse", comparison.reason, comparison.changed_at)
        if comparison.loosened:
            how = "\n".join(comparison.loosened)
            yield Annotation("warning", f"This change loosens the gate of {title}", how, run.gate.source or run.source)
    if run.status not in ("failed", "inconclusive"):
        return
    deciding = [check for check in run.checks if check.status == run.status]
    for check in deciding:
        if not explained or check.type in _RULES_ON_TOTALS:
            yield Annotation("error", f"{check.id} {check.status} in {title}", check.reason, check.source or run.source)
    if not deciding and not explained:
        yield Annotation("error", f"{title} {run.status}", run.reason, run.source)


def _overview(run: Run) -> Annotation:
    lines = [run.reason, phrases.pass_rate(run.summary), *phrases.caveats(run)]
    if classes := run.classification:
        lines.append(phrases.class_figures(classes))
    lines += [f"{check.id} {check.status}: {check.reason}" for check in run.checks]
    return Annotation("notice", f"{phrases.title(run)} {run.status}", "\n".join(lines))
