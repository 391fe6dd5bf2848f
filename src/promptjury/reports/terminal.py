"""Text for a terminal or a CI log, where untrusted words must not become commands."""

import re

from promptjury.common.secrets import hide_secrets

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_WORKFLOW_COMMAND = re.compile(r"(?m)^[^\S\n]*:(?=:)|##(?=\[)")
"""GitHub obeys `::` at the start of a line, however it is indented, and `##[` anywhere."""

_RED = 31
_GREEN = 32
_YELLOW = 33
_CYAN = 36
_STYLES = {
    "passed": _GREEN,
    "added": _GREEN,
    "failed": _RED,
    "regressed": _RED,
    "removed": _RED,
    "error": _RED,
    "ungated": _CYAN,
    "skipped": _CYAN,
    "note": _CYAN,
    "bold": 1,
    "dim": 2,
}


def printable(text: str) -> str:
    """Untrusted text without what a terminal would obey or XML would refuse. Tabs and line feeds stay."""
    text = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub("\ufffd", text)


def log_safe(text: str) -> str:
    """Printable text with no secret, in which a zero-width space breaks up each workflow command."""
    return _WORKFLOW_COMMAND.sub("\\g<0>\u200b", printable(hide_secrets(text)))


def log_safe_json(text: str) -> str:
    """The same JSON value, spelt without `##[`. No line of JSON starts with `::`."""
    return text.replace("##[", "#\\u0023[")


def log_safe_xml(text: str) -> str:
    """The same XML, with a character reference in each workflow command."""

    def with_reference(command: re.Match[str]) -> str:
        text = command[0]
        return f"{text[:-1]}&#{ord(text[-1])};"

    return _WORKFLOW_COMMAND.sub(with_reference, text)


def paint(text: str, style: str, colour: bool) -> str:
    """`style` is a status or another key of `_STYLES`. Anything else is neither good nor bad, and is yellow."""
    if not colour or not style:
        return text
    return f"\x1b[{_STYLES.get(style, _YELLOW)}m{text}\x1b[0m"
