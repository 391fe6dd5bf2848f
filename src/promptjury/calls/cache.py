"""Replies by request, in SQLite, which lets processes share them. A cache in trouble costs calls, never a run."""

import sqlite3
import time
from pathlib import Path
from typing import Any

import msgspec

from promptjury.common.disk import make_ignored_folder
from promptjury.model.messages import Reply

LIFETIME_SECONDS = 7 * 24 * 3600

_SAVED_TOGETHER = 64
_SAVED_WITHIN_SECONDS = 0.1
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
        self.trouble: str | None = None
        self._path = folder / "cache.sqlite"
        self._connection: sqlite3.Connection | None = None
        self._unsaved: dict[str, Reply] = {}
        self._saved_at = 0.0

    def get(self, key: str) -> Reply | None:
        if key in self._unsaved:
            return self._unsaved[key]
        row = self._execute(
            "SELECT reply FROM replies WHERE key = ? AND stored_at > ?", key, time.time() - LIFETIME_SECONDS
        )
        try:
            return _REPLY.decode(row[0]) if row else None
        except msgspec.MsgspecError:
            return None

    def put(self, key: str, reply: Reply) -> None:
        """Replies that come in a rush share a write. What a kill loses of them, the run's journal still has."""
        self._unsaved[key] = reply
        if len(self._unsaved) >= _SAVED_TOGETHER or time.time() > self._saved_at + _SAVED_WITHIN_SECONDS:
            self._save()

    def forget(self, key: str) -> None:
        self._unsaved.pop(key, None)
        self._execute("DELETE FROM replies WHERE key = ?", key)

    def close(self) -> None:
        self._save()
        if self._connection:
            self._execute("DELETE FROM replies WHERE stored_at <= ?", time.time() - LIFETIME_SECONDS)
            self._execute("PRAGMA incremental_vacuum")
            self._connection.close()
            self._connection = None

    def _save(self) -> None:
        replies, self._unsaved, self._saved_at = self._unsaved, {}, time.time()
        values = [each for key, reply in replies.items() for each in (key, self._saved_at, msgspec.json.encode(reply))]
        if replies:
            self._execute(f"INSERT OR REPLACE INTO replies VALUES {', '.join(['(?, ?, ?)'] * len(replies))}", *values)

    def _execute(self, statement: str, *values: Any) -> Any:
        if self.trouble:
            return None
        try:
            rows = (self._connection or self._connect()).execute(statement, values).fetchall()
        except sqlite3.Error as error:
            self.trouble = f"The reply cache could not be used: {error}."
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._path.unlink(missing_ok=True)
            return None
        return rows[0] if rows else None

    def _connect(self) -> sqlite3.Connection:
        make_ignored_folder(self._path.parent)
        self._connection = connection = sqlite3.connect(self._path, timeout=30, isolation_level=None)
        for last_try in (*[False] * 50, True):
            try:
                connection.executescript(_SETUP)
                break
            except sqlite3.OperationalError as error:  # switching to WAL does not wait for another process
                if last_try or error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                time.sleep(0.02)
        return connection
