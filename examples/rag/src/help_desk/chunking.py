"""Cuts a page of the handbook into passages that can each answer a question."""

import re

SENTENCES_PER_PASSAGE = 2


def passages_of(page):
    passages = []
    for paragraph in page.strip().split("\n\n"):
        sentences = re.split(r"(?<=\.)\s+", paragraph)
        for start in range(0, len(sentences), SENTENCES_PER_PASSAGE):
            passages.append(" ".join(sentences[start : start + SENTENCES_PER_PASSAGE]))
    return passages
