"""Running coroutines side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, TypeVar

T = TypeVar("T")

_YIELD_EVERY = 64


async def together(jobs: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """Run the jobs at once. If one raises or is cancelled, the others are cancelled."""
    if len(jobs) == 1:  # which is spared the cost of a task
        return [await jobs[0]]
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


async def for_each(items: Sequence[T], work: Callable[[T], Awaitable[object]], *, at_once: int) -> None:
    """Work through the items in order, with at most `at_once` of them in progress."""
    pending = enumerate(items)

    async def worker() -> None:
        for number, item in pending:
            await work(item)
            if number % _YIELD_EVERY == 0:
                await asyncio.sleep(0)  # cached replies never wait, and an interrupt must get its turn

    await together([worker() for _ in range(min(at_once, len(items)))])
