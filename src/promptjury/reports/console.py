"""Console text. It leads with the overview, goes on to the cases and each run's figures, and ends on the verdict."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptjury.common.values import clip, count
from promptjury.model.run import Report, Run
from promptjury.reports import cases, details, phrases
from promptjury.reports.columns import aligned
from promptjury.reports.edits import Passage
from promptjury.reports.overview import Finding, Overview
from promptjury.reports.registry import overview_reporter
from promptjury.reports.terminal import log_safe, paint
from promptjury.reports.transcripts import one_line

_CASES_NAMED = 10
_CASES_SHOWN = 20
_PASSAGES_SHOWN = 8
_REASONS_SHOWN = 10
_CELL_LENGTH = 100
_CHECK_MARKS = {"passed": "PASS", "failed": "FAIL", "inconclusive": "????", "skipped": "SKIP"}


class Styled(NamedTuple):
    text: str
    style: str


Line = Sequence[str | Styled]
_BLANK: Line = []


def render(report: Report, *, colour: bool = False) -> Iterator[str]:
    return render_overview(Overview(report), colour=colour)


@overview_reporter("console", file="console.txt")
def render_overview(overview: Overview, *, colour: bool = False) -> Iterator[str]:
    for line in _lines(overview):
        spans = [span if isinstance(span, Styled) else Styled(span, "") for span in line]
        if colour:
            yield "".join(paint(log_safe(span.text), span.style, colour) for span in spans) + "\n"
        else:
            yield log_safe("".join(span.text for span in spans)) + "\n"


def _lines(overview: Overview) -> Iterator[Line]:
    lead = list(_lead(overview))
    if lead or overview.findings:  # otherwise the verdict at the end is only a few lines away
        yield _verdict(overview)
        yield from lead
        yield _BLANK
    for run in overview.runs:
        yield from _findings(overview, run)
    for run in overview.runs:
        yield from _run_figures(run)
        yield _BLANK
    for notice in overview.report.notices:
        yield _warning(notice)
    yield _verdict(overview)


def _verdict(overview: Overview) -> Line:
    status = overview.report.status
    heading = status.upper() + overview.heading.removeprefix(status)
    separator = "  " if overview.heading == status else "; "
    return [Styled(heading, overview.tone), separator, overview.answer]


def _warning(text: str, margin: str = "") -> Line:
    return [margin, Styled("!", "warning"), f" {text}"]


def _lead(overview: Overview) -> Iterator[Line]:
    if overview.change:
        yield [overview.change]
    yield from map(_warning, overview.warnings)
    if len(overview.runs) > 1:
        yield _BLANK
        rows = [(row.title, row.verdict, row.passed, row.change, row.note) for row in overview.rows]
        yield from _table(details.Table(("Run", "Verdict", "Passed", "Change", "Notes"), rows), margin="")
    if overview.worse_cases:
        yield _BLANK
        yield from _worse_cases(overview)
    for edit in overview.edits:
        suites = ", ".join(dict.fromkeys(run.suite for run in edit.runs))
        yield _BLANK
        yield [Styled(f"What changed in {clip(suites, _CELL_LENGTH)}", "bold")]
        yield from map(_passage, edit.passages[:_PASSAGES_SHOWN])
        if not edit.passages:
            yield ["  Only spacing changed."]
        yield from _more(len(edit.passages) - _PASSAGES_SHOWN, "more change")
    for standings in overview.report.standings:
        yield _BLANK
        yield from _table(details.standings_table(standings), margin="")


def _worse_cases(overview: Overview) -> Iterator[Line]:
    yield [Styled("Cases that got worse", "bold")]
    named = overview.worse_cases[:_CASES_NAMED]
    for run, result, state in named:
        place = f" in {phrases.title(run)}" if len(overview.runs) > 1 else ""
        reason = one_line(cases.reasons(result, state)[0], cases.BRIEF_REASON_LENGTH)
        name = one_line(result.name, _CELL_LENGTH)
        if " " in name:  # it would run into the rest of the sentence
            name = f'"{name}"'
        yield [f"  {name} ", Styled(state, state), f"{place}: {reason}"]
    yield from _more(overview.worse_count - len(named), "more case")


def _passage(passage: Passage) -> Line:
    """The marks are those of `git diff --word-diff`."""
    line: list[str | Styled] = [f"  {passage.file}: " if passage.file else "  "]
    for kind, lines in passage.pieces:
        text = lines.replace("\n", "\n    ")
        words = text.rstrip()
        if kind == "removed":
            line.append(Styled(f"[-{words}-]", kind))
        elif kind == "added":
            line.append(Styled(f"{{+{words}+}}", kind))
        else:
            line.append(words)
        line.append(text.removeprefix(words))
    return line[:-1]


def _more(number: int, noun: str) -> Iterator[Line]:
    if number > 0:
        yield [Styled(f"  ... and {count(number, noun)}.", "dim")]


def _findings(overview: Overview, run: Run) -> Iterator[Line]:
    found = overview.findings_of(run)
    errors_seen = set()
    shown = 0
    for finding in found.worst[:_CASES_SHOWN]:
        error = cases.telling_attempt(finding.result.attempts, finding.result.status).error
        if error and error in errors_seen:  # an outage gets one message, not twenty
            continue
        errors_seen.add(error)
        shown += 1
        yield from _finding(finding, name_run=len(overview.runs) > 1)
        yield _BLANK
    left_out = found.counts.total() - shown
    if left_out:
        yield [Styled(f"... and {count(left_out, 'more case')} of {run.suite}, in the full report.", "dim")]
        yield _BLANK


def _finding(finding: Finding, *, name_run: bool) -> Iterator[Line]:
    run, result, state = finding
    heading = [phrases.title(run)] if name_run else []
    heading.append(clip(result.name, _CELL_LENGTH))
    if result.name != result.id:
        heading.append(f"(id {result.id})")
    heading.append(f"{result.source.file}:{result.source.line}")
    yield [Styled(state.upper(), state), "  ", "  ".join(heading)]
    for reason in cases.reasons(result, state)[:_REASONS_SHOWN]:
        yield ["    " + clip(reason, 1000).replace("\n", "\n      ")]
    for line in cases.lined_up_calls(result):
        yield [f"      {line}"]
    given = one_line(cases.case_input(result), 200)
    if given and given != result.name:
        yield [Styled("    input:  ", "dim"), given]
    for side in cases.sides(result, state):
        label = f"    {side.name.lower()}:"
        if side.is_transcript:
            yield [Styled(label, "dim")]
            yield from ([f"      {step}"] for step in side.text.split("\n"))
        else:
            yield [Styled(label.ljust(len("    output: ")), "dim"), one_line(side.text, 300)]


def _run_figures(run: Run) -> Iterator[Line]:
    yield [Styled(phrases.title(run), "bold"), f"  run {run.id}"]
    for fact in details.facts(run):
        yield [f"  {fact}"]
    for check in run.checks:
        yield ["  ", Styled(_CHECK_MARKS[check.status], check.status), f"  {check.id}: {check.reason}"]
    for caveat in phrases.caveats(run):
        yield _warning(caveat, margin="  ")
    for table in details.tables(run):
        yield _BLANK
        yield from _table(table, margin="  ")


def _table(table: details.Table, margin: str) -> Iterator[Line]:
    rows = [[one_line(cell, _CELL_LENGTH) for cell in row] for row in table.rows]
    header = [cell.replace("`", "") for cell in table.header]
    first, *others = aligned([header, *rows])
    yield [margin, Styled(first, "dim")]
    yield from ([margin + line] for line in (*others, *table.notes))
