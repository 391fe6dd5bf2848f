"""Report to text, one file a format. Importing a format's module registers it."""

from collections.abc import Iterable
from pathlib import Path

from promptjury.common.disk import write_atomically
from promptjury.common.problems import Problem, suggest
from promptjury.model.run import Report
from promptjury.reports import annotations, console, html, junit, markdown, results_json  # noqa: F401
from promptjury.reports.registry import REPORTERS, Reporter


def get_reporter(name: str) -> Reporter:
    if name not in REPORTERS:
        raise Problem(f"there is no format `{name}`", suggest(name, REPORTERS))
    return REPORTERS[name]


def render(report: Report, name: str) -> Iterable[str]:
    text = get_reporter(name).render(report)
    return [text] if isinstance(text, str) else text


def clear_folder(folder: Path) -> None:
    """Remove our own files and no others, so that no stale green survives."""
    for each in REPORTERS.values():
        if each.file:
            (folder / each.file).unlink(missing_ok=True)


def write_folder(report: Report, folder: Path) -> None:
    for name in dict.fromkeys(["json", *REPORTERS]):  # results.json first, as the others can be made again from it
        if file := REPORTERS[name].file:
            write_atomically(folder / file, (piece.encode(errors="replace") for piece in render(report, name)))
