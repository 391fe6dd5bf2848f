"""Searching untrusted text with a user's regular expression, within limits on size, depth and time."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from promptjury.common import limits
from promptjury.common.problems import Problem

if TYPE_CHECKING:
    import regex

PATTERN_BYTES = 4096
REPEATS = 100_000
SECONDS = 0.25

_TOKEN = re.compile(r"\\[pPxu]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(?P<count>\d+)(?:,\d*)?\}|.", re.DOTALL)
"""An escape, a character class, a counted repeat, or any other character."""


def search(pattern: str, text: str, *, ignore_case: bool = False) -> str | None:
    """The first match. Raises ValueError for a wrong pattern, and Problem past a limit."""
    if len(text.encode()) > limits.MIB:
        raise Problem("the text is over 1 MiB, which is the most that a regex searches")
    try:
        match = compile_pattern(pattern, ignore_case).search(text, timeout=SECONDS)
    except (TimeoutError, MemoryError):
        raise Problem(f"the pattern ran for more than {SECONDS * 1000:g} ms", "Avoid nested repeats.") from None
    return match[0] if match else None


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, ignore_case: bool) -> "regex.Pattern[str]":
    import regex

    if len(pattern.encode()) > PATTERN_BYTES:
        raise ValueError("the pattern is over 4 KiB. Shorten it, or use `contains_any`.")
    _check_unrolled_size(pattern)
    flags = regex.IGNORECASE if ignore_case else 0
    try:
        return regex.compile(pattern, flags, cache_pattern=False)
    except Exception as error:  # the library raises several kinds of exception on odd patterns
        raise ValueError(f"the pattern is not valid: {error}. Escape special characters with a backslash.") from None


def _check_unrolled_size(pattern: str) -> None:
    """Compiling unrolls counted repeats, so nested ones would exhaust memory before any time limit applied."""
    open_groups = [0]  # the size so far of the whole pattern, and of each group that is still open
    last_size = 0  # the size of the item that a repeat would apply to
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            open_groups.append(0)
        elif token["count"]:
            further_copies = max(int(token["count"]) - 1, 0)
            open_groups[-1] += last_size * further_copies
        elif token[0] == ")" and len(open_groups) > 1:
            last_size = open_groups.pop()
            open_groups[-1] += last_size
        elif not token[0].isspace():
            last_size = 1
            open_groups[-1] += 1
        if len(open_groups) - 1 > limits.NESTING:
            raise ValueError(f"the pattern nests more than {limits.NESTING} groups. Flatten it.")
        if open_groups[-1] > REPEATS:
            raise ValueError(f"the pattern's counted repeats multiply to over {REPEATS:,}. Lower the counts.")
