"""Hints for mistakes that come from pasting, which a parser's own message does not name."""

import re

_PASTED = {
    "^```": "Remove the ``` lines of the Markdown fence.",
    "(^ *|[:,-])\xa0": "Replace the no-break spaces here with plain ones.",
}


def pasting_hint(text: str, line: int) -> str | None:
    """A hint for what pasting has left on this line or the one above it."""
    lines_so_far = text.split("\n", line)[:line]
    nearby = "\n".join(lines_so_far[-2:])
    for pattern, hint in _PASTED.items():
        if re.search(pattern, nearby, re.MULTILINE):
            return hint
    return None
