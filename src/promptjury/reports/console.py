"""Console text: it opens on what failed and why, and ends on the verdict."""

from collections import Counter
from collections.abc import Iterator

from promptjury.common.values import as_text, clip, count, quote
from promptjury.model.comparison import Comparison
from promptjury.model.results import CaseResult
from promptjury.model.run import Report, Run
from promptjury.model.summary import Classification
from promptjury.reports import phrases
from promptjury.reports.registry import reporter
from promptjury.reports.terminal import log_safe, paint

_CASES_SHOWN = 20
_DIFF_LINES_SHOWN = 30
_MARKS = {"passed": "PASS", "failed": "FAIL", "inconclusive": "????"}

Line = tuple[str, str, str]
"""A word that is coloured, its meaning, and the rest."""
_BLANK: Line = ("", "", "")


@reporter("console", file="console.txt")
def render(report: Report, *, colour: bool = False) -> Iterator[str]:
    for word, meaning, rest in _lines(report):
        safe = log_safe(word + rest)
        yield (paint(safe[: len(word)], meaning, colour) if word else "") + safe[len(word) :] + "\n"


def _lines(report: Report) -> Iterator[Line]:
    for run in report.runs:
        yield from _failures(run, named=len(report.runs) > 1)
    for run in report.runs:
        yield from _totals(run)
        yield _BLANK
    yield from (("!", "caveat", f" {notice}") for notice in report.notices)
    yield report.status.upper(), report.status, f"  {phrases.verdict(report)}"


def _failures(run: Run, *, named: bool) -> Iterator[Line]:
    shown, errors_seen = 0, Counter[str]()
    for result in phrases.worst(run, _CASES_SHOWN):
        if error := phrases.telling_attempt(result.attempts, result.status).error:
            errors_seen[error] += 1
            if errors_seen[error] > 1:  # an outage is one message, not twenty
                continue
        shown += 1
        yield from case_lines(result, f"{phrases.title(run)}  " if named else "")
        yield _BLANK
    if (more := run.summary.total - run.summary.passed - shown) > 0:
        yield f"... and {count(more, 'more case')} of {run.suite} that did not pass.", "dim", ""
        yield _BLANK


def case_lines(result: CaseResult, prefix: str = "") -> Iterator[Line]:
    word = phrases.standing(result)
    yield word.upper(), word, f"  {prefix}{clip(result.id, 100)}  {result.source.file}:{result.source.line}"
    yield from (
        ("", "", "    " + clip(reason, 600).replace("\n", "\n      ")) for reason in phrases.reasons(result)[:10]
    )
    asked = next((turn.content for turn in reversed(result.messages) if turn.role == "user"), None)
    # The longest variable in the question tells one case from another better than the prompt around it does.
    filled = [text for text in map(as_text, result.variables.values()) if asked and text in asked and len(text) > 3]
    if given := max(filled, key=len, default=asked or result.variables):
        yield "    input:", "dim", f"  {quote(given, 200)}"
    if result.change in ("regressed", "flaky") and result.base and result.base.attempts:
        yield from _output("before", phrases.telling_attempt(result.base.attempts, "passed").output)
    yield from _output("output", phrases.telling_attempt(result.attempts, result.status).output)


def _output(name: str, text: str | None) -> Iterator[Line]:
    if text:
        yield f"    {name}:", "dim", " " + clip(" ".join(text[:1000].split()), 300)


def _totals(run: Run) -> Iterator[Line]:
    summary = run.summary
    yield phrases.title(run), "bold", f"  run {run.id}"
    yield "", "", f"  {phrases.pass_rate(summary)}; {summary.failed:,} failed, {summary.errored:,} errored"
    yield "", "", f"  {'; '.join(phrases.figures(run))}"
    if run.classification:
        yield from _classification(run.classification)
    if run.comparison:
        yield from _comparison(run.comparison, decided=not run.shard)
    yield from ((f"  {_MARKS[check.status]}", check.status, f"  {check.id}: {check.reason}") for check in run.checks)
    yield from (("  !", "caveat", f" {caveat}") for caveat in phrases.caveats(run))


def _classification(classes: Classification) -> Iterator[Line]:
    yield (
        "",
        "",
        f"  {phrases.class_figures(classes)}",
    )
    for each in classes.confusions[:3]:
        yield "", "", f"    {each.count:,} x {quote(each.expected, 50)} taken for {quote(each.predicted, 50)}"


def _comparison(comparison: Comparison, *, decided: bool) -> Iterator[Line]:
    if comparison.before:
        yield "", "", f"  against {comparison.baseline}: {phrases.changes(comparison)}"
    yield from (("", "", f"    {name}: {before} -> {after}") for name, before, after in phrases.movements(comparison))
    diff = comparison.prompt_diff.split("\n")[2:]
    for line in diff[:_DIFF_LINES_SHOWN]:
        yield f"    | {clip(line, 200)}", {"+": "passed", "-": "failed"}.get(line[:1], "dim"), ""
    if len(diff) > _DIFF_LINES_SHOWN:
        yield f"    | ... {count(len(diff) - _DIFF_LINES_SHOWN, 'more line')}", "dim", ""
    if not comparison.gating and (decided or comparison.exempt):
        yield "", "", f"  {comparison.reason}" + ("" if comparison.exempt else " (reported only; it gates nothing)")
