"""Rewrites a JavaScript regular expression so that it matches the same text in Python."""

import re

import regex

from promptjury.common.problems import Problem

_TOKEN = re.compile(r"\\k<\w+>|\{,\d*\}|\\.|\[\^?(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_ASCII_ONLY = re.compile(r"(?<!\\)(?:\\\\)*\\[wWdDbB]")
_WIDE_SPACES = r"\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_REPLACEMENTS = {"$": r"\Z", "[^]": r"[\s\S]", "[]": "(?!)"}
_ESCAPES_OF_PYTHON_ALONE = {r"\A", r"\Z", r"\z", r"\p", r"\P", r"\h", r"\R", r"\X", r"\K", r"\G", r"\N"}


def python_pattern(pattern: str) -> str:
    """In JavaScript, `$` does not match before a final line break, and `\\w`, `\\d` and `\\b` know only ASCII."""
    ascii_only = _ASCII_ONLY.search(pattern) is not None
    tokens = []
    for token in _TOKEN.findall(pattern):
        if token in _ESCAPES_OF_PYTHON_ALONE:
            hint = "Decide what it should match, and write that as a `regex` assertion, in Python's syntax."
            raise Problem(f"promptfoo reads `{token}` in this pattern as the letter {token[1]}", hint)
        tokens.append(_rewrite(token, ascii_only))
    rewritten = "".join(tokens)
    if ascii_only:
        rewritten = "(?a)" + rewritten
    try:
        regex.compile(rewritten)
    except regex.error as error:
        raise Problem(f"this pattern is not valid: {error}", "Write it as a `regex` assertion.") from None
    return rewritten


def _rewrite(token: str, ascii_only: bool) -> str:
    if token in _REPLACEMENTS:
        return _REPLACEMENTS[token]
    if token.startswith("{,"):
        return re.escape(token)  # It repeats nothing in JavaScript.
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    # The flag (?a) would also narrow `\s`, which JavaScript does not.
    if ascii_only and token in (r"\s", r"\S"):
        return f"(?u:{token})"
    if ascii_only and token.startswith("[") and r"\S" not in token:
        return token.replace(r"\s", rf"\s{_WIDE_SPACES}")
    return token


def split_values(text: str) -> list[str]:
    """The values of `a, b, "c, d"`, as `contains-any` and `contains-all` read a string."""
    values = []
    for quoted, bare in re.findall(r'\s*"((?:\\.|""|[^"\\])*)"\s*(?:,|$)|([^,]+)', text):
        value = re.sub(r'\\(["\\])|"(")', r"\1\2", quoted) or bare.strip()
        if value:
            values.append(value)
    return values
