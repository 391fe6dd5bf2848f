"""How every format words the facts about a run. It is plain text, which each format escapes in its own way."""

import re
from collections.abc import Iterator
from decimal import Decimal

from promptjury.common.values import count
from promptjury.model import figures
from promptjury.model.comparison import Comparison
from promptjury.model.run import Run
from promptjury.model.summary import Classification, Summary

_COMMIT = re.compile(r"[0-9a-f]{40}")
_MOST_PLACES = 10


def money(amount: Decimal | None) -> str:
    """Dollars and cents. An amount under a dollar keeps three significant digits."""
    if amount is None:
        return "unknown"
    places = 2
    if 0 < amount < 1:
        places = min(2 - amount.adjusted(), _MOST_PLACES)
    return f"${amount:,.{places}f}"


def milliseconds(duration: float) -> str:
    return f"{figures.rounded(duration, 0):,.0f} ms"


def score(value: float) -> str:
    return f"{figures.rounded(value):.1f}"


def rate_interval(interval: tuple[float, float]) -> str:
    """The interval of a share from 0 to 1, in percent."""
    low, high = interval
    return f"95% CI {figures.percent(low)}–{figures.percent(high)}"


def sentence(phrase: str) -> str:
    """The phrase with a full stop. Its first word is left alone, because it may be a name."""
    return phrase if phrase.endswith((".", "?", "…")) else f"{phrase}."


def title(run: Run) -> str:
    shard = f", shard {run.shard.index}/{run.shard.count}" if run.shard else ""
    return f"{run.suite} ({run.model}{shard})"


def baseline_name(comparison: Comparison) -> str:
    name = comparison.baseline
    return name[:10] if _COMMIT.fullmatch(name) else name


def pass_rate(summary: Summary) -> str:
    rate = figures.rate(summary.passed, summary.total)
    return f"{summary.passed:,} of {summary.total:,} passed, {rate} ({rate_interval(summary.pass_rate_interval)})"


def outcomes(summary: Summary) -> str:
    return f"{pass_rate(summary)}; {summary.failed:,} failed, {summary.errored:,} errored"


def measures(run: Run) -> list[str]:
    """The score, the cost and the latency. Each mean says how many values it covers."""
    summary = run.summary
    shown = []
    if summary.avg_score is not None:
        shown.append(f"mean score {score(summary.avg_score)} over {summary.scored:,} of {count(summary.total, 'case')}")
    shown.append(_cost(summary))
    if run.calls.spent_usd is not None and run.calls.spent_usd != summary.total_cost_usd:
        shown.append(f"spent now {money(run.calls.spent_usd)}")
    if summary.avg_latency_ms is not None:
        shown.append(f"mean latency {milliseconds(summary.avg_latency_ms)} over {count(summary.timed, 'attempt')}")
    return shown


def _cost(summary: Summary) -> str:
    parts = {"judges": summary.judge_cost_usd, "simulated user": summary.user_cost_usd}
    included = ", ".join(f"{name} {money(cost)}" for name, cost in parts.items() if cost)
    total = f"cost {money(summary.total_cost_usd)}"
    return f"{total} ({included})" if included else total


def class_figures(classes: Classification) -> str:
    macro_f1 = figures.rounded(classes.macro_f1, 3)
    return f"macro F1 {macro_f1:.3f}, accuracy {figures.percent(classes.accuracy)} over {count(classes.total, 'case')}"


def changed_cases(*comparisons: Comparison) -> str:
    """`6 regressed, 2 fixed`. Counts of zero are left out."""
    counts = {
        "regressed": sum(each.regressed for each in comparisons),
        "unconfirmed": sum(each.unconfirmed for each in comparisons),
        "flaky": sum(each.flaky for each in comparisons),
        "fixed": sum(each.fixed for each in comparisons),
        "not compared": sum(sum(each.not_compared.values()) for each in comparisons),
    }
    return (
        ", ".join(f"{number:,} {name}" for name, number in counts.items() if number) or "no case regressed or was fixed"
    )


def changes(comparison: Comparison) -> str:
    """`6 regressed, 0 flaky, 2 fixed, 92 unchanged`."""
    unconfirmed = f"{comparison.unconfirmed:,} unconfirmed, " if comparison.unconfirmed else ""
    return (
        f"{comparison.regressed:,} regressed, {unconfirmed}{comparison.flaky:,} flaky, "
        f"{comparison.fixed:,} fixed, {comparison.unchanged:,} unchanged"
    )


def caveats(run: Run) -> Iterator[str]:
    """What a reader must know before trusting the run's figures."""
    calls = run.calls
    summary = run.summary
    if run.stopped:
        yield f"The run stopped early: {run.stopped}"
    if run.status == "ungated" and not run.shard:
        yield "Nothing gates this suite, so it cannot fail. Set `verdict.passing_threshold` or a policy."
    if calls.replayed:
        yield f"{count(calls.replayed, 'reply was', 'replies were')} replayed from a recording."
    if calls.cached:
        yield f"{calls.cached:,} of {count(calls.cached + calls.live, 'reply', 'replies')} came from the cache."
    if run.filtered:
        yield "Only the selected cases ran."
    if summary.mixed:
        yield f"{count(summary.mixed, 'case')} passed in some attempts and failed in others."
    if summary.truncated:
        yield f"{count(summary.truncated, 'case')} had a reply cut off at the token limit."
    if run.outputs_omitted:
        yield "Inputs and outputs are omitted."
    if run.comparison:
        for why, number in run.comparison.not_compared.items():
            yield f"{count(number, 'case was', 'cases were')} not compared: {sentence(why)}"
        yield from run.comparison.unchecked


def movements(comparison: Comparison) -> list[tuple[str, str, str]]:
    """For each figure that both sides have: its name, its value at the baseline and its value now."""
    if not comparison.before or not comparison.after:
        return []
    before = _side_figures(comparison.before)
    after = _side_figures(comparison.after)
    return [(name, before[name], after[name]) for name in before if name in after]


def _side_figures(side: Summary) -> dict[str, str]:
    shown = {"pass rate": f"{figures.rate(side.passed, side.total)} ({side.passed:,} of {side.total:,})"}
    if side.avg_score is not None:
        shown["mean score"] = f"{score(side.avg_score)} over {count(side.scored, 'case')}"
    if side.total_cost_usd is not None:
        shown["cost"] = money(side.total_cost_usd)
    if side.avg_latency_ms is not None:
        shown["mean latency"] = f"{milliseconds(side.avg_latency_ms)} over {count(side.timed, 'attempt')}"
    return shown
