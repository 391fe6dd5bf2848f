"""One run's card in the summary: its figures, and the geometry of its bars."""

from decimal import Decimal
from typing import NamedTuple

from promptjury.common.values import count
from promptjury.model import figures
from promptjury.model.calibration import CalibrationResult
from promptjury.model.run import Report, Run
from promptjury.model.summary import Check, KnownFailureResult
from promptjury.reports import phrases
from promptjury.reports.html.links import source_link, view_link
from promptjury.reports.html.views.calibration import calibration_tiles
from promptjury.reports.html.views.changes import change_counts
from promptjury.reports.html.views.parts import Tile, dotted, latency, mean_score

_TICK_WIDTH = 0.01
_ROOM_PAST_A_MAXIMUM = 1.2
_KNOWN_FAILURE_TONES = {"failing": "known_failure", "passing": "passed", "expired": "errored"}


class Span(NamedTuple):
    """A stretch of a bar, in SVG percentages."""

    kind: str
    x: str
    width: str


class CaseLine(NamedTuple):
    name: str
    state: str
    link: str
    note: str
    """Its run, where there are several, and its input."""
    reason: str
    other_reasons: str


class CheckLine(NamedTuple):
    check: Check
    link: str | None
    bound: str | None
    bar: list[Span]


class KnownFailureLine(NamedTuple):
    known: KnownFailureResult
    tone: str
    link: str


class CountLink(NamedTuple):
    kind: str
    text: str
    link: str


class RunCard(NamedTuple):
    run: Run
    is_open: bool
    subtitle: str
    tally: str
    bar: list[Span]
    tiles: list[Tile]
    source_link: str | None
    checks: list[CheckLine]
    caveats: list[str]
    counts: list[CountLink]
    cases: list[CaseLine]
    known_failures: list[KnownFailureLine]


def run_card(report: Report, run: Run, index: int, cases: list[CaseLine]) -> RunCard:
    summary = run.summary
    subtitle = [run.model, f"prompt {run.prompt_version}"]
    if run.shard:
        subtitle.append(f"shard {run.shard.index}/{run.shard.count}")
    caveats = list(phrases.caveats(run))
    if not run.checks and len(report.runs) > 1 and run.status != "ungated":
        caveats.insert(0, phrases.sentence(run.reason))
    known_failures = [
        KnownFailureLine(known, _KNOWN_FAILURE_TONES[known.state], view_link("cases", index, case=known.id))
        for known in summary.known_failures
    ]
    return RunCard(
        run=run,
        is_open=len(report.runs) == 1 or run.status in ("failed", "inconclusive"),
        subtitle=dotted(subtitle),
        tally=_tally(run),
        bar=outcome_bar(run),
        tiles=_tiles(run),
        source_link=source_link(report, run.source),
        checks=[_check_line(report, check) for check in run.checks],
        caveats=caveats,
        counts=_counts(run, index),
        cases=cases,
        known_failures=known_failures,
    )


def _span(kind: str, start: float, end: float) -> Span:
    return Span(kind, f"{start:.2%}", f"{max(end - start, 0):.2%}")


def _tick(place: float) -> Span:
    start = min(max(place - _TICK_WIDTH / 2, 0), 1 - _TICK_WIDTH)
    return _span("tick", start, start + _TICK_WIDTH)


def _tally(run: Run) -> str:
    if run.calibration:
        agreed, labelled = _agreement(run.calibration)
        return f"{agreed:,} of {labelled:,} agree with the labels"
    return f"{run.summary.passed:,} of {run.summary.total:,} passed"


def _agreement(calibration: CalibrationResult) -> tuple[int, int]:
    agreed = calibration.on_passes.agreed + calibration.on_failures.agreed
    return agreed, calibration.on_passes.total + calibration.on_failures.total


def outcome_bar(run: Run) -> list[Span]:
    if run.calibration:
        agreed, labelled = _agreement(run.calibration)
        return [_span("passed", 0, agreed / labelled), _span("failed", agreed / labelled, 1)] if labelled else []
    summary = run.summary
    if not summary.total:
        return []
    passed = summary.passed / summary.total
    graded = (summary.passed + summary.failed) / summary.total
    return [_span("passed", 0, passed), _span("failed", passed, graded), _span("errored", graded, 1)]


def _tiles(run: Run) -> list[Tile]:
    summary = run.summary
    cost = Tile("Cost", phrases.money(summary.total_cost_usd), _cost_note(run))
    if run.calibration:
        # Such a suite holds bad outputs on purpose, so its pass rate says nothing.
        return [*calibration_tiles(run.calibration), cost]
    rate = figures.rate(summary.passed, summary.total)
    scored = f"over {summary.scored:,} of {count(summary.total, 'case')}"
    return [
        Tile("Pass rate", rate, phrases.rate_interval(summary.pass_rate_interval)),
        Tile("Mean score", mean_score(summary.avg_score), scored),
        cost,
        Tile("Mean latency", latency(summary.avg_latency_ms), f"over {count(summary.timed, 'attempt')}"),
    ]


def _cost_note(run: Run) -> str:
    summary = run.summary
    spent = run.calls.spent_usd
    notes = []
    if summary.judge_cost_usd:
        notes.append(f"judges {phrases.money(summary.judge_cost_usd)}")
    if spent is not None and spent != summary.total_cost_usd:
        notes.append(f"spent now {phrases.money(spent)}")
    if notes:
        return dotted(notes)
    if summary.avg_cost_usd:
        return f"{phrases.money(summary.avg_cost_usd)} a case"
    return count(summary.input_tokens + summary.output_tokens, "token")


def _counts(run: Run, index: int) -> list[CountLink]:
    summary = run.summary
    statuses = {"passed": summary.passed, "failed": summary.failed, "errored": summary.errored}
    links = [
        CountLink(status, f"{number:,} {status}", view_link("cases", index, status=status))
        for status, number in statuses.items()
        if number
    ]
    for each in change_counts(run.comparison) if run.comparison else ():
        links.append(CountLink(each.change, each.text, view_link("cases", index, change=each.change)))
    return links


def _check_line(report: Report, check: Check) -> CheckLine:
    return CheckLine(check, source_link(report, check.source), _bound(check), _check_bar(check))


def _bound(check: Check) -> str | None:
    """A check's reason leaves the bound out where the measure is in doubt, so the bound always stands by the bar."""
    if check.maximum is not None and check.type == "total_cost_usd":
        return f"≤ {phrases.money(Decimal(str(check.maximum)))}"
    if check.maximum is not None:
        return f"≤ {check.maximum:,g} ms"
    if check.minimum is None:
        return None
    if check.type in ("evaluator_score", "macro_f1"):
        return f"≥ {check.minimum:g}"
    return f"≥ {check.minimum * 100:g}%"


def _check_bar(check: Check) -> list[Span]:
    """The measure as a bar, and its bound as a tick."""
    measured = check.measured or 0
    if check.maximum is not None:
        bound = check.maximum
        scale = _ROOM_PAST_A_MAXIMUM * max(bound, measured) or 1.0
    else:
        bound = check.minimum or 0
        scale = 100.0 if check.type == "evaluator_score" else 1.0
    return [_span(check.status, 0, measured / scale), _tick(bound / scale)]
