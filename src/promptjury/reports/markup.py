"""Untrusted text in GitHub-flavoured Markdown. Inside code, GitHub links nothing, loads nothing and notifies nobody."""

import re
from collections.abc import Sequence

from promptjury.common.values import clip
from promptjury.reports.terminal import log_safe

_WORD = re.compile(r"(?:`[^`]*`|\S)+")
_HARMLESS_WORD = re.compile(
    r"""
    (?! .* (?i: www\. | gh-\d | :\w+: ) )      # no link, issue number or emoji
    [("']*
    (?: `[^`]+`                                # code
      | [-+]? \$? [^\W_]+ (?: %? [-_.,/'–=:] [^\W_]+ )*    # a word, a number or a path
      | [^\x00-\x7f]+                          # Markdown's syntax is all ASCII
    )
    [%)"'.,;:?…]*
    | [=<>]=?
    """,
    re.VERBOSE,
)
_LONGEST_BACKTICK_RUN = "`" * 20
"""GitHub ignores a very long delimiter, so longer runs of backticks are broken up."""


def code(text: str, length: int = 300) -> str:
    """The text as a code span on one line."""
    line = " ".join(_tamed(text, length).split())
    if line and "`" not in line:
        return f"`{line}`"
    ticks = _delimiter(line, shortest=1)
    return f"{ticks} {line} {ticks}"


def block(text: str, language: str = "text", length: int = 800) -> str:
    """The text as a fenced block that it cannot close."""
    body = _tamed(text, length)
    fence = _delimiter(body, shortest=3)
    return f"{fence}{language}\n{body}\n{fence}"


def prose(text: str) -> str:
    """A phrase that may quote untrusted text. Each word that Markdown or GitHub could act on becomes code."""

    def harmless(word: re.Match[str]) -> str:
        return word[0] if _HARMLESS_WORD.fullmatch(word[0]) else code(word[0])

    line = " ".join(_tamed(text, 600).split())
    return _WORD.sub(harmless, line)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The cells are Markdown already. A column with nothing under its header is left out."""
    used = [index for index in range(len(header)) if any(row[index] for row in rows)]
    lines = []
    for row in (header, ["---"] * len(header), *rows):
        cells = [row[index].replace("|", "\\|") for index in used]  # a bar ends the cell even inside code
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def folded(summary: str, blocks: Sequence[str], *, is_open: bool = False) -> str:
    """`summary` must be our own words, because Markdown's code spans do not work there."""
    tag = "<details open>" if is_open else "<details>"
    return "\n\n".join([f"{tag}<summary>{summary}</summary>", *blocks, "</details>"])


def bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _tamed(text: str, length: int) -> str:
    return log_safe(clip(text, length)).replace(_LONGEST_BACKTICK_RUN, f"{_LONGEST_BACKTICK_RUN}\u200b")


def _delimiter(text: str, shortest: int) -> str:
    longest_inside = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(shortest, longest_inside + 1)
