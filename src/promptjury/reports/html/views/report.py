"""All that the page's scripts need, apart from the cases."""

import shlex

from msgspec import Struct

from promptjury.common.values import count
from promptjury.model.run import Report
from promptjury.reports import phrases
from promptjury.reports.cases import accept_command, rerun_command
from promptjury.reports.html.links import web_address
from promptjury.reports.html.packing import MOST_CASES, RunPacker
from promptjury.reports.html.schemas import Schemas, assertion_schemas
from promptjury.reports.html.shared_text import SharedText
from promptjury.reports.html.views.calibration import CalibrationView, MarksSuite, calibration, marks_suite
from promptjury.reports.html.views.changes import Changes, changes
from promptjury.reports.html.views.charts import Charts, charts
from promptjury.reports.html.views.history import HistoryView, history_views, why_no_history
from promptjury.reports.html.views.standings import StandingsView, family, rival_groups, standings_views, variant
from promptjury.reports.overview import Overview
from promptjury.reports.registry import REPORTERS

EXPORT_TITLES = {
    "console": "Console text",
    "json": "JSON",
    "junit": "JUnit XML",
    "github": "GitHub annotations",
    "markdown": "Markdown",
}
_CASE_PLACEHOLDER = "{case}"


class RunView(Struct, kw_only=True):
    index: int
    """Its place in results.json."""
    place: int
    """Its place when the worst run comes first."""
    id: str
    title: str
    short_title: str
    """What tells it from the report's other runs."""
    family: str
    variant: str
    model: str
    rival_indexes: list[int]
    """The runs of the same cases under other models or prompts."""
    outputs_omitted: bool
    rerun_words: list[str]
    """A command in which `{case}` stands for the case's id, like `accept_words`."""
    accept_words: list[str]
    thumbnails: dict[str, str]
    shared_texts: list[SharedText]
    charts: Charts
    changes: Changes | None
    calibration: CalibrationView | None
    marks_suite: MarksSuite


class ExportFormat(Struct):
    name: str
    title: str
    file: str | None


class ReportView(Struct, kw_only=True):
    runs: list[RunView]
    standings: list[StandingsView]
    histories: list[HistoryView]
    no_history: str
    left_out: list[str]
    """Sentences that say what the page has no room for."""
    source_url: str | None
    formats: list[ExportFormat]
    schemas: Schemas


def report_view(overview: Overview, packers: list[RunPacker]) -> ReportView:
    """The packers have packed their runs."""
    report = overview.report
    places = {id(run): place for place, run in enumerate(overview.runs)}
    group_of = {index: group for group in rival_groups(report) for index in group}
    return ReportView(
        runs=[_run_view(report, packer, places[id(packer.run)], group_of[packer.index]) for packer in packers],
        standings=standings_views(report),
        histories=history_views(report),
        no_history=why_no_history(report),
        left_out=_left_out(report, packers),
        source_url=web_address(report.source_url),
        formats=[ExportFormat(name, title, REPORTERS[name].file) for name, title in EXPORT_TITLES.items()],
        schemas=assertion_schemas(),
    )


def _left_out(report: Report, packers: list[RunPacker]) -> list[str]:
    notices = []
    total = sum(run.summary.total for run in report.runs)
    if total > MOST_CASES:
        kept = sum(packer.packed_cases for packer in packers)
        notices.append(f"Of {total:,} cases, this page lists the {kept:,} that deserve a look. results.json has all.")
    clipped = sum(packer.clipped_cases for packer in packers)
    if clipped:
        cases = count(clipped, "case")
        notices.append(f"Very long texts are clipped in {cases} on this page. They are whole in results.json.")
    return notices


def _run_view(report: Report, packer: RunPacker, place: int, group: list[int]) -> RunView:
    run = packer.run
    rival_indexes = [index for index in group if index != packer.index]
    own_variant = variant(run, [report.runs[index] for index in rival_indexes])
    short_title = [own_variant] if rival_indexes else []
    if len(group) < len(report.runs):
        short_title.append(family(run))
    return RunView(
        index=packer.index,
        place=place,
        id=run.id,
        title=phrases.title(run),
        short_title=" · ".join(short_title),
        family=family(run),
        variant=own_variant,
        model=run.model,
        rival_indexes=rival_indexes,
        outputs_omitted=run.outputs_omitted,
        rerun_words=shlex.split(rerun_command(run, _CASE_PLACEHOLDER)),
        accept_words=shlex.split(accept_command(run, _CASE_PLACEHOLDER)),
        thumbnails=run.thumbnails,
        shared_texts=packer.shared_texts,
        charts=charts(run, packer.tally),
        changes=changes(run),
        calibration=calibration(run),
        marks_suite=marks_suite(run),
    )
