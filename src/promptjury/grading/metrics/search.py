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

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d+)(?:,\d*)?\}|.", re.DOTALL)


def search(pattern: str, text: str, *, ignore_case: bool = False) -> str | None:
    """The first match. Raises ValueError for a wrong pattern, and Problem past a limit."""
    if len(text.encode()) > limits.MIB:
        raise Problem("the text is over 1 MiB, the most that a regex searches")
    try:
        match = compile_pattern(pattern, ignore_case).search(text, timeout=SECONDS)
    except (TimeoutError, MemoryError):
        raise Problem(f"the pattern ran past {SECONDS * 1000:g} ms", "Avoid nested repeats.") from None
    return match[0] if match else None


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, ignore_case: bool) -> "regex.Pattern[str]":
    import regex

    if len(pattern.encode()) > PATTERN_BYTES:
        raise ValueError("the pattern is over 4 KiB. Shorten it, or use `contains_any`.")
    _check_shape(pattern)
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0, cache_pattern=False)
    except Exception as error:  # the module lets several kinds escape on odd patterns
        raise ValueError(f"the pattern is not valid: {error}. Escape special characters with a backslash.") from None


def _check_shape(pattern: str) -> None:
    """Compiling unrolls counted repeats, so nested ones would exhaust memory before any time limit applied."""
    sizes, last = [0], 0
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            sizes.append(0)
        elif token[1]:
            sizes[-1] += last * max(int(token[1]) - 1, 0)
        elif not token[0].isspace():
            last = sizes.pop() if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
        if len(sizes) - 1 > limits.NESTING:
            raise ValueError(f"the pattern nests more than {limits.NESTING} groups. Flatten it.")
        if sizes[-1] > REPEATS:
            raise ValueError(f"the pattern's counted repeats multiply to over {REPEATS:,}. Lower the counts.")
