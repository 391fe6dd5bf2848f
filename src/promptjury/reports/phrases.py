"""The wording that every format shares. All of it is plain text, which each format escapes in its own way."""

import heapq
import re
from collections.abc import Iterator
from decimal import Decimal

from promptjury.common.values import count
from promptjury.gate.regression import confirm
from promptjury.model.attempt import Attempt
from promptjury.model.comparison import Comparison
from promptjury.model.results import CaseResult
from promptjury.model.run import Report, Run
from promptjury.model.summary import Classification, Summary

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Untrusted text less what a terminal would obey or XML refuse. Tabs and line feeds stay."""
    return _UNPRINTABLE.sub("\ufffd", _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n"))


def money(amount: Decimal | None) -> str:
    if amount is None:
        return "unknown"
    places = 2 if not amount or amount >= 1 else min(2 - amount.adjusted(), 10)
    return f"${amount:,.{places}f}"


def title(run: Run) -> str:
    shard = f", shard {run.shard.index}/{run.shard.count}" if run.shard else ""
    return f"{run.suite} ({run.model}{shard})"


def pass_rate(summary: Summary) -> str:
    low, high = summary.pass_rate_interval
    return f"{summary.passed:,} of {summary.total:,} passed, {summary.pass_rate:.1%} (95% CI {low:.0%}–{high:.0%})"


def figures(run: Run) -> list[str]:
    """Score, cost and latency, each mean with its count."""
    summary, shown = run.summary, []
    if summary.avg_score is not None:
        shown.append(f"mean score {summary.avg_score:.1f} over {summary.scored:,} of {count(summary.total, 'case')}")
    judges = f" (judges {money(summary.judge_cost_usd)})" if summary.judge_cost_usd else ""
    shown.append(f"cost {money(summary.total_cost_usd)}{judges}")
    if run.calls.spent_usd is not None and run.calls.spent_usd != summary.total_cost_usd:
        shown.append(f"spent now {money(run.calls.spent_usd)}")
    if summary.avg_latency_ms is not None:
        shown.append(f"mean latency {summary.avg_latency_ms:,.0f} ms over {count(summary.timed, 'call')}")
    return shown


def caveats(run: Run) -> Iterator[str]:
    """What a reader must know to trust the run's figures."""
    calls, summary = run.calls, run.summary
    if run.stopped:
        yield f"Stopped early: {run.stopped}"
    if run.status == "ungated" and not run.shard:
        yield "Nothing gates this suite, so it cannot fail. Set `verdict.passing_threshold` or a policy."
    if calls.replayed:
        yield f"{count(calls.replayed, 'reply', 'replies')} replayed from a recording; no model was called."
    if calls.cached:
        yield f"{calls.cached:,} of {count(calls.cached + calls.live, 'reply', 'replies')} came from the cache."
    if run.filtered:
        yield "Only the selected cases ran."
    if summary.mixed:
        yield f"{count(summary.mixed, 'case')} had mixed attempts."
    if summary.truncated:
        yield f"{count(summary.truncated, 'case')} had a reply cut off at the token limit."
    if run.outputs_omitted:
        yield "Inputs and outputs are omitted."
    if comparison := run.comparison:
        yield from (f"This change loosens the gate: {how}." for how in comparison.loosened)
        yield from (f"{count(n, 'case')} not compared: {why}." for why, n in comparison.not_compared.items())
        if comparison.redrawn:
            yield "The screen flagged cached replies, so both prompts were run again, uncached."
        if comparison.screen_only:
            yield "Only the screen ran, with no fresh samples: under six flips cannot fail it."


def movements(comparison: Comparison) -> list[tuple[str, str, str]]:
    """Name, before and after, for each figure that both sides have."""
    before, after = comparison.before, comparison.after
    if not before or not after:
        return []
    old, new = _measures(before), _measures(after)
    return [(name, old[name], new[name]) for name in old if old[name] and new[name]]


def _measures(side: Summary) -> dict[str, str]:
    return {
        "pass rate": pass_rate(side),
        "mean score": "" if side.avg_score is None else f"{side.avg_score:.1f} over {side.scored:,}",
        "cost": "" if side.total_cost_usd is None else money(side.total_cost_usd),
        "mean latency": "" if side.avg_latency_ms is None else f"{side.avg_latency_ms:,.0f} ms over {side.timed:,}",
    }


def class_figures(classes: Classification) -> str:
    return f"macro F1 {classes.macro_f1:.3f}, accuracy {classes.accuracy:.1%} over {count(classes.total, 'case')}"


def changes(comparison: Comparison) -> str:
    c = comparison
    return f"{c.regressed:,} regressed, {c.flaky:,} flaky, {c.fixed:,} fixed, {c.unchanged:,} unchanged"


def verdict(report: Report) -> str:
    """Why the report has its status, in one phrase."""
    deciding = [run for run in report.runs if run.status == report.status]
    if len(report.runs) == 1:
        return deciding[0].reason
    if report.status == "passed":
        ungated = len(report.runs) - len(deciding)
        return f"{count(len(deciding), 'run')} passed" + (f"; nothing gates {ungated:,} more" if ungated else "")
    several = f"{len(deciding):,} of {len(report.runs):,} runs, among them " if len(deciding) > 1 else ""
    return f"{several}{title(deciding[0])}: {deciding[0].reason}"


def telling_attempt(attempts: list[Attempt], status: str | None) -> Attempt:
    """The first attempt that shows why its case has `status`."""
    return next((attempt for attempt in attempts if attempt.status == status), attempts[0])


def reasons(result: CaseResult) -> list[str]:
    """Why a case did not pass, a line for each cause."""
    attempt = telling_attempt(result.attempts, result.status)
    lines = [attempt.error] if attempt.error else []
    for assertion in () if attempt.error else attempt.assertions:
        if not assertion.passed:
            state = "" if assertion.status == "completed" else f" ({assertion.status})"
            lines.append(f"{assertion.label}{state}: {assertion.reason}")
    if attempt.truncated:
        lines.append("the reply was cut off at the token limit")
    if len(result.attempts) > 1:
        lines.append(
            f"{sum(each.status == 'passed' for each in result.attempts)} of {len(result.attempts)} attempts passed"
        )
    if result.base and (drawn := result.base.confirmation):
        old, new = (f"{side.passed} of {side.passed + side.failed}" for side in (drawn.base, drawn.head))
        lines.append(f"on fresh samples the baseline passed {old}, this change {new}")
    return lines


def standing(result: CaseResult) -> str:
    """One word for a case that did not pass."""
    if result.change == "flaky":
        drawn = result.base.confirmation if result.base else None
        return "flaky" if drawn and confirm(drawn, flips=1) == "flaky" else "flipped"  # flaky however few flipped
    return "regressed" if result.change == "regressed" else result.status


def severity(result: CaseResult) -> tuple[int, float, int]:
    """A sort key that puts the worst case first: regressions, other flips, failures by score, errors."""
    rank = {"regressed": 0, "flaky": 1}.get(result.change or "", 2 if result.status == "failed" else 3)
    return rank, result.score or 0, result.position


def worst(run: Run, limit: int) -> list[CaseResult]:
    """At most `limit` of the cases that did not pass, worst first."""
    if run.summary.passed == run.summary.total:
        return []
    return heapq.nsmallest(limit, (result for result in run.results if result.status != "passed"), key=severity)
