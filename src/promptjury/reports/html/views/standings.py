"""The figures of the view that sets a suite's models or prompts side by side."""

from msgspec import Struct

from promptjury.common.values import count
from promptjury.model import figures
from promptjury.model.run import Report, Run
from promptjury.model.standings import Standing, Standings
from promptjury.reports import phrases
from promptjury.reports.html.views.parts import Shift, latency, mean_score, percent_range, shift


class RankingRow(Struct, kw_only=True):
    run: int
    value: str
    standing: str
    tone: str
    behind: Shift | None


class TotalsRow(Struct, kw_only=True):
    run: int
    status: str
    pass_rate: str
    interval: str
    errored: str
    score: str
    cost: str
    """For each answered case, so that a model that errored does not look cheap."""
    latency: str


class StandingsView(Struct, kw_only=True):
    title: str
    suite: str
    totals: list[TotalsRow]
    conclusion: str = ""
    note: str = ""
    measure: str = ""
    ranking: list[RankingRow] = []


def family(run: Run) -> str:
    """The name that the runs of one manifest share, whichever of its prompts they use."""
    return run.suite.removesuffix(f"[{run.label}]") if run.label else run.suite


def variant(run: Run, rivals: list[Run]) -> str:
    """What tells a run from the other runs of its suite."""
    parts = [run.label] if run.label else []
    if not parts or any(rival.model != run.model for rival in rivals):
        parts.append(run.model)
    return " · ".join(parts)


def rival_groups(report: Report) -> list[list[int]]:
    """The indexes of the runs, grouped by the suite and the shard whose cases they ran."""
    groups: dict[object, list[int]] = {}
    for index, run in enumerate(report.runs):
        groups.setdefault((family(run), run.shard), []).append(index)
    return list(groups.values())


def standings_views(report: Report) -> list[StandingsView]:
    groups = [group for group in rival_groups(report) if len(group) > 1]
    has_labels = any(report.runs[index].label for group in groups for index in group)
    views = []
    for group in groups:
        view = StandingsView(
            title="Standings" if has_labels else "Models",
            suite=family(report.runs[group[0]]),
            totals=[_totals_row(index, report.runs[index]) for index in group],
        )
        index_of = {report.runs[index].id: index for index in group}
        for standings in report.standings:
            if all(entry.run_id in index_of for entry in standings.entries):
                _add_ranking(view, standings, index_of)
        views.append(view)
    return views


def _totals_row(index: int, run: Run) -> TotalsRow:
    summary = run.summary
    return TotalsRow(
        run=index,
        status=run.status,
        pass_rate=figures.rate(summary.passed, summary.total),
        interval=percent_range(summary.pass_rate_interval),
        errored=f"{summary.errored:,} of {summary.total:,}" if summary.errored else "",
        score=mean_score(summary.avg_score),
        cost=phrases.money(summary.avg_cost_usd),
        latency=latency(summary.avg_latency_ms),
    )


def _add_ranking(view: StandingsView, standings: Standings, index_of: dict[str, int]) -> None:
    is_rate = standings.measure == "pass_rate"
    view.conclusion = standings.conclusion
    view.note = f"on the {count(standings.cases, 'case')} that every run graded"
    view.measure = "Pass rate" if is_rate else "Mean score"
    for entry in standings.entries:
        standing, tone = _standing(entry)
        row = RankingRow(
            run=index_of[entry.run_id],
            value=figures.percent(entry.value / 100) if is_rate else phrases.score(entry.value),
            standing=standing,
            tone=tone,
            behind=shift(entry.behind) if entry.behind else None,
        )
        view.ranking.append(row)


def _standing(entry: Standing) -> tuple[str, str]:
    if entry.behind is None:
        return "first", "better"
    if entry.significant:
        return "behind", "worse"
    return "within noise", "same"
