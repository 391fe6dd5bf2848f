"""A run's cases as compressed blocks of the page, made in one pass. `scripts/data.js` reads them."""

import zlib
from base64 import b64encode
from bisect import bisect, insort
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import json, to_builtins
from msgspec.structs import replace

from promptjury.common.limits import MIB
from promptjury.model.messages import Message
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.reports import phrases

MOST_CASES = 150_000
"""A browser holds about this many. A larger report's page keeps only cases that did not pass."""

_PAGE_BYTES = 32 * MIB  # before compression; shared out among the cases
_ATTEMPT_BYTES = 2_000  # the least share, for each attempt
_BLOCK_BYTES = MIB
_SHORT_TEXT = 200  # never clipped, and not worth cutting a stencil from
_STENCIL_CHARACTERS = 200_000
_WORST = 8

_encode = json.Encoder().encode


class Finding(NamedTuple):
    """A case that did not pass, in the words that every format uses."""

    severity: tuple[int, float, int]
    id: str
    standing: str
    reasons: list[str]


def block(kind: str, content: bytes | bytearray) -> str:
    """An inert element. Base64 has no `<`, so no content can end it."""
    packed = b64encode(zlib.compress(content)).decode()
    return f'<script type="application/octet-stream" data-block="{kind}">{packed}</script>\n'


class Stencil:
    """Spares each case the start and end that its messages share with the first case's: the prompt's fixed text."""

    def __init__(self) -> None:
        self.texts: dict[int, str] = {}
        self._ends: dict[int, tuple[str, str]] = {}

    def cut(self, turn: int, message: Message) -> tuple[Message, int, int]:
        """The message's middle, and how many characters of `texts[turn]` go before and after it."""
        text = message.content
        if len(text) < _SHORT_TEXT:
            return message, 0, 0
        if turn not in self.texts:
            self.texts[turn] = text[:_STENCIL_CHARACTERS]
        head, tail = self._ends.get(turn) or (self.texts[turn], self.texts[turn])
        if not (text.startswith(head) and text.endswith(tail)):
            head, tail = self._ends[turn] = _common_start(head, text), _common_start(tail[::-1], text[::-1])[::-1]
        after = min(len(tail), len(text) - len(head))
        return replace(message, content=text[len(head) : len(text) - after]), len(head), after

    def reset(self) -> None:
        """The shared ends only shrink, so start again now and then, lest one odd case spoil the rest."""
        self._ends.clear()


class Packer:
    """Packs one run, and notes on the way what the summary needs."""

    def __init__(self, index: int, run: Run, report_cases: int) -> None:
        self.index, self.run = index, run
        self.worst: list[Finding] = []
        self.stencil = Stencil()
        self.cases = self.clipped = self.whole_bytes = 0
        self._share = min(_PAGE_BYTES // max(report_cases, 1), MIB)
        self._keeps_passes = report_cases <= MOST_CASES

    @property
    def unlisted(self) -> int:
        """The cases that did not pass and are not among the worst."""
        return self.run.summary.failed + self.run.summary.errored - len(self.worst)

    def blocks(self, room: int) -> Iterator[str]:
        """At most `room` cases, each a line of JSON: the result, its cut messages, its finding, whether clipped."""
        lines = bytearray()
        for result in self.run.results:
            finding = None if result.status == "passed" else self._note(result)
            if self.cases < room and (finding or self._keeps_passes):
                lines += self._line(result, finding)
                lines += b"\n"
                self.cases += 1
            if len(lines) > _BLOCK_BYTES:
                yield self._flush(lines)
        if lines:
            yield self._flush(lines)

    def _flush(self, lines: bytearray) -> str:
        packed = block(f"cases-{self.index}", lines)
        lines.clear()
        self.stencil.reset()
        return packed

    def _note(self, result: CaseResult) -> Finding:
        finding = Finding(phrases.severity(result), result.id, phrases.standing(result), phrases.reasons(result))
        if len(self.worst) < _WORST or finding < self.worst[-1]:
            insort(self.worst, finding)
            del self.worst[_WORST:]
        return finding

    def _line(self, result: CaseResult, finding: Finding | None) -> bytes:
        messages = [self.stencil.cut(turn, message) for turn, message in enumerate(result.messages)]
        parts = replace(result, messages=(), digest="", grading=""), messages, finding
        line = _encode(parts)
        self.whole_bytes += len(line) + sum(before + after for _, before, after in messages)
        attempts = len(result.attempts) + (len(result.base.attempts) if result.base else 0)
        allowed = max(self._share, _ATTEMPT_BYTES * attempts) * (2 if finding else 1)  # failures are what people read
        if len(line) <= allowed:
            return line
        whole, length = to_builtins(parts), allowed
        while True:
            length = max(length // 2, _SHORT_TEXT)
            shorter = _clip(whole, length)
            shorter[0]["id"] = result.id
            if len(short := _encode(shorter)) <= allowed or length == _SHORT_TEXT:
                break
        if short == line:
            return line
        self.clipped += 1
        return _encode([*shorter, True])


def _common_start(one: str, other: str) -> str:
    return one[: bisect(range(len(one)), False, key=lambda last: not other.startswith(one[: last + 1]))]


def _clip(value: Any, length: int) -> Any:
    """The JSON value with no text or list longer than `length`."""
    if isinstance(value, str):
        return value if len(value) <= length else f"{value[:length]}… [{len(value) - length:,} more characters]"
    if isinstance(value, dict):
        return {key: _clip(item, length) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_clip(item, length) for item in value[:length]]
    return value
