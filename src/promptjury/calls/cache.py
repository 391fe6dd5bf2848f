"""Replies by request, in SQLite, which lets processes share them. A broken cache costs calls, but never the run."""

import sqlite3
import time
from pathlib import Path
from typing import Any, Literal

import msgspec

from promptjury.common.disk import make_ignored_folder
from promptjury.common.secrets import hide_secrets_in_bytes
from promptjury.model.messages import Reply

CacheMode = Literal["use", "refresh", "off"]

LIFETIME_SECONDS = 7 * 24 * 3600

_BATCH_SIZE = 64
_BATCH_SECONDS = 0.1
_SETUP_ATTEMPTS = 50
_REPLY = msgspec.json.Decoder(Reply)
_SETUP = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, stored_at REAL NOT NULL, reply BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS replies_by_age ON replies (stored_at);
"""


class Cache:
    def __init__(self, folder: Path) -> None:
        self.notices: list[str] = []
        """Says why, once the cache has failed and is no longer used."""
        self._path = folder / "cache.sqlite"
        self._connection: sqlite3.Connection | None = None
        self._unsaved: dict[str, Reply] = {}
        self._saved_at = 0.0

    def get(self, key: str) -> Reply | None:
        if key in self._unsaved:
            return self._unsaved[key]
        rows = self._execute("SELECT reply FROM replies WHERE key = ? AND stored_at > ?", key, _oldest_kept())
        if not rows:
            return None
        try:
            return _REPLY.decode(rows[0][0])
        except msgspec.MsgspecError:
            return None

    def put(self, key: str, reply: Reply) -> None:
        """Replies that come in a rush share a write. If the process is killed first, the run's journal has them."""
        self._unsaved[key] = reply
        if len(self._unsaved) >= _BATCH_SIZE or time.time() > self._saved_at + _BATCH_SECONDS:
            self._save()

    def close(self) -> None:
        self._save()
        if self._connection:
            self._execute("DELETE FROM replies WHERE stored_at <= ?", _oldest_kept())
            self._execute("PRAGMA incremental_vacuum")
            self._connection.close()
            self._connection = None

    def _save(self) -> None:
        self._saved_at = time.time()
        if not self._unsaved:
            return
        values: list[Any] = []
        for key, reply in self._unsaved.items():
            values += [key, self._saved_at, hide_secrets_in_bytes(msgspec.json.encode(reply))]
        placeholders = ", ".join("(?, ?, ?)" for _ in self._unsaved)
        self._execute(f"INSERT OR REPLACE INTO replies VALUES {placeholders}", *values)
        self._unsaved.clear()

    def _execute(self, statement: str, *values: Any) -> list[Any]:
        if self.notices:
            return []
        try:
            connection = self._connection or self._connect()
            return connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            self.notices.append(f"The reply cache could not be used: {error}.")
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._path.unlink(missing_ok=True)
            return []

    def _connect(self) -> sqlite3.Connection:
        make_ignored_folder(self._path.parent)
        self._connection = sqlite3.connect(self._path, timeout=30, isolation_level=None)
        # Switching to WAL fails at once, with no waiting, while another process holds the file.
        for attempt in range(1, _SETUP_ATTEMPTS + 1):
            try:
                self._connection.executescript(_SETUP)
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or attempt == _SETUP_ATTEMPTS:
                    raise
                time.sleep(0.02)
        return self._connection


def _oldest_kept() -> float:
    return time.time() - LIFETIME_SECONDS
