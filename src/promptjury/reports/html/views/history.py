"""The figures of the History view."""

from datetime import datetime

from msgspec import Struct

from promptjury.common.values import count
from promptjury.model import figures
from promptjury.model.history import History, PastRun, PastVersion
from promptjury.model.run import Report
from promptjury.reports import phrases
from promptjury.reports.html.views.parts import NO_FIGURE, Bar, BarPart, latency, signed, tone_of
from promptjury.reports.html.views.trends import (
    Frontier,
    Round,
    Trend,
    Trends,
    is_on_frontier,
    passed_cases,
    version_name,
)
from promptjury.storage.history import lineage


class VersionRow(Struct, kw_only=True):
    number: int
    colour: int
    name: str
    model: str
    runs: int
    pass_rate: str
    """Of the graded cases."""
    errored: str
    change: str = ""
    change_tone: str = "same"
    change_note: str = ""
    cost: str
    cost_per_pass: str
    latency: str
    frontier: str


class RunRow(Struct, kw_only=True):
    id: str
    started_at: datetime
    status: str
    version: str
    model: str
    pass_rate: str
    cases: str
    cost_per_pass: str
    latency: str
    commit: str


class ModelFlippers(Struct):
    model: str
    run: int | None
    """The index of this report's run of that model, if it has one."""
    bars: list[Bar]


class HistoryView(Struct, kw_only=True):
    suite: str
    run_indexes: list[int]
    """This report's runs of the suite."""
    models: list[str]
    notes: list[str]
    rounds: list[Round]
    pass_rate: Trend
    trends: list[Trend]
    frontiers: list[Frontier]
    versions: list[VersionRow]
    """Newest first, like `runs`."""
    runs: list[RunRow]
    flippers: list[ModelFlippers]


def history_views(report: Report) -> list[HistoryView]:
    views = []
    for history in report.history:
        indexes = [index for index, run in enumerate(report.runs) if lineage(run.suite) == history.suite]
        if indexes and len(history.runs) > 1:
            views.append(_history_view(report, history, indexes))
    return views


def why_no_history(report: Report) -> str:
    if any(run.outputs_omitted for run in report.runs):
        return "History is left out, because a run that omits outputs is not stored."
    return "History appears from a suite's second whole run. In CI, keep .promptjury/ between runs with a cache."


def _history_view(report: Report, history: History, indexes: list[int]) -> HistoryView:
    trends = Trends(history)
    notes = []
    if not history.versions:
        notes.append("These results are from an earlier release, which did not compare prompt versions case by case.")
    return HistoryView(
        suite=history.suite,
        run_indexes=indexes,
        models=trends.models,
        notes=notes,
        rounds=trends.rounds(),
        pass_rate=trends.pass_rate(),
        trends=trends.others(),
        frontiers=trends.frontiers(),
        versions=_version_rows(history.versions, trends.models)[::-1],
        runs=[_run_row(run) for run in reversed(history.runs)],
        flippers=_flippers(history, {report.runs[index].model: index for index in indexes}),
    )


def _version_rows(versions: list[PastVersion], models: list[str]) -> list[VersionRow]:
    rows = []
    seen_models = set()
    for number, version in enumerate(versions, start=1):
        row = VersionRow(
            number=number,
            colour=models.index(version.model),
            name=version_name(version.name, version.prompt_digest),
            model=version.model,
            runs=version.runs,
            pass_rate=figures.rate(version.passed, version.graded) if version.graded else NO_FIGURE,
            errored=f"{version.errored:,} errored" if version.errored else "",
            cost=phrases.money(version.avg_cost_usd),
            cost_per_pass=phrases.money(version.cost_per_pass_usd) if version.passed else NO_FIGURE,
            latency=latency(version.avg_latency_ms),
            frontier=_frontier_text(version, versions),
        )
        if version.change is not None:
            row.change = f"{signed(version.change)} points"
            row.change_tone = tone_of(version.change)
            row.change_note = f"on {count(version.compared_cases, 'case')}"
        elif version.model in seen_models:
            row.change_note = "no case was graded alike"
        seen_models.add(version.model)
        rows.append(row)
    return rows


def _frontier_text(version: PastVersion, versions: list[PastVersion]) -> str:
    if version.common_pass_rate is None:
        return NO_FIGURE
    return "yes" if is_on_frontier(version, versions) else "no"


def _run_row(run: PastRun) -> RunRow:
    passed = passed_cases(run)
    cases = f"{passed:,} of {run.total:,}"
    if run.errored:
        cases += f", {run.errored:,} errored"
    return RunRow(
        id=run.id,
        started_at=run.started_at,
        status=run.status,
        version=version_name(run.prompt_version, run.prompt_digest),
        model=run.model,
        pass_rate=figures.rate(passed, run.total),
        cases=cases,
        cost_per_pass=phrases.money(run.cost_per_pass_usd) if passed else NO_FIGURE,
        latency=latency(run.avg_latency_ms),
        commit=run.commit[:7] if run.commit else NO_FIGURE,
    )


def _flippers(history: History, run_of_model: dict[str, int]) -> list[ModelFlippers]:
    """Results from the first release do not say which model a case flipped under, so those are left out."""
    by_model: dict[str, ModelFlippers] = {}
    for flipper in history.flippers:
        if not flipper.model:
            continue
        if flipper.model not in by_model:
            by_model[flipper.model] = ModelFlippers(flipper.model, run_of_model.get(flipper.model), [])
        text = f"{count(flipper.flips, 'flip')} in {count(flipper.runs, 'run')}"
        parts = [BarPart("flaky", flipper.flips / (flipper.runs - 1))]
        by_model[flipper.model].bars.append(Bar(name=flipper.id, text=text, parts=parts))
    return list(by_model.values())
