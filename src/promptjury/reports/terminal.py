"""Text for a terminal or a CI log, where untrusted words must not become commands."""

import re

from promptjury.reports.phrases import printable

_WORKFLOW_COMMAND = re.compile(r"(?m)^[^\S\n]*:(?=:)|##(?=\[)")
_COLOURS = {
    "passed": 32,
    "fixed": 32,
    "failed": 31,
    "regressed": 31,
    "error": 31,
    "ungated": 36,
    "note": 36,
    "dim": 2,
    "bold": 1,
}


def log_safe(text: str) -> str:
    """GitHub obeys `::` at the start of a line, however indented, and `##[` anywhere; a zero-width space stops it."""
    return _WORKFLOW_COMMAND.sub("\\g<0>\u200b", printable(text))


def log_safe_json(text: str) -> str:
    """The same value, spelt without `##[`. No line of JSON starts with `::`."""
    return text.replace("##[", "#\\u0023[")


def log_safe_xml(text: str) -> str:
    """The same document, with a character reference in each would-be command."""
    return _WORKFLOW_COMMAND.sub(lambda match: f"{match[0][:-1]}&#{ord(match[0][-1])};", text)


def paint(text: str, meaning: str, colour: bool) -> str:
    """What is neither good nor bad is yellow."""
    return f"\x1b[{_COLOURS.get(meaning, 33)}m{text}\x1b[0m" if colour else text
