"""Report formats by name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from promptjury.model.run import Report
from promptjury.reports.overview import Overview

Render = Callable[[Report], Iterable[str]]
"""Gives the text in pieces, so that a large run is never in memory at once. One whole string will do too."""
RenderOverview = Callable[[Overview], Iterable[str]]

R = TypeVar("R", bound=Render)
V = TypeVar("V", bound=RenderOverview)


@dataclass(frozen=True)
class Reporter:
    render_overview: RenderOverview
    file: str | None
    """Its name in the report folder, if every run should write it."""

    def render(self, report: Report) -> Iterable[str]:
        return self.render_overview(Overview(report))


REPORTERS: dict[str, Reporter] = {}


def reporter(name: str, *, file: str | None = None) -> Callable[[R], R]:
    """Register a function of a report as the format `name`."""

    def register(render: R) -> R:
        REPORTERS[name] = Reporter(lambda overview: render(overview.report), file)
        return render

    return register


def overview_reporter(name: str, *, file: str) -> Callable[[V], V]:
    """Register a function of a report's overview. Formats that are written together share one overview."""

    def register(render: V) -> V:
        REPORTERS[name] = Reporter(render, file)
        return render

    return register
