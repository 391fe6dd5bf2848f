"""What `summary.html` shows: the figures and their geometry, so that the template holds no arithmetic."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import quote, urlencode

from promptjury.common.problems import Source
from promptjury.common.values import clip, count
from promptjury.model.run import Report, Run
from promptjury.model.summary import Check, Summary
from promptjury.reports import phrases
from promptjury.reports.html.packing import MOST_CASES, Packer
from promptjury.reports.triage import worst_runs

_DIFF_LINES = {"+": "added", "-": "removed"}


class Tile(NamedTuple):
    name: str
    value: str
    note: str


class Span(NamedTuple):
    """A stretch of a bar, in SVG percentages."""

    kind: str
    x: str
    width: str


def _span(kind: str, start: float, end: float) -> Span:
    return Span(kind, f"{start:.2%}", f"{max(end - start, 0):.2%}")


def _tick(at: float) -> Span:
    at = min(max(at, 0.005), 0.995)
    return _span("tick", at - 0.005, at + 0.005)


def web_link(url: str | None) -> str | None:
    """A report may be read from anyone's results.json, so only web addresses become links."""
    return url if url and url.startswith(("https://", "http://")) else None


def source_link(report: Report, source: Source | None) -> str | None:
    base = web_link(report.source_url)
    return f"{base}{quote(source.file)}#L{source.line}" if base and source else None


def cases_link(run: int, **filters: str) -> str:
    return "#" + urlencode({"view": "cases", "run": run, **filters})


def facts(report: Report) -> list[str]:
    """The line under the verdict."""
    runs = report.runs
    shown = [count(len(runs), "run"), count(sum(run.summary.total for run in runs), "case")]
    shown += dict.fromkeys(f"commit {run.commit[:7]}" for run in runs if run.commit)
    return [*shown, f"{min(run.started_at for run in runs):%d %b %Y, %H:%M %Z}"] if runs else shown


def notices(report: Report, packers: list[Packer]) -> Iterator[str]:
    yield from report.notices
    if (total := sum(run.summary.total for run in report.runs)) > MOST_CASES:
        kept = sum(packer.cases for packer in packers)
        yield f"Of {total:,} cases this page lists {kept:,} that did not pass. results.json has them all."
    if clipped := sum(packer.clipped for packer in packers):
        yield f"Very long texts are clipped in {count(clipped, 'case')} on this page. results.json has them whole."


def projects(report: Report, packers: list[Packer]) -> dict[str | None, list[Packer]]:
    """The runs by project, worst first."""
    packer_of = {id(packer.run): packer for packer in packers}
    grouped: dict[str | None, list[Packer]] = {}
    for run in worst_runs(report):
        grouped.setdefault(run.project, []).append(packer_of[id(run)])
    return grouped


def tiles(run: Run) -> list[Tile]:
    summary, spent = run.summary, run.calls.spent_usd
    low, high = summary.pass_rate_interval
    costs = [f"judges {phrases.money(summary.judge_cost_usd)}"] if summary.judge_cost_usd else []
    if spent is not None and spent != summary.total_cost_usd:
        costs.append(f"spent now {phrases.money(spent)}")
    if len(costs) < 2:
        tokens = count(summary.input_tokens + summary.output_tokens, "token")
        costs.insert(0, f"{phrases.money(summary.avg_cost_usd)} a case" if summary.avg_cost_usd else tokens)
    score = "–" if summary.avg_score is None else f"{summary.avg_score:.1f}"
    latency = "–" if summary.avg_latency_ms is None else f"{summary.avg_latency_ms:,.0f} ms"
    return [
        Tile("Pass rate", f"{summary.pass_rate:.1%}", f"95% CI {low:.0%}–{high:.0%}"),
        Tile("Mean score", score, f"over {summary.scored:,} of {count(summary.total, 'case')}"),
        Tile("Cost", phrases.money(summary.total_cost_usd), " · ".join(costs)),
        Tile("Mean latency", latency, f"over {count(summary.timed, 'call')}"),
    ]


def shift(run: Run) -> list[tuple[str, str]]:
    """The CSS class and text of the pass rate's move on the compared cases, if it moved."""
    if not (run.comparison and (before := run.comparison.before) and (after := run.comparison.after)):
        return []
    points = round(100 * (after.pass_rate - before.pass_rate), 1)
    scope = f" on {count(after.total, 'case')}" if after.total < run.summary.total else ""
    return [("rose" if points > 0 else "fell", f"{points:+} pts{scope}".replace("-", "−"))] if points else []


def counts(run: Run) -> list[tuple[str, str, str]]:
    """The filter, value and label of each count that is not zero."""
    found = [("status", name, getattr(run.summary, name)) for name in ("passed", "failed", "errored")]
    if run.comparison:
        found += [("change", name, getattr(run.comparison, name)) for name in ("regressed", "flaky", "fixed")]
    return [(key, name, f"{number:,} {name}") for key, name, number in found if number]


def outcome_bar(summary: Summary) -> list[Span]:
    passed, graded = (n / (summary.total or 1) for n in (summary.passed, summary.passed + summary.failed))
    return [_span("passed", 0, passed), _span("failed", passed, graded), _span("errored", graded, bool(summary.total))]


def interval_bar(summary: Summary) -> list[Span]:
    return [_span("interval", *summary.pass_rate_interval), _tick(summary.pass_rate)]


def bound(check: Check) -> str | None:
    """A reason leaves the bound out where the measure is in doubt, so it always stands beside the bar."""
    if check.maximum is not None:
        is_cost = check.type == "total_cost_usd"
        return f"≤ {phrases.money(Decimal(str(check.maximum)))}" if is_cost else f"≤ {check.maximum:,g} ms"
    if check.minimum is None:
        return None
    return f"≥ {check.minimum:g}" if check.type in ("evaluator_score", "macro_f1") else f"≥ {check.minimum * 100:g}%"


def check_bar(check: Check) -> list[Span]:
    """The measure as a bar and its bound as a tick."""
    measured = check.measured or 0
    if check.maximum is not None:
        limit, scale = check.maximum, 1.2 * max(check.maximum, measured) or 1.0
    else:
        limit, scale = check.minimum or 0, 100.0 if check.type == "evaluator_score" else 1.0
    return [_span(check.status, 0, measured / scale), _tick(limit / scale)]


def reason_lines(reasons: list[str]) -> list[str]:
    """The first reason, then the others on one line."""
    lines = [*reasons[:1], " · ".join(clip(reason, 160) for reason in reasons[1:])]
    return [clip(line, 400) for line in lines if line]


def diff_lines(diff: str) -> list[tuple[str, str]]:
    """Each line with its CSS class."""
    return [
        ("hunk" if line.startswith(("@@", "--- ", "+++ ")) else _DIFF_LINES.get(line[:1], ""), line)
        for line in diff.splitlines()
    ]
