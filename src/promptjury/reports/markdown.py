"""The report as GitHub-flavoured Markdown: summary.md, the job summary and the pull request's comment.

Each function gives blocks, which blank lines separate. Text from a suite, a case or a model goes through `code`,
`block` or `prose`. Every list is cut to `room` items, and `room` shrinks until the text fits.
"""

from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote

from promptjury.common.limits import MIB
from promptjury.common.problems import Diagnostic, Source
from promptjury.common.values import count
from promptjury.model.run import Report, Run
from promptjury.reports import cases, details, markup, phrases
from promptjury.reports.edits import Passage
from promptjury.reports.markup import block, bullets, code, folded, prose
from promptjury.reports.overview import MOST_CASES, Finding, Overview, RunRow
from promptjury.reports.registry import overview_reporter

SUMMARY_BYTES = MIB
"""GitHub discards a job summary that is larger."""

_ICONS = {
    "passed": "✅",
    "failed": "❌",
    "invalid": "❌",
    "inconclusive": "⚠️",
    "warning": "⚠️",
    "ungated": "ℹ️",
    "skipped": "➖",
}
_MOST_ITEMS = 1000
_WARNINGS_ON_FIRST_SCREEN = 4
_RUNS_ON_FIRST_SCREEN = 10
_CASES_ON_FIRST_SCREEN = 8
_EDITS_ON_FIRST_SCREEN = 3
_PASSAGES_ON_FIRST_SCREEN = 5
_REASONS_SHOWN = 8
_OUTPUT_LENGTH = 800
_TRANSCRIPT_LENGTH = 2800


@overview_reporter("markdown", file="summary.md")
def render_overview(overview: Overview, limit: int = SUMMARY_BYTES) -> str:
    return _fitted(lambda room: _report(overview, room), limit)


def markdown(report: Report, limit: int = SUMMARY_BYTES) -> str:
    """At most `limit` bytes, which are spent on the worst first."""
    return render_overview(Overview(report), limit)


def markdown_diagnostics(status: str, diagnostics: list[Diagnostic], limit: int) -> str:
    """What stands in for the report when no case was run."""

    def blocks(room: int) -> Iterator[str]:
        yield f"## {_ICONS[status]} promptjury: {status}"
        yield "No case was run."
        yield bullets([_diagnostic(found) for found in diagnostics[:room]])
        yield _more(len(diagnostics) - room, "more finding")

    return _fitted(blocks, limit)


def _diagnostic(found: Diagnostic) -> str:
    place = f"{code(str(found.source))}: " if found.source else ""
    return f"{place}{prose(found.message)}. {prose(found.hint)}".rstrip()


def _fitted(blocks: Callable[[int], Iterable[str]], limit: int) -> str:
    room = _MOST_ITEMS
    while True:
        text = "\n\n".join(filter(None, blocks(room))) + "\n"
        if len(text.encode()) <= limit or not room:
            return text
        room = room * 3 // 4


def _more(number: int, noun: str) -> str:
    return f"Not shown here: {count(number, noun)}." if number > 0 else ""


def _report(overview: Overview, room: int) -> Iterator[str]:
    report = overview.report
    yield from _first_screen(overview, room)
    further_warnings = overview.warnings[_WARNINGS_ON_FIRST_SCREEN:]
    yield from map(_warning, further_warnings[:room])
    yield _more(len(further_warnings) - room, "more warning")
    for notice in report.notices[:room]:
        yield f"> {prose(notice)}"
    yield _more(len(report.notices) - room, "more notice")
    shown = overview.findings[: min(room, MOST_CASES)]
    for row in overview.rows[:room]:
        yield f"### {_ICONS[row.tone]} {code(row.title)} {row.verdict}"
        findings = [finding for finding in shown if finding.run is row.run]
        yield from _run(overview, row.run, findings, room)
    yield _more(len(overview.runs) - room, "more run")
    if report.run_url:
        yield f"[The full report is among the run's artifacts.]({report.run_url}#artifacts)"


def _first_screen(overview: Overview, room: int) -> Iterator[str]:
    yield f"## {_ICONS[overview.tone]} promptjury: {overview.heading}"
    yield f"**Why:** {prose(phrases.sentence(overview.answer))}"
    yield prose(overview.change)
    yield from map(_warning, overview.warnings[:_WARNINGS_ON_FIRST_SCREEN])
    if len(overview.runs) > 1:
        rows = [_run_row(row) for row in overview.rows[:_RUNS_ON_FIRST_SCREEN]]
        yield markup.table(("Run", "Verdict", "Passed", "Change", "Notes"), rows)
        yield _more(len(overview.rows) - len(rows), "more run")
    if overview.worse_cases:
        yield from _worse_cases(overview)
    for edit in overview.edits[:_EDITS_ON_FIRST_SCREEN]:
        suites = ", ".join(dict.fromkeys(run.suite for run in edit.runs))
        yield f"**What changed** in {code(suites, 100)}"
        passages = edit.passages[: min(room, _PASSAGES_ON_FIRST_SCREEN)]
        yield bullets([_passage(passage) for passage in passages]) if edit.passages else "Only spacing changed."
        yield _more(len(edit.passages) - len(passages), "more change")
    yield _more(len(overview.edits) - _EDITS_ON_FIRST_SCREEN, "more changed prompt")
    for standings in overview.report.standings[:room]:
        yield from _table(details.standings_table(standings))


def _warning(text: str) -> str:
    return f"> ⚠️ {prose(text)}"


def _run_row(row: RunRow) -> tuple[str, ...]:
    return code(row.title), f"{_ICONS[row.tone]} {row.verdict}", row.passed, row.change, prose(row.note)


def _worse_cases(overview: Overview) -> Iterator[str]:
    items = []
    for run, result, state in overview.worse_cases[:_CASES_ON_FIRST_SCREEN]:
        place = f" in {code(phrases.title(run))}" if len(overview.runs) > 1 else ""
        reason = code(cases.reasons(result, state)[0], cases.BRIEF_REASON_LENGTH)
        items.append(f"{code(result.name, 100)} {state}{place}: {reason}")
    yield "**Cases that got worse**"
    yield bullets(items)
    yield _more(overview.worse_count - len(items), "more case")


def _passage(passage: Passage) -> str:
    parts = [f"{code(passage.file)}:"] if passage.file else []
    for kind, text in passage.pieces:
        words = "<br>".join(map(prose, text.rstrip().split("\n")))
        if kind == "removed":
            parts.append(f"<del>{words}</del>")
        elif kind == "added":
            parts.append(f"<ins><b>{words}</b></ins>")
        else:
            parts.append(words)
        if text.endswith("\n"):
            parts.append("<br>")
    return "✏️ " + " ".join(parts)  # the mark keeps a line such as "1. Be brief" from starting a list


def _run(overview: Overview, run: Run, findings: list[Finding], room: int) -> Iterator[str]:
    worse = [finding for finding in findings if finding.state in cases.WORSE_THAN_BASELINE]
    others = [finding for finding in findings if finding.state not in cases.WORSE_THAN_BASELINE]
    for finding in worse:
        yield from _case(overview.report, finding)
    if worse:
        yield "#### Totals"
    yield from _run_figures(run, room)
    if run.comparison and run.comparison.prompt_diff:
        yield folded("The change, line by line", [block(run.comparison.prompt_diff.rstrip(), "diff", 3000)])
    if others:
        blocks = [text for finding in others for text in _case(overview.report, finding)]
        is_open = run.status in ("failed", "inconclusive") and not worse
        yield folded(f"{count(len(others), 'other case' if worse else 'case')} to look at", blocks, is_open=is_open)
    yield _more(overview.findings_of(run).counts.total() - len(findings), "more case")


def _run_figures(run: Run, room: int) -> Iterator[str]:
    items = [prose(fact) for fact in details.facts(run)]
    for check in sorted(run.checks, key=lambda check: check.status)[:room]:  # the alphabet puts failures first
        items.append(f"{_ICONS[check.status]} {code(check.id)} {check.status}: {prose(check.reason)}")
    yield bullets(items)
    yield _more(len(run.checks) - room, "more check")
    caveats = list(phrases.caveats(run))
    for caveat in caveats[:room]:
        yield f"> {prose(caveat)}"
    yield _more(len(caveats) - room, "more caveat")
    for table in details.tables(run):
        yield from _table(table)


def _table(table: details.Table) -> Iterator[str]:
    yield markup.table(table.header, [[prose(cell) for cell in row] for row in table.rows])
    yield " ".join(map(prose, table.notes))


def _case(report: Report, finding: Finding) -> Iterator[str]:
    run, result, state = finding
    yield f"#### {code(result.name)} {state}"
    items = [code(reason) for reason in cases.reasons(result, state)[:_REASONS_SHOWN]]
    given = cases.case_input(result)
    if given and given != result.name:
        items.append(f"Input: {code(given)}")
    items.append(f"At {_link(report, result.source)}")
    if state in cases.WORSE_THAN_BASELINE:
        items.append(f"Run it again: {code(cases.rerun_command(run, result.id), 1000)}")
    yield bullets(items)
    if calls := cases.lined_up_calls(result):
        yield block("\n".join(calls), length=_TRANSCRIPT_LENGTH)
    for side in cases.sides(result, state):
        yield f"{side.name}:"
        yield block(side.text, length=_TRANSCRIPT_LENGTH if side.is_transcript else _OUTPUT_LENGTH)


def _link(report: Report, source: Source) -> str:
    place = code(f"{source.file}:{source.line}")
    if not report.source_url:
        return place
    return f"[{place}]({report.source_url}{quote(source.file)}#L{source.line})"
