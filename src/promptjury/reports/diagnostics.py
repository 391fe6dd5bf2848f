"""Diagnostics as a compiler shows them: the place, the source line and the remedy."""

from collections.abc import Iterable
from unicodedata import east_asian_width

from promptjury.common.problems import Diagnostic
from promptjury.reports.terminal import log_safe, paint

_WIDTH = 120


def describe(diagnostics: Iterable[Diagnostic], *, colour: bool = False) -> str:
    return "".join(_described(diagnostic, colour) for diagnostic in diagnostics)


def _described(found: Diagnostic, colour: bool) -> str:
    lines = [f": {found.message}"]
    if found.source and found.excerpt.strip() and (column := found.source.column) <= len(found.excerpt) + 1:
        start = column - _WIDTH // 2 if column > _WIDTH - 10 else 0
        excerpt, gutter = found.excerpt.replace("\t", " ")[start : start + _WIDTH], f"  {found.source.line} |"
        indent = sum(1 + (east_asian_width(each) in "WF") for each in log_safe(excerpt[: column - start - 1]))
        lines += [f"{gutter} {excerpt}", f"{'|':>{len(gutter)}} {' ' * indent}^"]
    lines += [f"  help: {found.hint}"] if found.hint else []
    place = log_safe(f"{found.source}: ") if found.source else ""
    return place + paint(found.severity, found.severity, colour) + log_safe("\n".join(lines)) + "\n"
