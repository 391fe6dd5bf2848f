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
_SECONDS_BETWEEN_REDRAWS = 0.1


class ProgressDisplay:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._stream = sys.stderr
        self._on_terminal = self._stream.isatty()
        self._activity = ""
        self._total = 0
        self._outcomes: Counter[Outcome | None] = Counter()
        self._next_update = 0.0
        self._bar: rich.progress.Progress | None = None

    def expect(self, steps: int, doing: str) -> None:
        self._total += steps
        if doing != self._activity:
            self._activity = doing
            self._show()

    def advance(self, outcome: Outcome | None) -> None:
        self._outcomes[outcome] += 1
        if time.monotonic() >= self._next_update:
            self._show()

    def _show(self) -> None:
        done = self._outcomes.total()
        text = f"{self._activity}: {done:,} of {self._total:,}"
        for outcome in ("failed", "errored"):
            if self._outcomes[outcome]:
                text += f", {self._outcomes[outcome]:,} {outcome}"
        if self._on_terminal:
            self._bar = self._bar or self._start_bar()
            self._bar.update(self._bar.task_ids[0], description=text, completed=done, total=self._total)
            self._next_update = time.monotonic() + _SECONDS_BETWEEN_REDRAWS
        else:
            print(text, file=self._stream, flush=True)
            self._next_update = time.monotonic() + _SECONDS_BETWEEN_LINES

    def _start_bar(self) -> "rich.progress.Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeRemainingColumn

        bar = Progress(
            BarColumn(),
            "{task.description}",
            TimeRemainingColumn(),
            console=Console(file=self._stream),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task("")
        return self._cleanup.enter_context(bar)


@contextmanager
def show_progress() -> Iterator[ProgressDisplay]:
    with ExitStack() as cleanup:
        yield ProgressDisplay(cleanup)
