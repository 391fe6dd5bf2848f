"""Slow grading runs off the event loop, where it would delay model calls and inflate their latency."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# There is only one thread, so that a plugin's metric need not be thread-safe.
_GRADING_THREAD = ThreadPoolExecutor(max_workers=1, thread_name_prefix="grading")


async def run_unblocking(work: Callable[[], T], *, quick: bool) -> T:
    """Quick work runs in place, because handing it to the thread would cost more than the work does."""
    if quick:
        return work()
    return await asyncio.get_running_loop().run_in_executor(_GRADING_THREAD, work)
