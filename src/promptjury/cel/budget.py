"""The time and memory that one evaluation may use. Every loop and every allocation is counted here."""

import gc
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from time import perf_counter, thread_time
from typing import TypeVar

from promptjury.common.limits import MIB, size

SECONDS = 0.25
BYTES = 64 * MIB
ITEM_BYTES = 16
"""The memory counted for one item of a list or map. A character counts as one byte."""

_UNTIMED_SECONDS = 0.001
"""Most evaluations end within this, and never read the CPU clock, which takes a system call."""

T = TypeVar("T")


class OverBudget(Exception):
    """Ends the evaluation: unlike a CEL error, no `||` can absorb it."""


class _Clock:
    """The thread's CPU time without garbage collection, because collecting a large heap can outlast the budget."""

    def __init__(self) -> None:
        self._collecting = 0.0
        self._began = 0.0
        gc.callbacks.append(self._on_collection)

    def _on_collection(self, phase: str, info: dict[str, int]) -> None:
        if info["generation"] == 0:
            return
        if phase == "start":
            self._began = thread_time()
        else:
            self._collecting += thread_time() - self._began

    def now(self) -> float:
        return thread_time() - self._collecting


_CLOCK = _Clock()
_CURRENT: ContextVar["Budget"] = ContextVar("budget")


class Budget:
    """The limits apply to the code inside its `with` block."""

    __slots__ = ("_token", "bytes", "deadline", "next_check")

    def __enter__(self) -> None:
        self.bytes = BYTES
        self.deadline: float | None = None
        self.next_check = perf_counter() + _UNTIMED_SECONDS
        self._token = _CURRENT.set(self)

    def __exit__(self, *_: object) -> None:
        _CURRENT.reset(self._token)


def seconds_left(spent_elsewhere: float = 0.0) -> float:
    budget = _CURRENT.get()
    if budget.deadline is None:
        budget.deadline = _CLOCK.now() + SECONDS - _UNTIMED_SECONDS
    budget.deadline -= spent_elsewhere
    left = budget.deadline - _CLOCK.now()
    if left <= 0:
        raise OverBudget(f"took more than {SECONDS * 1000:g} ms")
    budget.next_check = perf_counter() + left
    return left


def check_time() -> None:
    # CPU time cannot outrun the wall clock, which is much cheaper to read.
    if perf_counter() > _CURRENT.get().next_check:
        seconds_left()


def timed(items: Iterable[T]) -> Iterator[T]:
    """The items, with a check of the time before each."""
    for item in items:
        check_time()
        yield item


def allocate(amount: int) -> None:
    """Call this before building a value."""
    budget = _CURRENT.get()
    budget.bytes -= amount
    if budget.bytes < 0:
        raise OverBudget(f"built more than {size(BYTES)} of values")
