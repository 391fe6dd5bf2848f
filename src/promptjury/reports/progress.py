"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from promptjury.model.attempt import Outcome

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_DRAWS = 0.1


class Meter:
    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._stream = stack, sys.stderr
        self._total = self._done = 0
        self._outcomes: Counter[str | None] = Counter()
        self._doing = ""
        self._pause = _SECONDS_BETWEEN_DRAWS if self._stream.isatty() else _SECONDS_BETWEEN_LINES
        self._shown_at = time.monotonic()
        self._bar: rich.progress.Progress | None = None

    def expect(self, steps: int, doing: str) -> None:
        self._total += steps
        self._doing = doing
        self._show()

    def advance(self, outcome: Outcome | None) -> None:
        self._done += 1
        self._outcomes[outcome] += 1
        if time.monotonic() - self._shown_at >= self._pause:
            self._show()

    def _show(self) -> None:
        self._shown_at = time.monotonic()
        counts = "".join(
            f", {self._outcomes[outcome]:,} {outcome}" for outcome in ("failed", "errored") if self._outcomes[outcome]
        )
        text = f"{self._doing}: {self._done:,} of {self._total:,}{counts}"
        if self._pause == _SECONDS_BETWEEN_LINES:
            print(text, file=self._stream, flush=True)
            return
        self._bar = bar = self._bar or self._start_bar()
        bar.update(bar.task_ids[0], description=text, completed=self._done, total=self._total)

    def _start_bar(self) -> "rich.progress.Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeRemainingColumn

        columns = BarColumn(), "{task.description}", TimeRemainingColumn()
        bar = Progress(
            *columns, console=Console(file=self._stream), transient=True, redirect_stdout=False, redirect_stderr=False
        )
        bar.add_task("")
        return self._stack.enter_context(bar)


@contextmanager
def show_progress() -> Iterator[Meter]:
    with ExitStack() as stack:
        yield Meter(stack)
