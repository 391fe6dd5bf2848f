"""Report formats by name. Built-in and custom ones register the same way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from promptjury.model.run import Report

Render = Callable[[Report], Iterable[str]]
"""Gives the text in pieces, so that a large run is never in memory at once. One whole string will do too."""

R = TypeVar("R", bound=Render)


@dataclass(frozen=True)
class Reporter:
    render: Render
    file: str | None
    """Its name in the report folder, if every run should write it."""


REPORTERS: dict[str, Reporter] = {}


def reporter(name: str, *, file: str | None = None) -> Callable[[R], R]:
    """Register a function as the format `name`."""

    def register(render: R) -> R:
        REPORTERS[name] = Reporter(render, file)
        return render

    return register
