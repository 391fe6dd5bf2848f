"""Answers a question with the passage that fits it best, ranked by BM25."""

import re
import sqlite3
from contextlib import closing

from help_desk.indexing import INDEX

NO_ANSWER = "The handbook does not say."
STOP_WORDS = set("a an and are can do does for how i if in is it my of on the to what when which who you your".split())  # noqa: SIM905


def search(question, limit=3):
    """The page and the text of the best passages."""
    words = [word for word in re.findall(r"\w+", question.lower()) if word not in STOP_WORDS]
    if not words:
        return []
    query = " OR ".join(f'"{word}"' for word in words)
    with closing(sqlite3.connect(INDEX)) as database:
        statement = "SELECT page, text FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?"
        return database.execute(statement, (query, limit)).fetchall()


def answer(request):
    found = search(request["question"])
    pages = [page for page, _ in found]
    passages = [text for _, text in found]
    return {"output": passages[0] if found else NO_ANSWER, "metadata": {"pages": pages, "passages": passages}}
