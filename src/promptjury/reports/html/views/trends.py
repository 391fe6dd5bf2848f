"""The plots of the History view: figures over time, and versions by pass rate against cost or latency."""

from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Literal, NamedTuple

from msgspec import Struct

from promptjury.common.values import clip, count
from promptjury.model import figures
from promptjury.model.history import History, PastRun, PastVersion
from promptjury.reports import phrases

Unit = Literal["percent", "score", "usd", "ms"]

_MOST_ASSERTIONS = 6
_VERSION_NAME_LENGTH = 9


class Round(Struct):
    """A place on the time axis, which runs of one prompt under different models share."""

    started_at: datetime
    new_version: str | None
    """The name of the prompt version, where it is not that of the round before."""


class Point(Struct, omit_defaults=True):
    round: int
    value: float
    title: str
    interval: tuple[float, float] | None = None
    hollow: bool = False
    """Some of the run's cases errored."""


class Series(Struct):
    name: str
    colour: int
    points: list[Point]


class Trend(Struct):
    name: str
    note: str
    unit: Unit
    series: list[Series]


class FrontierPoint(Struct, kw_only=True):
    number: int
    colour: int
    pass_rate: float
    cost: float
    unbeaten: bool
    title: str


class Frontier(Struct):
    name: str
    note: str
    unit: Unit
    points: list[FrontierPoint]


class _Cost(NamedTuple):
    """Something of which less is better."""

    name: str
    unit: Unit
    of: Callable[[PastRun | PastVersion], Decimal | float | None]


_COST = _Cost("Cost for each case", "usd", lambda each: each.avg_cost_usd)
_COST_PER_PASS = _Cost("Cost for each passed case", "usd", lambda each: each.cost_per_pass_usd)
_LATENCY = _Cost("Mean latency", "ms", lambda each: each.avg_latency_ms)


def version_name(name: str, digest: str) -> str:
    """The edits of a draft are told apart by their content."""
    return f"draft {digest[:6]}" if name == "draft" and digest else name


def passed_cases(run: PastRun) -> int:
    """The stored rate has four decimals, which gives the count back for all but the largest suites."""
    return round(run.pass_rate * run.total) if run.passed is None else run.passed


def _write(unit: Unit, value: float) -> str:
    if unit == "usd":
        return phrases.money(Decimal(str(value)))
    if unit == "ms":
        return phrases.milliseconds(value)
    return figures.percent(value) if unit == "percent" else phrases.score(value)


class Trends:
    def __init__(self, history: History) -> None:
        self._history = history
        self.models = list(dict.fromkeys(run.model for run in history.runs))
        self._rounds = _group_into_rounds(history.runs)

    def rounds(self) -> list[Round]:
        rounds = []
        previous = None
        for first, *_ in self._rounds:
            name = version_name(first.prompt_version, first.prompt_digest).removeprefix("draft ")
            is_new = _prompt_of(first) != previous
            rounds.append(Round(first.started_at, clip(name, _VERSION_NAME_LENGTH) if is_new else None))
            previous = _prompt_of(first)
        return rounds

    def pass_rate(self) -> Trend:
        """Over the graded cases, so that an outage does not look like a worse prompt."""
        note = f"over {count(len(self._history.runs), 'run')}. A dashed line starts a prompt version."
        if any(run.errored for run in self._history.runs):
            note += " A hollow dot is a run whose errored cases are left out."
        return self._trend("Pass rate", note, "percent", _graded_pass_rate)

    def others(self) -> list[Trend]:
        """Each assertion's score, and the costs that are not zero."""
        runs = self._history.runs
        trends = [self._score(name) for name in list(runs[-1].scores)[:_MOST_ASSERTIONS]]
        for cost in (_COST_PER_PASS, _COST, _LATENCY):
            if any(cost.of(run) for run in runs):
                trends.append(self._trend(cost.name, "", cost.unit, cost.of))
        return trends

    def _score(self, assertion: str) -> Trend:
        return self._trend(assertion, "mean score", "score", lambda run: run.scores.get(assertion))

    def _trend(self, name: str, note: str, unit: Unit, value_of: Callable[[PastRun], Decimal | float | None]) -> Trend:
        series = [Series(model, colour, []) for colour, model in enumerate(self.models)]
        for index, runs in enumerate(self._rounds):
            for run in runs:
                value = value_of(run)
                if value is not None:
                    series[self.models.index(run.model)].points.append(_point(index, run, unit, float(value)))
        return Trend(name, note, unit, series)

    def frontiers(self) -> list[Frontier]:
        found = [self._frontier(cost) for cost in (_COST, _LATENCY)]
        return [frontier for frontier in found if len(frontier.points) > 1]

    def _frontier(self, cost: _Cost) -> Frontier:
        versions = self._history.versions
        points = []
        for number, version in enumerate(versions, start=1):
            amount = cost.of(version)
            if version.common_pass_rate is None or not amount:
                continue
            figures_text = f"{figures.percent(version.common_pass_rate)} at {_write(cost.unit, float(amount))}"
            point = FrontierPoint(
                number=number,
                colour=self.models.index(version.model),
                pass_rate=version.common_pass_rate,
                cost=float(amount),
                unbeaten=not any(_beats(other, version, [cost]) for other in versions),
                title=f"No. {number}, {version.model}: {figures_text}",
            )
            points.append(point)
        note = f"on the {count(self._history.common_cases, 'case')} that all graded. Filled versions are unbeaten."
        return Frontier(f"Pass rate against {cost.name.lower()}", note, cost.unit, points)


def is_on_frontier(version: PastVersion, versions: list[PastVersion]) -> bool:
    return not any(_beats(other, version, [_COST, _LATENCY]) for other in versions)


def _beats(one: PastVersion, other: PastVersion, costs: list[_Cost]) -> bool:
    """Whether `one` is as good in pass rate and in each cost, and better in one of them."""
    if one.common_pass_rate is None or other.common_pass_rate is None:
        return False
    gains = [one.common_pass_rate - other.common_pass_rate]
    for cost in costs:
        own = cost.of(one)
        others = cost.of(other)
        if own is not None and others is not None:
            gains.append(float(others) - float(own))
        elif own != others:
            return False  # An unknown figure is only as good as another unknown one.
    return min(gains) >= 0 and max(gains) > 0


def _graded_pass_rate(run: PastRun) -> float | None:
    graded = run.total - run.errored
    return passed_cases(run) / graded if graded else None


def _point(round_index: int, run: PastRun, unit: Unit, value: float) -> Point:
    title = f"{_write(unit, value)} · {run.model} · prompt {version_name(run.prompt_version, run.prompt_digest)}"
    point = Point(round_index, value, title, hollow=run.errored > 0)
    if unit == "percent":
        point.title += f" · {count(run.total - run.errored, 'graded case')}"
        point.interval = None if run.errored else run.pass_rate_interval
    return point


def _prompt_of(run: PastRun) -> str:
    return run.prompt_digest or run.prompt_version


def _group_into_rounds(runs: list[PastRun]) -> list[list[PastRun]]:
    rounds: list[list[PastRun]] = []
    for run in runs:
        latest = rounds[-1] if rounds else []
        is_new_model = all(other.model != run.model for other in latest)
        if latest and is_new_model and _prompt_of(latest[0]) == _prompt_of(run):
            latest.append(run)
        else:
            rounds.append([run])
    return rounds
