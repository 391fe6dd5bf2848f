"""Results that are worked out as they are read, so that a large run is never in memory twice."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from promptjury.model.results import CaseResult

T = TypeVar("T")


class Mapped(Sequence[CaseResult]):
    def __init__(self, function: Callable[[T], CaseResult], items: Sequence[T]) -> None:
        self._function: Callable[[Any], CaseResult] = function
        self._items: Sequence[Any] = items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[CaseResult]:
        return map(self._function, self._items)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._items[index]
        return list(map(self._function, chosen)) if isinstance(index, slice) else self._function(chosen)
