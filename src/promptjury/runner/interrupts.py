"""Running a coroutine from plain code, so that SIGINT and SIGTERM leave partial reports."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from promptjury.model.run import Report

T = TypeVar("T")


class Interrupted(KeyboardInterrupt):
    """The run was interrupted. `report` holds what was finished, and its files are written."""

    def __init__(self, signal_number: int, report: Report) -> None:
        super().__init__()
        self.report = report
        self.exit_code = 128 + signal_number


def run_sync(work: Coroutine[Any, Any, T], *, run: Callable[[Coroutine[Any, Any, T]], T] = asyncio.run) -> T:
    """Works inside a running event loop too, as in a notebook."""
    if not _in_event_loop():
        return run(work)
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run, work).result()


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


@contextmanager
def cancel_on_signals(enabled: bool) -> Iterator[list[int]]:
    """Inside, the first SIGINT or SIGTERM cancels the current task. Gives the list of the signals received."""
    received: list[int] = []
    if not enabled or threading.current_thread() is not threading.main_thread():
        yield received
        return
    task = asyncio.current_task()
    loop = asyncio.get_running_loop()

    def handle(number: int, _frame: object) -> None:
        if task and not received:
            loop.call_soon_threadsafe(task.cancel)
        received.append(number)

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
