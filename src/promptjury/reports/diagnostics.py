"""Diagnostics as a compiler shows them: the place, the source line and the remedy."""

from collections.abc import Iterable

from promptjury.common.problems import Diagnostic
from promptjury.reports.terminal import log_safe, paint

_WIDTH = 120


def describe(diagnostics: Iterable[Diagnostic], *, colour: bool = False) -> str:
    return "".join(_described(diagnostic, colour) for diagnostic in diagnostics)


def _described(found: Diagnostic, colour: bool) -> str:
    lines = [f": {found.message}"]
    if found.source and found.excerpt.strip():
        start = max(found.source.column - _WIDTH // 2, 0) if found.source.column > _WIDTH - 10 else 0
        excerpt, gutter = found.excerpt.replace("\t", " ")[start : start + _WIDTH], f"  {found.source.line} |"
        lines += [f"{gutter} {excerpt}", f"{'|':>{len(gutter)}} {'^':>{found.source.column - start}}"]
    lines += [f"  help: {found.hint}"] if found.hint else []
    place = log_safe(f"{found.source}: ") if found.source else ""
    return place + paint(found.severity, found.severity, colour) + log_safe("\n".join(lines)) + "\n"
