"""The words that a change removed and added, read from a comparison's unified diff."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from promptjury.common.values import clip

_HUNK_HEADER = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_UNSPACED = "\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
"""Thai, Japanese and Chinese put no space between words, so each of their characters counts as one."""
_WORD = rf"(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)\s*"
"""It is slow to compile, so `re` does that when a run first needs it."""
_CONTEXT_WORDS = 6
_CHANCE_MATCH_LENGTH = 3
"""A word such as "the" between two changes is shown as changed too, so that they read as one."""
_PIECE_LENGTH = 300
_PIECE_LINES = 6


class Piece(NamedTuple):
    kind: Literal["kept", "removed", "added"]
    text: str
    """It keeps the original's line breaks, and ends with a space or a line break where the original does."""


class Passage(NamedTuple):
    """Changed words, with a few of the words around them."""

    file: str | None
    """None for the prompt itself."""
    pieces: list[Piece]


def changed_passages(diff: str) -> list[Passage]:
    passages = []
    for file, old, new in _replacements(diff):
        pieces = word_changes(old, new)
        passages += [Passage(file, part) for part in _around_changes(pieces)]
    return passages


def word_changes(old: str, new: str) -> list[Piece]:
    """Both texts in full, word by word. A change of spacing alone is not marked."""
    old_words = re.findall(_WORD, f"{old} ")
    new_words = re.findall(_WORD, f"{new} ")
    matcher = SequenceMatcher(None, [word.rstrip() for word in old_words], [word.rstrip() for word in new_words])
    pieces = []
    old_start = 0
    new_start = 0
    for match in matcher.get_matching_blocks():  # the last one is empty, and marks the end
        kept = "".join(new_words[match.b : match.b + match.size])
        is_between_changes = (match.a or match.b) and match.a + match.size < len(old_words)
        if kept and is_between_changes and len(kept.strip()) <= _CHANCE_MATCH_LENGTH:
            continue
        pieces.append(Piece("removed", "".join(old_words[old_start : match.a])))
        pieces.append(Piece("added", "".join(new_words[new_start : match.b])))
        pieces.append(Piece("kept", kept))
        old_start = match.a + match.size
        new_start = match.b + match.size
    return [piece for piece in pieces if piece.text]


def _replacements(diff: str) -> Iterator[tuple[str | None, str, str]]:
    """For each stretch of changed lines: the file, the old text and the new text."""
    for file, hunk in _hunks(diff):
        for is_changed, group in groupby(hunk, key=lambda line: line.startswith(("-", "+"))):
            if is_changed:
                lines = list(group)
                old = "\n".join(line[1:] for line in lines if line.startswith("-"))
                new = "\n".join(line[1:] for line in lines if line.startswith("+"))
                yield file, old, new


def _hunks(diff: str) -> Iterator[tuple[str | None, list[str]]]:
    """A hunk is read by the counts in its header, because a changed line can look like a file's header."""
    lines = (line for line in diff.split("\n") if not line.startswith("\\"))  # git's "\ No newline at end of file"
    file = None
    for line in lines:
        if line.startswith("+++ "):
            file = line.removeprefix("+++ b/") if line.startswith("+++ b/") else None
        elif header := _HUNK_HEADER.match(line):
            remaining = int(header[1] or 1) + int(header[2] or 1)
            hunk = []
            for body in lines:
                hunk.append(body)
                remaining -= 1 if body.startswith(("-", "+")) else 2  # a kept line counts on both sides
                if remaining <= 0:
                    break
            yield file, hunk


def _around_changes(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Cuts long unchanged stretches out, and starts a new passage after each."""
    passage: list[Piece] = []
    for index, piece in enumerate(pieces):
        words = re.findall(_WORD, piece.text)
        is_first = index == 0
        is_last = index == len(pieces) - 1
        room = _CONTEXT_WORDS if is_first or is_last else 2 * _CONTEXT_WORDS
        if piece.kind != "kept" or len(words) <= room:
            passage.append(_piece(piece.kind, words))
            continue
        if not is_first:
            yield [*passage, _piece("kept", [*words[:_CONTEXT_WORDS], "…"])]
        passage = [_piece("kept", ["… ", *words[-_CONTEXT_WORDS:]])]
    if any(piece.kind != "kept" for piece in passage):
        yield passage


def _piece(kind: Literal["kept", "removed", "added"], words: list[str]) -> Piece:
    """Blank lines and indents are dropped, and a long piece is cut."""
    text = re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", "".join(words))
    lines = text.rstrip().split("\n")
    if len(lines) > _PIECE_LINES:
        text = "\n".join(lines[:_PIECE_LINES]) + " … "
    return Piece(kind, text if len(text) <= _PIECE_LENGTH else clip(text, _PIECE_LENGTH) + " ")
