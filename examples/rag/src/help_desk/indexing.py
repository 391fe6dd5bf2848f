"""Builds the search index from the handbook: `python -m help_desk.indexing`."""

import sqlite3
from contextlib import closing
from pathlib import Path

from help_desk.chunking import passages_of

HANDBOOK = Path("handbook")
INDEX = Path("index.db")


def build_index():
    INDEX.unlink(missing_ok=True)
    with closing(sqlite3.connect(INDEX)) as database, database:
        database.execute("CREATE VIRTUAL TABLE passages USING fts5(page, text, tokenize = 'porter')")
        for page in sorted(HANDBOOK.glob("*.md")):
            for text in passages_of(page.read_text(encoding="utf-8")):
                database.execute("INSERT INTO passages VALUES (?, ?)", (page.stem, text))


if __name__ == "__main__":
    build_index()
