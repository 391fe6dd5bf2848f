"""The report as GitHub-flavoured Markdown: summary.md, the job summary and the pull request's comment."""

import re
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import quote

from promptjury.common.assets import asset
from promptjury.common.limits import MIB
from promptjury.common.problems import Diagnostic
from promptjury.common.values import as_text, clip, count
from promptjury.model.attempt import Attempt
from promptjury.model.run import Report
from promptjury.reports import phrases
from promptjury.reports.registry import reporter
from promptjury.reports.terminal import log_safe
from promptjury.reports.triage import is_regression, worst_cases, worst_runs

if TYPE_CHECKING:
    from jinja2 import Template

SUMMARY_BYTES = MIB
"""GitHub discards a larger job summary whole."""

_ICONS = {"passed": "✅", "failed": "❌", "invalid": "❌", "inconclusive": "⚠️", "ungated": "ℹ️"}
_MOST_CASES = 50
_MOST_ITEMS = 1000

_WORD = re.compile(r"(?:`[^`]*`|\S)+")
_PLAIN_WORD = re.compile(
    r"""(?!.*(?:www\.|gh-\d|:\w+:)(?#links and emoji))
    [("']* (?: `[^`]+` | [-+]?\$?[^\W_]+ (?:[-_.,/'–=:][^\W_]+)* | [^\x00-\x7f]+ ) [%)"'.,;:?…]*
    | [=<>]=?""",
    re.IGNORECASE | re.VERBOSE,
)


@reporter("markdown", file="summary.md")
def render(report: Report) -> str:
    return markdown(report)


def markdown(report: Report, limit: int = SUMMARY_BYTES) -> str:
    """At most `limit` bytes, spent on the worst first."""
    cases = worst_cases(report, _MOST_CASES)[:_MOST_CASES]
    return _fitted("report", limit, report=report, runs=worst_runs(report), worst_cases=cases)


def markdown_diagnostics(status: str, diagnostics: list[Diagnostic], limit: int) -> str:
    """What stands in for the report when nothing ran."""
    return _fitted("not-run", limit, status=status, diagnostics=diagnostics)


def _fitted(name: str, limit: int, **values: object) -> str:
    """A template cuts each of its lists to `room` items, and counts what it leaves out."""
    room = _MOST_ITEMS
    while len((text := _template(name).render(values, room=room)).encode()) > limit and room:
        room = room * 3 // 4
    return text


def code(text: str, length: int = 300) -> str:
    """Untrusted text on one line. Inside code GitHub links nothing, loads nothing and notifies nobody."""
    line = " ".join(_tamed(text, length).split())
    ticks = _fence(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def block(text: str, language: str = "text", length: int = 800) -> str:
    """Untrusted text as a fenced block that it cannot close."""
    body = _tamed(text, length)
    fence = _fence(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def prose(text: str) -> str:
    """A phrase that may quote untrusted text. Any word that Markdown or GitHub could act on becomes code."""
    line = " ".join(_tamed(text, 600).split())
    return _WORD.sub(lambda word: word[0] if _PLAIN_WORD.fullmatch(word[0]) else code(word[0]), line)


def _tamed(text: str, length: int) -> str:
    return log_safe(clip(text, length)).replace("`" * 20, "`" * 20 + "\u200b")  # GitHub ignores a very long delimiter


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def _reply(attempts: list[Attempt], status: str | None) -> str:
    if not attempts:
        return ""
    attempt = phrases.telling_attempt(attempts, status)
    calls = [f"{call.name}({as_text(call.arguments)})" for call in attempt.tool_calls]
    return "\n".join(filter(None, [attempt.output, *calls]))


@cache
def _template(name: str) -> "Template":
    from jinja2 import Environment, StrictUndefined

    jinja = Environment(trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    jinja.filters.update(code=code, block=block, prose=prose, counted=count, as_text=as_text, url_path=quote)
    names = {"phrases": phrases, "is_regression": is_regression, "reply": _reply, "icons": _ICONS}
    return jinja.from_string(asset(f"markdown/{name}.md.jinja"), names)
