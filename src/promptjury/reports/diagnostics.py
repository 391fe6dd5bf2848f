"""Diagnostics as a compiler shows them: the place, the source line and the remedy."""

from collections.abc import Iterable
from unicodedata import east_asian_width

from promptjury.common.problems import Diagnostic, Source
from promptjury.reports.terminal import log_safe, paint

_WIDTH = 120


def describe(diagnostics: Iterable[Diagnostic], *, colour: bool = False) -> str:
    return "".join(_described(diagnostic, colour) for diagnostic in diagnostics)


def _described(found: Diagnostic, colour: bool) -> str:
    place = f"{found.source}: " if found.source else ""
    lines = [f": {found.message}"]
    if found.source:
        lines += _excerpt(found.excerpt, found.source)
    if found.hint:
        lines.append(f"  help: {found.hint}")
    return log_safe(place) + paint(found.severity, found.severity, colour) + log_safe("\n".join(lines)) + "\n"


def _excerpt(line: str, source: Source) -> list[str]:
    """The source line with a caret under the column. Of a long line, only the part around the column is shown."""
    if not line.strip() or source.column > len(line) + 1:
        return []
    start = source.column - _WIDTH // 2 if source.column > _WIDTH - 10 else 0
    shown = line.replace("\t", " ")[start : start + _WIDTH]
    indent = " " * _display_width(log_safe(shown[: source.column - start - 1]))
    number = f"  {source.line}"
    return [f"{number} | {shown}", f"{' ' * len(number)} | {indent}^"]


def _display_width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
