"""GitHub's workflow commands, which put each finding on its own line of a pull request."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from promptjury.common.problems import Diagnostic, Source
from promptjury.common.values import clip, count
from promptjury.model.run import Report, Run
from promptjury.reports import cases, details, phrases
from promptjury.reports.overview import Finding, Overview, why_not_compared
from promptjury.reports.registry import overview_reporter
from promptjury.reports.terminal import log_safe

Level = Literal["error", "warning", "notice"]

SLOTS = 10
"""GitHub shows this many annotations of each level for a step."""

_LEVELS: dict[str, Level] = {"error": "error", "warning": "warning", "note": "notice"}
_CHECKS_OF_TOTALS = ("total_cost_usd", "average_latency_ms")
"""No single case is the reason that one of these fails."""
_MESSAGE_LENGTH = 2000
"""The runner cuts a message at 4,096 UTF-16 units, and one character can take two."""
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


class Annotation(NamedTuple):
    level: Level
    title: str
    message: str
    source: Source | None = None

    def __str__(self) -> str:
        properties = {}
        if self.source:
            properties["file"] = self.source.file
            properties["line"] = str(self.source.line)
            if self.source.column > 1:
                properties["col"] = str(self.source.column)
        properties["title"] = clip(self.title, 250)
        pairs = [f"{name}={log_safe(value).translate(_PROPERTY_ESCAPES)}" for name, value in properties.items()]
        message = clip(log_safe(self.message), _MESSAGE_LENGTH).translate(_MESSAGE_ESCAPES)
        return f"::{self.level} {','.join(pairs)}::{message}\n"


def annotate(report: Report) -> Iterator[str]:
    return render_overview(Overview(report))


@overview_reporter("github", file="annotations.txt")
def render_overview(overview: Overview) -> Iterator[str]:
    on_cases = [_on_case(finding) for finding in overview.findings]
    explained = {id(finding.run) for finding in overview.findings if _makes_run_red(finding)}
    others = [each for run in overview.runs for each in _on_run(run, explained_by_cases=id(run) in explained)]
    others += [Annotation("warning", "promptjury", notice) for notice in overview.report.notices]

    cases_left_out = sum(overview.findings_of(run).counts.total() for run in overview.runs)
    for level in ("error", "warning"):
        level_others = [each for each in others if each.level == level]
        room = SLOTS - min(len(level_others), SLOTS // 2)  # many cases must not crowd out the prompt or the gate
        level_cases = [each for each in on_cases if each.level == level][:room]
        cases_left_out -= len(level_cases)
        yield from map(str, (level_cases + level_others)[:SLOTS])

    runs_shown = overview.runs[: SLOTS - 1]
    for run in runs_shown:
        yield str(_totals(run))
    left_out = []
    if cases_left_out:
        left_out.append(count(cases_left_out, "more case"))
    if len(runs_shown) < len(overview.runs):
        left_out.append(count(len(overview.runs) - len(runs_shown), "more run"))
    if left_out:
        yield str(Annotation("notice", "promptjury", f"The full report has {' and '.join(left_out)}."))


def annotate_diagnostics(diagnostics: Iterable[Diagnostic]) -> Iterator[str]:
    """Those that stop a run come first. Any past GitHub's ten still show in the log."""
    for found in sorted(diagnostics, key=lambda each: not each.stops_run):
        message = f"{found.message}\n{found.hint}".strip()
        yield str(Annotation(_LEVELS[found.severity], "promptjury", message, found.source))


def _on_case(finding: Finding) -> Annotation:
    run, result, state = finding
    title = f"{clip(result.name, 120)} {state} in {phrases.title(run)}"
    message = "\n".join(clip(reason, 500) for reason in cases.reasons(result, state))
    return Annotation("error" if _makes_run_red(finding) else "warning", title, message, result.source)


def _makes_run_red(finding: Finding) -> bool:
    run, result, state = finding
    if state == "known failure":
        return False
    if run.status == "inconclusive":
        return result.status == "errored" and not run.shard
    failed = {check.type for check in run.checks if check.status == "failed"}
    if "regression" in failed and state in cases.WORSE_THAN_BASELINE:
        return True
    if "calibration" in failed and state == "misjudged":
        return True
    return result.status != "passed" and bool(failed - {"regression", "calibration", *_CHECKS_OF_TOTALS})


def _on_run(run: Run, *, explained_by_cases: bool) -> Iterator[Annotation]:
    """What belongs to no case: the changed line of the prompt, a loosened gate, and a red that no case explains."""
    title = phrases.title(run)
    comparison = run.comparison
    if comparison and comparison.status == "failed" and comparison.changed_at:
        level: Level = "error" if comparison.gating and run.status == "failed" else "warning"
        yield Annotation(level, f"This change made {title} worse", comparison.reason, comparison.changed_at)
    if comparison and comparison.loosened:
        how = "\n".join(comparison.loosened)
        yield Annotation("warning", f"This change loosens the gate of {title}", how, run.gate.source or run.source)
    if why := why_not_compared(run):
        yield Annotation("warning", f"{title} was not compared", why, run.source)
    if run.status not in ("failed", "inconclusive"):
        return
    deciding = [check for check in run.checks if check.status == run.status]
    for check in deciding:
        if not explained_by_cases or check.type in _CHECKS_OF_TOTALS:
            yield Annotation("error", f"{check.id} {check.status} in {title}", check.reason, check.source or run.source)
    if not deciding and not explained_by_cases:
        yield Annotation("error", f"{title} {run.status}", run.reason, run.source)


def _totals(run: Run) -> Annotation:
    lines = [run.reason, *details.facts(run), *phrases.caveats(run)]
    lines += [f"{check.id} {check.status}: {check.reason}" for check in run.checks]
    return Annotation("notice", f"{phrases.title(run)} {run.status}", "\n".join(lines))
