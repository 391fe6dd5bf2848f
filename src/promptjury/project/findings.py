"""Collects what validation finds, so that users see everything at once."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import astuple, replace

from promptjury.common import limits
from promptjury.common.mistakes import Mistakes, S, read_settings
from promptjury.common.problems import Diagnostic, Invalid, Problem, Severity, Source
from promptjury.project.files import Files
from promptjury.syntax.nodes import Node

_REPEATS_SHOWN = 5
_LONGEST_GAP = 200
_SECRET = re.compile(r"""(?i)((?:api[-_]?key(?:_?env)?|authorization|secret|token|password)["']?\s*[:=]\s*)([^,}]+)""")
_HARMLESS = re.compile(r"""\W*(Bearer )?(\$\{\w+\}|\{\{.*|[A-Z][A-Z0-9_]*)?\W*""")


class Reported(Exception):
    """The trouble is among the findings already, and what depends on it cannot be checked."""


class Findings:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._found: dict[Diagnostic, bool] = {}  # each, and whether it is shown
        self._repeats: Counter[tuple[str, str | None]] = Counter()
        self._texts: dict[str, str] = {}
        self.errors = self.stops = 0

    def add(self, severity: Severity, problem: Problem, source: Source | None = None, **details: Any) -> None:
        details.setdefault("stops_run", severity != "warning")
        for found in problem.diagnostics:
            diagnostic = replace(found, severity=severity, source=found.source or source, **details)
            self.errors += severity == "error"
            self.stops += diagnostic.stops_run
            if diagnostic not in self._found:
                self._repeats[kind := _kind(diagnostic)] += 1
                self._found[diagnostic] = self._repeats[kind] <= _REPEATS_SHOWN

    def error(self, message: str, hint: str, source: Source | None) -> None:
        self.add("error", Problem(message, hint), source)

    @contextmanager
    def at(self, place: Node | Source | None) -> Iterator[None]:
        """Record a Problem raised inside as an error at this place, and carry on after the block."""
        try:
            yield
        except Reported:
            pass
        except Problem as problem:
            self.record(problem, place)

    @contextmanager
    def needing(self, place: Node | Source | None) -> Iterator[None]:
        """As `at`, for a step that what follows depends on."""
        try:
            yield
        except Problem as problem:
            self.record(problem, place)
            raise Reported from None

    def read(self, model: type[S], node: Node) -> S:
        with self.needing(node):
            return read_settings(model, node.value, lambda path, _: node.at(path).spelling)

    def within(self, start: Source, text: str, offset: int) -> Source:
        """The place of a character of a text that starts at `start`, through its file's indents, folds and escapes."""
        content = self._text(start.file)
        position = sum(len(line) + 1 for line in content.split("\n", start.line)[: start.line - 1]) + start.column - 2
        for character in "".join(text[: offset + 1].split()):
            if (position := content.find(character, position + 1, position + _LONGEST_GAP)) < 0:
                return start
        position += not text[offset : offset + 1].strip()
        return Source(start.file, content.count("\n", 0, position) + 1, position - content.rfind("\n", 0, position))

    def record(self, problem: Problem, place: Node | Source | None) -> None:
        if isinstance(problem, Mistakes) and isinstance(place, Node):
            for mistake in problem.mistakes:
                self.error(mistake.message, mistake.hint, place.at(mistake.path).source)
        else:
            self.add("error", problem, place.source if isinstance(place, Node) else place)

    def diagnostics(self) -> list[Diagnostic]:
        """In order of place, each with its source line. A mistake that repeats row after row is counted."""
        lines: dict[str, list[str]] = {}
        seen: Counter[tuple[str, str | None]] = Counter()
        result = []
        shown = [found for found, is_shown in self._found.items() if is_shown]
        for found in sorted(shown, key=lambda each: astuple(each.source) if each.source else ()):
            seen[kind := _kind(found)] += 1
            if seen[kind] == _REPEATS_SHOWN < self._repeats[kind]:
                found = replace(
                    found, message=f"{found.message} (and in {self._repeats[kind] - _REPEATS_SHOWN:,} more places)"
                )
            if source := found.source:
                if source.file not in lines:
                    lines[source.file] = self._text(source.file).split("\n")
                found = replace(
                    found, excerpt=_masked("".join(lines[source.file][source.line - 1 : source.line])[:2000])
                )
            result.append(found)
        return result

    def raise_if_stopped(self) -> None:
        if self.stops:
            raise Invalid(self.diagnostics())

    def _text(self, file: str) -> str:
        if file not in self._texts and not file.lower().endswith(".xlsx"):
            with suppress(Problem):
                self._texts[file] = self._files.text(file, limits.DATASET_BYTES)
        return self._texts.get(file, "")


def _kind(diagnostic: Diagnostic) -> tuple[str, str | None]:
    return diagnostic.message, diagnostic.source.file if diagnostic.source else None


def _masked(line: str) -> str:
    """A key pasted into a file by mistake must not travel on into a log."""
    return _SECRET.sub(lambda match: match[0] if _HARMLESS.fullmatch(match[2]) else f"{match[1]}***", line)
