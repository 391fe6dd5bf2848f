"""Files of JSON lines that grow a line at a time, so that a kill at any moment loses nothing that was finished."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from promptjury.model.results import CaseResult
from promptjury.storage.formats import decode_result


class Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None
        self._end: int | None = None

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Each whole line and its offset. A torn last one is passed over, and cut off by the next append."""
        offset = 0
        if self.path.exists():
            with self.path.open("rb") as file:
                for line in file:
                    if line.endswith(b"\n"):
                        yield offset, line
                        offset += len(line)
        self._end = offset

    def append(self, value: Any) -> tuple[int, int]:
        """Returns the line's offset and length."""
        if self._end is None:
            self._end = sum(len(line) for _, line in self.lines())
        if self._file is None:
            self._file = self.path.open("ab")
            self._file.truncate(self._end)
        line, offset = msgspec.json.encode(value) + b"\n", self._end
        self._file.write(line)
        self._file.flush()
        self._end += len(line)
        return offset, len(line)

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()


class _Placed(msgspec.Struct):
    position: int


class Results(Sequence[CaseResult]):
    """A run's results, read from disk as they are needed. The last line for a position replaces earlier ones."""

    def __init__(self, path: Path) -> None:
        self.log = Log(path)
        lines = self.log.lines()
        self._places = {msgspec.json.decode(line, type=_Placed).position: (offset, len(line)) for offset, line in lines}

    def put(self, result: CaseResult) -> None:
        self._places[result.position] = self.log.append(result)
        self.__dict__.pop("_order", None)

    @cached_property
    def _order(self) -> list[int]:
        return sorted(self._places)

    def at(self, position: int) -> CaseResult | None:
        return decode_result(next(self._read([position]))) if position in self._places else None

    def encoded(self) -> Iterator[bytes]:
        return self._read(self._order)

    def __iter__(self) -> Iterator[CaseResult]:
        return map(decode_result, self.encoded())

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._order[index]
        return list(map(decode_result, self._read(chosen))) if isinstance(chosen, list) else self.at(chosen)

    def _read(self, positions: list[int]) -> Iterator[bytes]:
        if positions:
            with self.log.path.open("rb", buffering=0) as file:
                for position in positions:
                    offset, length = self._places[position]
                    yield os.pread(file.fileno(), length - 1, offset)
