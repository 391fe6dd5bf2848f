"""Slow grading runs off the event loop, where it would delay model calls and inflate their latency."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_THREAD_NAME = "promptjury-grading"
# There is only one thread, so that a plugin's metric need not be thread-safe.
_GRADING_THREAD = ThreadPoolExecutor(max_workers=1, thread_name_prefix=_THREAD_NAME)


async def run_unblocking(work: Callable[[], T], *, quick: bool) -> T:
    """Quick work runs in place, because handing it to the thread would cost more than the work does."""
    # A plugin's metric may itself call `evaluate`, and the thread would then wait for itself.
    is_in_grading_thread = threading.current_thread().name.startswith(_THREAD_NAME)
    if quick or is_in_grading_thread:
        return work()
    return await asyncio.get_running_loop().run_in_executor(_GRADING_THREAD, work)
