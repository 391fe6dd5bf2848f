"""The paid replies of a batch that has not finished, so that resuming it repeats no call."""

from pathlib import Path

from promptjury.model.messages import Reply
from promptjury.storage.logs import Log


class Journal:
    def __init__(self, path: Path) -> None:
        self._log = Log(path)
        self._earlier = dict(entry for entry, _ in self._log.read(tuple[str, Reply]))

    def take(self, key: str) -> Reply | None:
        """The reply that an earlier process got for this call."""
        return self._earlier.pop(key, None)

    def add(self, key: str, reply: Reply) -> None:
        self._log.append((key, reply))

    def close(self) -> None:
        self._log.close()
