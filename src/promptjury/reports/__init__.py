"""A report as text, with a module for each format. Importing a format's module registers it."""

from collections.abc import Iterable
from pathlib import Path

from promptjury.common.disk import write_atomically
from promptjury.common.problems import Problem, suggest
from promptjury.common.secrets import hide_secrets
from promptjury.model.run import Report
from promptjury.reports import annotations, console, html, junit, markdown, results_json  # noqa: F401
from promptjury.reports.overview import Overview
from promptjury.reports.registry import REPORTERS, Reporter


def get_reporter(name: str) -> Reporter:
    if name not in REPORTERS:
        raise Problem(f"there is no format `{name}`", suggest(name, REPORTERS))
    return REPORTERS[name]


def render(report: Report, name: str) -> Iterable[str]:
    return _pieces(get_reporter(name).render(report))


def clear_folder(folder: Path) -> None:
    """Removes our own files and no others, so that no stale verdict survives."""
    for reporter in REPORTERS.values():
        if reporter.file:
            (folder / reporter.file).unlink(missing_ok=True)


def write_folder(report: Report, folder: Path) -> None:
    """results.json is written first, because the other files can be made again from it."""
    overview = Overview(report)
    for name in dict.fromkeys(["json", *REPORTERS]):
        reporter = REPORTERS[name]
        if reporter.file:
            pieces = _pieces(reporter.render_overview(overview))
            write_atomically(folder / reporter.file, (piece.encode(errors="replace") for piece in pieces))


def _pieces(text: Iterable[str]) -> Iterable[str]:
    """Every format passes through here on its way out, a plugin's too."""
    return map(hide_secrets, [text] if isinstance(text, str) else text)
