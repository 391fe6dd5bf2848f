"""The figures of the Changes view: one run against its baseline."""

from msgspec import Struct

from promptjury.common.values import count
from promptjury.model import figures
from promptjury.model.comparison import Comparison, PartChange, ScoreChange
from promptjury.model.preference import Preference
from promptjury.model.run import Run
from promptjury.model.summary import Summary
from promptjury.reports import phrases
from promptjury.reports.html.views.parts import BarPart, Filters, Shift, Tile, dotted, latency, shift, signed

_PART_TITLES = {"slice": "Slices", "class": "Classes", "assertion": "Assertions"}
_TITLES = {
    "worse": "Worse than {}",
    "better": "Better than {}",
    "mixed": "Some cases broke against {}, and others were fixed",
    "same": "No worse than {}",
    "unknown": "Against {}",
}


class ChangeCount(Struct):
    change: str
    text: str


class ChangeRow(Struct, kw_only=True):
    """A part of the suite, or an assertion's score, on both sides."""

    name: str
    before: str
    after: str
    shift: Shift
    worse: bool
    """It makes the comparison fail."""
    broken: int = 0
    fixed: int = 0
    filters: Filters | None = None


class PartTable(Struct):
    title: str
    rows: list[ChangeRow]


class PreferenceCount(Struct):
    outcome: str
    text: str


class PreferenceTotals(Struct, kw_only=True):
    rubric: str
    model: str
    parts: list[BarPart]
    counts: list[PreferenceCount]
    reason: str
    facts: str


class Changes(Struct, kw_only=True):
    outcome: str
    """Where the outcome is unknown, as in results from the first release, this is the comparison's status."""
    title: str
    reason: str
    counts: list[ChangeCount]
    tiles: list[Tile]
    unchecked: list[str]
    scores: list[ChangeRow]
    parts: list[PartTable]
    preference: PreferenceTotals | None


def changes(run: Run) -> Changes | None:
    """None where the run had nothing to compare with."""
    comparison = run.comparison
    if comparison is None or comparison.exempt:
        return None
    return Changes(
        outcome=comparison.status if comparison.outcome == "unknown" else comparison.outcome,
        title=_TITLES[comparison.outcome].format(phrases.baseline_name(comparison)),
        reason=phrases.sentence(comparison.reason) if comparison.reason else "",
        counts=change_counts(comparison),
        tiles=_tiles(comparison),
        unchecked=comparison.unchecked,
        scores=[_score_row(score) for score in comparison.scores if score.graded],
        parts=_part_tables(run, comparison),
        preference=_preference_totals(comparison.preference) if comparison.preference else None,
    )


def change_counts(comparison: Comparison) -> list[ChangeCount]:
    """Counts of zero are left out."""
    numbers = {
        "regressed": comparison.regressed,
        "unconfirmed": comparison.unconfirmed,
        "flaky": comparison.flaky,
        "fixed": comparison.fixed,
    }
    return [ChangeCount(change, f"{number:,} {change}") for change, number in numbers.items() if number]


def _tiles(comparison: Comparison) -> list[Tile]:
    before = comparison.before
    after = comparison.after
    if not before or not after or not after.total:
        return []
    tiles = []
    if comparison.net_change:
        change = shift(comparison.net_change)
        tiles.append(Tile("Net change", f"{signed(change.points)} points", f"95% CI {change.interval}"))
    compared = f"from {_rate(before)}, over {count(after.total, 'case')}"
    tiles.append(Tile("Pass rate", _rate(after), compared))
    if after.total_cost_usd is not None:
        tiles.append(Tile("Cost", phrases.money(after.total_cost_usd), f"from {phrases.money(before.total_cost_usd)}"))
    tiles.append(Tile("Mean latency", latency(after.avg_latency_ms), f"from {latency(before.avg_latency_ms)}"))
    return tiles


def _rate(summary: Summary) -> str:
    return figures.rate(summary.passed, summary.total)


def _score_row(score: ScoreChange) -> ChangeRow:
    before = phrases.score(score.before)
    after = phrases.score(score.after)
    return ChangeRow(name=score.name, before=before, after=after, shift=shift(score.change), worse=score.worse)


def _part_tables(run: Run, comparison: Comparison) -> list[PartTable]:
    tables = []
    for kind, title in _PART_TITLES.items():
        rows = [_part_row(run, part) for part in comparison.parts if part.kind == kind]
        if rows:
            tables.append(PartTable(title, rows))
    return tables


def _part_row(run: Run, part: PartChange) -> ChangeRow:
    cases = part.change.cases
    return ChangeRow(
        name=part.name,
        before=figures.rate(part.passed_before, cases),
        after=figures.rate(part.passed_after, cases),
        shift=shift(part.change),
        worse=part.worse,
        broken=part.broken,
        fixed=part.fixed,
        filters=_part_filters(run, part),
    )


def _part_filters(run: Run, part: PartChange) -> Filters | None:
    if part.kind == "assertion":
        return {"changed": part.name}
    if part.kind == "class":
        return {"expected": part.name}
    # A slice is named KEY=VALUE, and both may have an equals sign of their own.
    for key in run.gate.regression_rules.slices:
        if part.name.startswith(f"{key}="):
            return {f"meta.{key}": part.name.removeprefix(f"{key}=")}
    return None


def _preference_totals(preference: Preference) -> PreferenceTotals:
    outcomes = [
        ("win", preference.wins, count(preference.wins, "win")),
        ("tie", preference.ties, count(preference.ties, "tie")),
        ("loss", preference.losses, count(preference.losses, "loss", "losses")),
    ]
    if preference.errored:
        outcomes.append(("errored", preference.errored, f"{preference.errored:,} errored"))
    total = sum(number for _, number, _ in outcomes) or 1
    facts = [
        f"the order decided {count(preference.order_decided, 'case')}",
        f"{count(preference.identical, 'case')} had the same output on both sides",
        f"the judge's cost was {phrases.money(preference.cost_usd)}",
    ]
    return PreferenceTotals(
        rubric=preference.rubric,
        model=preference.model,
        parts=[BarPart(outcome, number / total) for outcome, number, _ in outcomes],
        counts=[PreferenceCount(outcome, text) for outcome, _, text in outcomes],
        reason=phrases.sentence(preference.reason),
        facts=dotted(facts),
    )
