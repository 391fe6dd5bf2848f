"""A run's cases as compressed blocks of the page, written in one pass. `scripts/data.js` reads them."""

import zlib
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from msgspec import json, to_builtins

from promptjury.common.limits import MIB
from promptjury.common.secrets import hide_secrets_in_bytes
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.reports.html.shared_text import find_shared_texts
from promptjury.reports.html.views.cases import CaseView, CaseViews
from promptjury.reports.html.views.charts import ChartTally

MOST_CASES = 150_000
"""A browser holds about this many. The page of a larger report keeps only the cases that deserve a look."""

_PAGE_BYTES = 32 * MIB
"""Before compression. Each case gets an equal share."""
_LEAST_BYTES_FOR_AN_ATTEMPT = 2_000
_BLOCK_BYTES = MIB
_SHORTEST_CLIP = 200
_COMPRESSION_LEVEL = 1
"""Higher levels take several times as long, for a page that is little smaller."""

_ENCODER = json.Encoder()


def block(kind: str, content: bytes | bytearray) -> str:
    """An element that the browser does not run. Base64 has no `<`, so no content can end the element."""
    # Secrets are hidden in every format on its way out, but by then they could not be found in compressed text.
    safe = hide_secrets_in_bytes(bytes(content))
    packed = b64encode(zlib.compress(safe, _COMPRESSION_LEVEL)).decode()
    return f'<script type="application/octet-stream" data-block="{kind}">{packed}</script>\n'


class RunPacker:
    """Packs one run, and on the way counts what its charts need."""

    def __init__(self, index: int, run: Run, report_cases: int) -> None:
        self.index = index
        self.run = run
        self.shared_texts = find_shared_texts(run.results)
        self.tally = ChartTally()
        self.packed_cases = 0
        self.clipped_cases = 0
        self.whole_bytes = 0
        """About how large the run's results are with nothing clipped or shared."""
        self._views = CaseViews(run, self.shared_texts)
        self._share = min(_PAGE_BYTES // max(report_cases, 1), MIB)
        self._keeps_passes = report_cases <= MOST_CASES

    def blocks(self, room: int) -> Iterator[str]:
        """At most `room` cases, each as a line of JSON."""
        kind = f"cases-{self.index}"
        shared_length = sum(len(shared.start) + len(shared.end) for shared in self.shared_texts)
        lines = bytearray()
        for result in self.run.results:
            view = self._views.of(result)
            self.tally.add(result, view)
            if self.packed_cases < room and (self._keeps_passes or view.standing != "passed"):
                lines += self._line(result, view)
                lines += b"\n"
                self.packed_cases += 1
                self.whole_bytes += shared_length
            if len(lines) > _BLOCK_BYTES:
                yield block(kind, lines)
                lines.clear()
        if lines:
            yield block(kind, lines)

    def _line(self, result: CaseResult, view: CaseView) -> bytes:
        line = _ENCODER.encode(view)
        self.whole_bytes += len(line)
        if len(line) <= self._share:
            return line
        clipped = _clipped_line(view, self._allowance(result))
        if clipped is None:
            return line
        self.clipped_cases += 1
        return clipped

    def _allowance(self, result: CaseResult) -> int:
        attempts = len(result.attempts) + (1 if result.base else 0)
        steps = max(attempt.steps for attempt in result.attempts) or 1
        allowed = max(self._share, _LEAST_BYTES_FOR_AN_ATTEMPT * attempts * steps)
        # Failures are what people read.
        return allowed if result.status == "passed" else 2 * allowed


def _clipped_line(view: CaseView, allowed: int) -> bytes | None:
    """The case with its longest texts cut until it fits. None if it fits whole, or has no long text."""
    whole = to_builtins(view)
    shorter = whole
    length = allowed
    while len(_ENCODER.encode(shorter)) > allowed and length > _SHORTEST_CLIP:
        length = max(length // 2, _SHORTEST_CLIP)
        shorter = _clip(whole, length)
    if _ENCODER.encode(shorter) == _ENCODER.encode(whole):
        return None
    # Links and filters refer to these, so they stay whole.
    kept = {key: whole[key] for key in ("id", "groups", "expected", "predicted") if key in whole}
    return _ENCODER.encode({**shorter, **kept, "clipped": True})


def _clip(value: Any, length: int) -> Any:
    """The JSON value with no text or list longer than `length`."""
    if isinstance(value, str) and len(value) > length:
        return f"{value[:length]}… [{len(value) - length:,} more characters]"
    if isinstance(value, dict):
        return {key: _clip(item, length) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_clip(item, length) for item in value[:length]]
    return value
