"""Files of JSON lines that grow a line at a time, so that a kill at any moment loses nothing that was finished."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

import msgspec

from promptjury.common.problems import Source
from promptjury.common.secrets import hide_secrets_in_bytes
from promptjury.model.results import CaseResult
from promptjury.storage.formats import DECODING_ERRORS, damaged, decode_result

T = TypeVar("T")


class Span(NamedTuple):
    """Where a line stands in its file, without its newline."""

    offset: int
    length: int


class Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: BinaryIO | None = None
        self._end = 0

    def read(self, record_type: type[T]) -> Iterator[tuple[T, Span]]:
        """Read this before appending. A torn last line is passed over, and the next append cuts it off."""
        if not self.path.exists():
            return
        decoder = msgspec.json.Decoder(record_type)
        with self.path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if not line.endswith(b"\n"):
                    return
                try:
                    record = decoder.decode(line)
                except DECODING_ERRORS as error:
                    raise damaged("file of a stored run", error, Source(str(self.path), number)) from None
                yield record, Span(self._end, len(line) - 1)
                self._end += len(line)

    def append(self, record: Any) -> Span:
        if self._file is None:
            self._file = self.path.open("ab")
            self._file.truncate(self._end)
        line = hide_secrets_in_bytes(msgspec.json.encode(record))
        self._file.write(line + b"\n")
        self._file.flush()
        span = Span(self._end, len(line))
        self._end += len(line) + 1
        return span

    def close(self) -> None:
        file = self._file
        self._file = None
        if file:
            file.close()


class Results(Sequence[CaseResult]):
    """A run's results, read from disk as they are needed. The last line for a position replaces earlier ones."""

    def __init__(self, path: Path) -> None:
        self._log = Log(path)
        self._spans = {result.position: span for result, span in self._log.read(CaseResult)}
        self._sorted_positions: list[int] | None = None

    def put(self, result: CaseResult) -> None:
        self._spans[result.position] = self._log.append(result)
        self._sorted_positions = None

    def close(self) -> None:
        self._log.close()

    def at(self, position: int) -> CaseResult | None:
        if position not in self._spans:
            return None
        return decode_result(next(self._read([position])))

    def encoded(self) -> Iterator[bytes]:
        """Each result as its JSON."""
        return self._read(self._positions())

    def __iter__(self) -> Iterator[CaseResult]:
        return map(decode_result, self.encoded())

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [decode_result(line) for line in self._read(self._positions()[index])]
        return self.at(self._positions()[index])

    def _positions(self) -> list[int]:
        if self._sorted_positions is None:
            self._sorted_positions = sorted(self._spans)
        return self._sorted_positions

    def _read(self, positions: list[int]) -> Iterator[bytes]:
        if not positions:
            return
        with self._log.path.open("rb", buffering=0) as file:
            for position in positions:
                span = self._spans[position]
                yield os.pread(file.fileno(), span.length, span.offset)
