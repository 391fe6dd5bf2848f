"""The text that a prompt gives to every case. The page holds it once, folds it away, and does not search it."""

from collections.abc import Iterable

from msgspec import Struct

from promptjury.common.values import shared_start
from promptjury.model.results import CaseResult

_MARGIN = 100
"""So many characters of a line stay with the case's own words, so that a phrase across the border is found."""


class SharedText(Struct):
    """How the message at one place in the conversation starts and ends, in every case."""

    start: str
    end: str
    is_whole: bool
    """Every case has the very same message, and `start` holds it."""

    def own_part(self, text: str) -> str:
        return text[len(self.start) : len(text) - len(self.end)]


def find_shared_texts(results: Iterable[CaseResult]) -> list[SharedText]:
    """One for each place in the conversation that every case has. A lone case shares nothing."""
    remaining = iter(results)
    first = next(remaining, None)
    if first is None:
        return []
    shared = [SharedText(message.content, "", is_whole=True) for message in first.messages]
    has_others = False
    for result in remaining:
        has_others = True
        del shared[len(result.messages) :]
        for each, message in zip(shared, result.messages, strict=False):
            _narrow(each, message.content)
        if not any(each.start or each.end for each in shared):
            return []
    return shared if has_others else []


def _narrow(shared: SharedText, text: str) -> None:
    """Leaves only what `text` has too."""
    if shared.is_whole:
        if text == shared.start:
            return
        whole = shared.start
        shared.is_whole = False
        shared.start = _common_start(whole, text)
        shared.end = _common_end(whole[len(shared.start) :], text[len(shared.start) :])
        return
    if not text.startswith(shared.start):
        shared.start = _common_start(shared.start, text)
    if not text.endswith(shared.end, len(shared.start)):
        shared.end = _common_end(shared.end, text[len(shared.start) :])


def _common_start(one: str, other: str) -> str:
    """What both texts start with, less the margin of the line in which they part."""
    length = shared_start(one, other)
    line_start = one.rfind("\n", 0, length) + 1
    return one[: max(line_start, length - _MARGIN)]


def _common_end(one: str, other: str) -> str:
    return _common_start(one[::-1], other[::-1])[::-1]
