"""A run's figures as titled tables, which the console and Markdown each lay out in their own way."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptjury.common.values import count
from promptjury.model import figures
from promptjury.model.calibration import Agreement, CalibrationResult
from promptjury.model.comparison import Comparison, Difference, ScoreChange
from promptjury.model.preference import Preference
from promptjury.model.run import Run
from promptjury.model.standings import Standings
from promptjury.model.summary import AssertionTally, Classification, Summary
from promptjury.reports import phrases

_MOST_ROWS = 10
_MOST_CONFUSIONS = 3
_CHANGE = "Change (95% CI)"


class Table(NamedTuple):
    header: tuple[str, ...]
    """Our own words. The first one says what the table is about."""
    rows: Sequence[tuple[str, ...]]
    notes: tuple[str, ...] = ()
    """Sentences that go under it."""


def facts(run: Run) -> Iterator[str]:
    """The lines that stand above a run's checks."""
    yield phrases.outcomes(run.summary)
    comparison = run.comparison
    if comparison and comparison.is_new:
        yield f"nothing to compare with: {comparison.exempt}"
    if comparison and comparison.before and not run.shard:
        net_change = f"{figures.difference(comparison.net_change)}; " if comparison.net_change else ""
        yield f"against {phrases.baseline_name(comparison)}: {net_change}{phrases.changes(comparison)}"
        for broken in comparison.broken_rules[1:]:  # the first is the comparison's own reason
            yield f"also worse: {broken.reason}"
        if comparison.status == "passed" and not comparison.gating:
            yield f"reported only: {comparison.reason}"
    if comparison and comparison.preference:
        yield _preference(comparison.preference)
    if run.classification:
        yield phrases.class_figures(run.classification)
    yield "; ".join(phrases.measures(run))


def tables(run: Run) -> list[Table]:
    """Those that have something to say about this run."""
    found = [_scores(run.summary, run.comparison)]
    if run.comparison:
        found.append(_parts(run.comparison))
        found.append(Table(("Compared cases", "Before", "Now"), phrases.movements(run.comparison)))
    if run.calibration:
        found.append(_calibration(run.calibration))
    if run.classification:
        found.append(_confusions(run.classification))
    found.append(_reliability(run.summary))
    found.append(_known_failures(run.summary))
    return [_shortened(table) for table in found if table.rows]


def standings_table(standings: Standings) -> Table:
    is_rate = standings.measure == "pass_rate"
    rows = []
    for entry in standings.entries:
        name = f"{entry.label} ({entry.model})" if entry.label else entry.model
        value = figures.percent(entry.value / 100) if is_rate else phrases.score(entry.value)
        if entry.behind:
            rows.append((name, value, _difference(entry.behind), "yes" if entry.significant else "no"))
        else:
            rows.append((name, value, "", ""))
    header = ("Standings", "Pass rate" if is_rate else "Mean score", "Against the first (95% CI)", "More than noise")
    covered = f"The table covers the {count(standings.cases, 'case')} of {standings.suite} that every run graded."
    return Table(header, rows, (standings.conclusion, covered))


def _shortened(table: Table) -> Table:
    left_out = len(table.rows) - _MOST_ROWS
    if left_out <= 0:
        return table
    note = f"The full report has {count(left_out, 'more row')}."
    return Table(table.header, table.rows[:_MOST_ROWS], (*table.notes, note))


def _difference(change: Difference) -> str:
    low, high = change.interval
    return f"{figures.signed(change.points)} ({figures.signed(low)} to {figures.signed(high)})"


def _marked(text: str, worse: bool) -> str:
    return f"{text}, worse" if worse else text


def _scores(summary: Summary, comparison: Comparison | None) -> Table:
    """A lone pass-or-fail assertion gets no table, because the pass rate has said it all."""
    header: tuple[str, ...] = ("Assertion", "Passed", "Mean score (95% CI)")
    if len(summary.assertions) < 2 and not any(tally.graded for tally in summary.assertions):
        return Table(header, [])
    changes = {change.name: change for change in comparison.scores} if comparison else {}
    worse = {name for name, change in changes.items() if change.worse}
    rows = []
    for tally in sorted(summary.assertions, key=lambda tally: (tally.name not in worse, not tally.graded)):
        attempts = tally.passed + tally.failed + tally.errored
        row: tuple[str, ...] = (tally.name or tally.label, f"{tally.passed:,} of {attempts:,}", _mean_score(tally))
        if changes:
            row += _score_change(changes.get(tally.name))
        rows.append(row)
    if changes:
        header += ("Before", _CHANGE)
    return Table(header, rows)


def _mean_score(tally: AssertionTally) -> str:
    if tally.mean_score is None:
        return ""
    if tally.score_interval is None:
        return phrases.score(tally.mean_score)
    low, high = tally.score_interval
    return f"{phrases.score(tally.mean_score)} ({phrases.score(low)}–{phrases.score(high)})"


def _score_change(change: ScoreChange | None) -> tuple[str, str]:
    if change is None:
        return "", ""
    return phrases.score(change.before), _marked(_difference(change.change), change.worse)


def _parts(comparison: Comparison) -> Table:
    """An assertion is listed only if it fails the comparison, since the table of scores has the others."""
    rows = []
    for part in comparison.parts:
        if part.kind != "assertion" or part.worse:
            before = f"{part.passed_before:,} of {part.change.cases:,}"
            after = f"{part.passed_after:,} of {part.change.cases:,}"
            rows.append((f"{part.kind} {part.name}", before, after, _marked(_difference(part.change), part.worse)))
    return Table(("Part of the suite", "Passed before", "Passed now", _CHANGE), rows)


def _preference(preference: Preference) -> str:
    cost = phrases.money(preference.cost_usd)
    return f"pairs judged by {preference.model}, cost {cost}: {preference.reason}"


def _calibration(calibration: CalibrationResult) -> Table:
    matrix = calibration.matrix
    rows = [
        ("labelled good", f"{matrix.both_pass:,}", f"{matrix.wrongly_failed:,}", _agreement(calibration.on_passes)),
        ("labelled bad", f"{matrix.wrongly_passed:,}", f"{matrix.both_fail:,}", _agreement(calibration.on_failures)),
    ]
    kappa = "undefined" if calibration.kappa is None else f"{figures.rounded(calibration.kappa, 2):.2f}"
    notes = [f"Cohen's kappa between {calibration.assertion} and the labels is {kappa}."]
    if best := calibration.best_threshold:
        now = "" if calibration.threshold is None else f" (it is now {calibration.threshold:g})"
        notes.append(
            f"A threshold of {best.threshold:g} would agree best{now}. On new cases, expect it to agree on"
            f" {_agreement(best.on_passes)} of the good ones and {_agreement(best.on_failures)} of the bad ones."
        )
    if calibration.unlabelled:
        notes.append(f"{count(calibration.unlabelled, 'case has', 'cases have')} no label.")
    if calibration.errored:
        notes.append(f"The assertion gave no verdict on {count(calibration.errored, 'labelled case')}.")
    return Table(("Calibration", "Assertion passed", "Assertion failed", "Agreement"), rows, tuple(notes))


def _agreement(agreement: Agreement) -> str:
    if not agreement.total:
        return "none"
    return f"{figures.rate(agreement.agreed, agreement.total)} ({phrases.rate_interval(agreement.interval)})"


def _confusions(classes: Classification) -> Table:
    rows = [
        (confusion.expected, confusion.predicted or "no class", f"{confusion.count:,}")
        for confusion in classes.confusions[:_MOST_CONFUSIONS]
    ]
    return Table(("Most confused class", "Taken for", "Cases"), rows)


def _reliability(summary: Summary) -> Table:
    entries = summary.reliability
    if len(entries) > _MOST_ROWS:
        entries = [*entries[: _MOST_ROWS - 1], entries[-1]]
    rows = [
        (str(each.k), figures.percent(each.pass_at_k), figures.percent(each.pass_all_k), f"{each.cases:,}")
        for each in entries
    ]
    return Table(("Samples (k)", "One passes (`pass@k`)", "All pass (`pass^k`)", "Cases"), rows)


def _known_failures(summary: Summary) -> Table:
    rows = [(known.id, known.state, str(known.until or ""), known.reason) for known in summary.known_failures]
    return Table(("Known failure", "State", "Until", "Reason"), rows)
