"""The smallest retrieval application: it finds passages by shared words, and answers with their best sentence."""

import re
from pathlib import Path

PASSAGES = Path(__file__).with_name("handbook.txt").read_text(encoding="utf-8").strip().split("\n\n")


def overlap(question, text):
    question_stems, text_stems = (
        {word[:5] for word in re.findall(r"\w{4,}", each.lower())} for each in (question, text)
    )
    return len(question_stems & text_stems)


def answer(request):
    question = request["question"]
    ranked = sorted(PASSAGES, key=lambda passage: -overlap(question, passage))
    passages = [passage for passage in ranked[:2] if overlap(question, passage)]
    sentences = [sentence for passage in passages for sentence in re.split(r"(?<=\.) ", passage)]
    best = max(sentences, key=lambda sentence: overlap(question, sentence), default="The handbook does not say.")
    return {"output": best, "metadata": {"passages": passages or ["No passage was found."]}}
