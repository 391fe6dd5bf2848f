"""Running a coroutine from plain code, so that SIGINT and SIGTERM leave partial reports."""

import asyncio
import signal
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from promptjury.model.run import Report

T = TypeVar("T")


class Interrupted(KeyboardInterrupt):
    """`report` is what was finished; its files are written."""

    def __init__(self, signal_number: int, report: Report) -> None:
        super().__init__()
        self.report, self.exit_code = report, 128 + signal_number


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Works inside a running event loop too, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


@contextmanager
def cancel_on_signals(enabled: bool) -> Iterator[list[int]]:
    """Inside, the first SIGINT or SIGTERM cancels the current task. Gives the list of signals received."""
    received: list[int] = []
    task, loop = asyncio.current_task(), asyncio.get_running_loop()

    def handle(number: int, _: object) -> None:
        if not received and task:
            loop.call_soon_threadsafe(task.cancel)
        received.append(number)

    numbers = (
        (signal.SIGINT, signal.SIGTERM) if enabled and threading.current_thread() is threading.main_thread() else ()
    )
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
