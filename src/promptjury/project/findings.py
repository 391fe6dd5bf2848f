"""Collects what is wrong with a project's files, so that users see it all at once."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec.structs import astuple, replace

from promptjury.common import limits
from promptjury.common.mistakes import Mistakes, S, read_settings
from promptjury.common.problems import Diagnostic, Invalid, Problem, Severity, Source
from promptjury.project.files import Files
from promptjury.syntax.nodes import Node

_REPEATS_SHOWN = 5
_LONGEST_EXCERPT = 2000
_LONGEST_GAP = 200
"""The most indentation and escapes that may stand between two characters of a text in its file."""
_SECRET = re.compile(r"""(?i)((?:api[-_]?key(?:_?env)?|authorization|secret|token|password)["']?\s*[:=]\s*)([^,}]+)""")
_NAME_OF_A_SECRET = re.compile(r"""\W*(Bearer )?(\$\{\w+\}|\{\{.*|[A-Z][A-Z0-9_]*)?\W*""")


class Reported(Exception):
    """A step failed, and its error is among the findings already. What depends on that step must be skipped."""


class Findings:
    def __init__(self, files: Files) -> None:
        self.errors = 0
        self.stops = 0
        """How many findings stop a run: the errors, and the notes about what is certain to break."""
        self._files = files
        self._seen: set[Diagnostic] = set()
        self._shown: list[Diagnostic] = []
        self._repeats: Counter[tuple[str, str | None]] = Counter()
        self._texts: dict[str, str] = {}

    def add(
        self,
        severity: Severity,
        problem: Problem,
        source: Source | None = None,
        *,
        stops_run: bool = True,
        code: Literal["provider_setup", "no_gate"] | None = None,
    ) -> None:
        """`source` is for a problem that does not know its own place. A warning never stops a run."""
        stops_run = stops_run and severity != "warning"
        for found in problem.diagnostics:
            self._add(replace(found, severity=severity, source=found.source or source, stops_run=stops_run, code=code))

    def error(self, message: str, hint: str, source: Source | None) -> None:
        self.add("error", Problem(message, hint), source)

    def warning(self, message: str, hint: str, source: Source | None) -> None:
        self.add("warning", Problem(message, hint), source)

    def record(self, problem: Problem, place: Node | Source | None) -> None:
        """Adds a problem as an error. Each of several mistakes is placed at its own key of the node."""
        if not isinstance(place, Node):
            self.add("error", problem, place)
        elif isinstance(problem, Mistakes):
            for mistake in problem.mistakes:
                self.error(mistake.message, mistake.hint, place.at(mistake.path).source)
        else:
            self.add("error", problem, place.source)

    @contextmanager
    def at(self, place: Node | Source | None) -> Iterator[None]:
        """Records a Problem that the block raises as an error at this place, and carries on after the block."""
        try:
            yield
        except Reported:
            pass
        except Problem as problem:
            self.record(problem, place)

    @contextmanager
    def needing(self, place: Node | Source | None) -> Iterator[None]:
        """As `at`, but raises Reported, because the code after the block needs its result."""
        try:
            yield
        except Problem as problem:
            self.record(problem, place)
            raise Reported from None

    def read(self, model: type[S], node: Node) -> S:
        """Validates a node's value. Raises Reported if it has mistakes."""
        with self.needing(node):
            return read_settings(model, node.value, lambda path, _: node.at(path).spelling)

    def within(self, start: Source, text: str, offset: int) -> Source:
        """The place of `text[offset]`, for a text that begins at `start`.

        The file may indent, fold and escape the text, so its visible characters are searched for one after another.
        """
        content = self._text(start.file)
        lines_above = content.split("\n", start.line)[: start.line - 1]
        position = sum(len(line) + 1 for line in lines_above) + start.column - 2  # just before the text
        for character in "".join(text[: offset + 1].split()):
            position = content.find(character, position + 1, position + _LONGEST_GAP)
            if position < 0:
                return start
        if not text[offset : offset + 1].strip():
            position += 1  # the place is a space, or the end of the text
        line = content.count("\n", 0, position) + 1
        column = position - content.rfind("\n", 0, position)
        return Source(start.file, line, column)

    def diagnostics(self) -> list[Diagnostic]:
        """The findings in the order of their places, each with its line of source. Repeats are counted, not listed."""
        lines: dict[str, list[str]] = {}
        listed: Counter[tuple[str, str | None]] = Counter()
        result = []
        for found in sorted(self._shown, key=lambda each: astuple(each.source) if each.source else ()):
            kind = _kind(found)
            listed[kind] += 1
            hidden = self._repeats[kind] - _REPEATS_SHOWN
            if listed[kind] == _REPEATS_SHOWN and hidden > 0:
                found = replace(found, message=f"{found.message} (and in {hidden:,} more places)")
            if source := found.source:
                if source.file not in lines:
                    lines[source.file] = self._text(source.file).split("\n")
                found = replace(found, excerpt=_excerpt(lines[source.file], source.line))
            result.append(found)
        return result

    def raise_if_stopped(self) -> None:
        if self.stops:
            raise Invalid(self.diagnostics())

    def _add(self, diagnostic: Diagnostic) -> None:
        if diagnostic.severity == "error":
            self.errors += 1
        if diagnostic.stops_run:
            self.stops += 1
        if diagnostic in self._seen:
            return
        self._seen.add(diagnostic)
        kind = _kind(diagnostic)
        self._repeats[kind] += 1
        if self._repeats[kind] <= _REPEATS_SHOWN:
            self._shown.append(diagnostic)

    def _text(self, file: str) -> str:
        """A file's text, or nothing if it cannot be shown."""
        if file not in self._texts:
            try:
                is_workbook = file.lower().endswith(".xlsx")
                self._texts[file] = "" if is_workbook else self._files.text(file, limits.DATASET_BYTES)
            except Problem:
                self._texts[file] = ""
        return self._texts[file]


def _kind(diagnostic: Diagnostic) -> tuple[str, str | None]:
    """Findings of one kind say the same about several places in one file."""
    return diagnostic.message, diagnostic.source.file if diagnostic.source else None


def _excerpt(lines: list[str], number: int) -> str:
    """A line of source. A key that was pasted into it by mistake must not travel on into a log."""
    if number > len(lines):
        return ""
    return _SECRET.sub(_masked, lines[number - 1][:_LONGEST_EXCERPT])


def _masked(secret: re.Match[str]) -> str:
    key, value = secret.groups()
    return secret[0] if _NAME_OF_A_SECRET.fullmatch(value) else f"{key}***"
