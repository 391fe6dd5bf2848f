"""What the summary shows: the first screen, and a card for each run."""

from collections.abc import Sequence
from typing import NamedTuple

from promptjury.common.values import clip, count
from promptjury.model.run import Report, Run
from promptjury.reports.cases import case_input, reasons
from promptjury.reports.edits import Passage
from promptjury.reports.html.links import view_link, web_address
from promptjury.reports.html.run_card import CaseLine, RunCard, Span, outcome_bar, run_card
from promptjury.reports.html.views.parts import Shift, dotted, shift
from promptjury.reports.overview import Edit, Finding, Overview, RunRow
from promptjury.reports.transcripts import one_line

_CASES_SHOWN = 8
_FEWEST_CASES_SHOWN = 5
_PASSAGES_SHOWN = 4
_REASON_LENGTH = 300
_INPUT_LENGTH = 80
_SHORT_DIFF_LENGTH = 600
_SHORT_DIFF_LINES = 14
_DIFF_LINES = {"+": "added", "-": "removed"}


class RunLine(NamedTuple):
    row: RunRow
    link: str
    bar: list[Span]
    shift: Shift | None


class CaseList(NamedTuple):
    title: str
    lines: list[CaseLine]
    more: int
    link: str


class DiffLine(NamedTuple):
    kind: str
    text: str


class EditView(NamedTuple):
    suites: str
    passages: list[Passage]
    more: int
    diff: list[DiffLine]
    shows_diff: bool
    """The whole diff is unfolded, because it is short or because no word changed."""


class SummaryView(NamedTuple):
    overview: Overview
    heading: str
    change: str
    facts: str
    ci_link: str | None
    runs: list[RunLine]
    """Empty for a lone run, whose figures are in the heading and in its card."""
    cases: CaseList | None
    edits: list[EditView]
    cards_by_project: dict[str | None, list[RunCard]]


def summary_view(overview: Overview) -> SummaryView:
    report = overview.report
    indexes = {id(run): index for index, run in enumerate(report.runs)}
    leading = (overview.worse_cases or overview.findings)[: _room_for_cases(overview)]
    edits = [_edit_view(edit, len(overview.edits)) for edit in overview.edits]
    return SummaryView(
        overview=overview,
        heading=overview.heading[0].upper() + overview.heading[1:],
        change=overview.change,
        facts=dotted(_facts(report)),
        ci_link=web_address(report.run_url),
        runs=[_run_line(row, indexes[id(row.run)]) for row in overview.rows] if len(report.runs) > 1 else [],
        cases=_case_list(overview, leading, indexes),
        edits=edits,
        cards_by_project=_cards_by_project(overview, leading, indexes),
    )


def _room_for_cases(overview: Overview) -> int:
    """The first screen has room for three runs and two warnings. Each further one takes the place of a case."""
    warnings = len(overview.warnings) + len(overview.report.notices)
    further = max(len(overview.runs) - 3, 0) + max(warnings - 2, 0)
    return max(_CASES_SHOWN - further, _FEWEST_CASES_SHOWN)


def _facts(report: Report) -> list[str]:
    runs = report.runs
    facts = [count(len(runs), "run"), count(sum(run.summary.total for run in runs), "case")]
    facts += dict.fromkeys(f"commit {run.commit[:7]}" for run in runs if run.commit)
    if runs:
        facts.append(f"{min(run.started_at for run in runs):%d %b %Y, %H:%M %Z}")
    return facts


def _run_line(row: RunRow, index: int) -> RunLine:
    comparison = row.run.comparison
    change = comparison.net_change if comparison and row.change else None
    link = view_link("changes" if change else "cases", index)
    return RunLine(row, link, outcome_bar(row.run), shift(change) if change else None)


def _case_line(finding: Finding, index: int, origin: str = "") -> CaseLine:
    lines = reasons(finding.result, finding.state)
    result = finding.result
    # A case with no id of its own is named by its input already.
    own_words = one_line(case_input(result), _INPUT_LENGTH) if result.name == result.id else ""
    return CaseLine(
        name=result.name,
        state=finding.state,
        link=view_link("cases", index, case=result.id),
        note=dotted([part for part in (origin, own_words) if part]),
        reason=clip(lines[0], _REASON_LENGTH),
        other_reasons=clip(dotted(lines[1:]), _REASON_LENGTH),
    )


def _origin(run: Run, runs: Sequence[Run]) -> str:
    """What tells this run from the others."""
    parts = []
    if any(other.suite != run.suite for other in runs):
        parts.append(run.suite)
    if any(other.suite == run.suite and other.model != run.model for other in runs):
        parts.append(run.model)
    return dotted(parts)


def _case_list(overview: Overview, leading: list[Finding], indexes: dict[int, int]) -> CaseList | None:
    if not leading:
        return None
    lines = [_case_line(each, indexes[id(each.run)], _origin(each.run, overview.runs)) for each in leading]
    if overview.worse_cases:
        total = overview.worse_count
        title = f"{count(total, 'case')} got worse"
    else:
        total = sum(overview.findings_of(run).counts.total() for run in overview.runs)
        title = f"{count(total, 'case')} to look at"
    return CaseList(title, lines, total - len(lines), view_link("cases"))


def _cards_by_project(
    overview: Overview, leading: list[Finding], indexes: dict[int, int]
) -> dict[str | None, list[RunCard]]:
    """A run's card lists its worst cases, less those that the first screen lists."""
    listed = {id(finding.result) for finding in leading}
    is_only_list = len(overview.runs) == 1 and not overview.worse_cases
    cards: dict[str | None, list[RunCard]] = {}
    for run in overview.runs:
        index = indexes[id(run)]
        others = (
            [] if is_only_list else [each for each in overview.findings_of(run).worst if id(each.result) not in listed]
        )
        lines = [_case_line(each, index) for each in others[:_CASES_SHOWN]]
        cards.setdefault(run.project, []).append(run_card(overview.report, run, index, lines))
    return cards


def _edit_view(edit: Edit, edit_count: int) -> EditView:
    suites = ", ".join(dict.fromkeys(run.suite for run in edit.runs))
    passages = edit.passages[: max(_PASSAGES_SHOWN // edit_count, 1)]
    diff = [DiffLine(_diff_line_kind(line), line) for line in edit.diff.splitlines()]
    is_short = edit_count == 1 and len(edit.diff) <= _SHORT_DIFF_LENGTH and len(diff) <= _SHORT_DIFF_LINES
    more = len(edit.passages) - len(passages)
    return EditView(clip(suites, 120), passages, more, diff, shows_diff=is_short or not passages)


def _diff_line_kind(line: str) -> str:
    if line.startswith(("@@", "--- ", "+++ ")):
        return "hunk"
    return _DIFF_LINES.get(line[:1], "kept")
