"""Text for `runs` and `show`."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from promptjury.common.values import as_text
from promptjury.model.attempt import Attempt
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.reports import phrases

_LISTED = (
    "id",
    "suite",
    "model",
    "status",
    "reason",
    "prompt_version",
    "commit",
    "started_at",
    "finished_at",
    "summary",
)


def run_listing(run: Run) -> dict[str, Any]:
    return {name: getattr(run, name) for name in _LISTED}


def run_table(runs: Sequence[Run]) -> list[tuple[str, ...]]:
    def row(run: Run) -> tuple[str, ...]:
        summary, status = run.summary, run.status if run.finished_at else "unfinished"
        return (
            run.id,
            phrases.title(run),
            status,
            f"{summary.passed:,}/{summary.total:,}" if run.finished_at else "",
            phrases.money(summary.total_cost_usd),
            (run.commit or "")[:10],
        )

    return [("RUN", "SUITE", "STATUS", "PASSED", "COST", "COMMIT"), *map(row, runs)]


def timing(run: Run) -> str:
    took = (
        f"took {(run.finished_at - run.started_at).total_seconds():,.1f} s" if run.finished_at else "has not finished"
    )
    commit = f" at commit {run.commit[:10]}" if run.commit else ""
    return f"Run {run.id} started {run.started_at:%Y-%m-%d %H:%M:%S} UTC{commit}, and {took}."


def case_in_full(run: Run, result: CaseResult) -> Iterator[str]:
    change = f", {result.change}" if result.change else ""
    retried = f", retry {result.retry_count} at {result.retried_at:%Y-%m-%d %H:%M} UTC" if result.retried_at else ""
    yield f"{result.id} in {phrases.title(run)}: {result.status}{change}{retried}"
    yield f"  {result.source.file}:{result.source.line}"
    yield from _block("variables", result.variables)
    for message in result.messages:
        yield from _block(message.role, message.content)
    yield from _block("documents", ", ".join(document.name for document in result.documents))
    for side, attempts in (
        ("Attempt", result.attempts),
        ("Baseline attempt", result.base.attempts if result.base else []),
    ):
        for number, attempt in enumerate(attempts, start=1):
            yield from _attempt(f"{side} {number}", attempt)


def _attempt(name: str, attempt: Attempt) -> Iterator[str]:
    figures = (
        f" ({attempt.origin}, {attempt.latency_ms:,} ms, cost {phrases.money(attempt.cost_usd)})"
        if attempt.origin
        else ""
    )
    yield f"\n{name}: {attempt.status}{figures}"
    for part in ("error", "thinking", "output", "tool_calls", "metadata", "artifacts"):
        yield from _block(part.replace("_", " "), msgspec.to_builtins(getattr(attempt, part)))
    for assertion in attempt.assertions:
        state = ("passed" if assertion.passed else "failed") if assertion.status == "completed" else assertion.status
        yield f"  {state:<7} {assertion.label}: {assertion.reason}"
        for call in assertion.judges:
            yield from _block(f"judge {call.name} ({call.model})", call.reasoning or call.reply)


def _block(name: str, value: Any) -> Iterator[str]:
    if value:
        yield f"  {name}:\n{textwrap.indent(as_text(value).rstrip(), '    ')}"
