"""Text for `runs` and `show`."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from promptjury.common.values import as_text
from promptjury.model.attempt import Attempt
from promptjury.model.grades import AssertionResult, JudgeCall
from promptjury.model.results import CaseResult, assertion_names
from promptjury.model.run import Run
from promptjury.reports import cases, phrases, transcripts

_CALL_LENGTH = 100
"""Of a call in a table. The transcript above the table has each call whole."""
_LISTED_FIELDS = (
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
    return {name: getattr(run, name) for name in _LISTED_FIELDS}


def run_table(runs: Sequence[Run]) -> list[tuple[str, ...]]:
    return [("RUN", "SUITE", "STATUS", "PASSED", "COST", "COMMIT"), *map(_run_row, runs)]


def _run_row(run: Run) -> tuple[str, ...]:
    summary = run.summary
    status = run.status if run.finished_at else "unfinished"
    passed = f"{summary.passed:,}/{summary.total:,}" if run.finished_at else ""
    commit = run.commit[:10] if run.commit else ""
    return run.id, phrases.title(run), status, passed, phrases.money(summary.total_cost_usd), commit


def timing(run: Run) -> str:
    commit = f" at commit {run.commit[:10]}" if run.commit else ""
    started = f"Run {run.id} started {run.started_at:%Y-%m-%d %H:%M:%S} UTC{commit}"
    if not run.finished_at:
        return f"{started}, and has not finished."
    return f"{started}, and took {(run.finished_at - run.started_at).total_seconds():,.1f} s."


def case_in_full(run: Run, result: CaseResult) -> Iterator[str]:
    yield f"{result.id} in {phrases.title(run)}: {', '.join(_states(run, result))}"
    yield f"  {result.source.file}:{result.source.line}"
    yield from _block("variables", result.variables)
    for message in result.messages:
        calls = [f"calls {transcripts.call_text(call)}" for call in message.tool_calls]
        yield from _block(message.role, "\n".join(filter(None, [message.content, *calls])))
    yield from _block("documents", ", ".join(document.name for document in result.documents))
    for number, attempt in enumerate(result.attempts, start=1):
        yield from _attempt(f"Attempt {number}", attempt)
    if result.base:
        for number, attempt in enumerate(result.base.attempts, start=1):
            yield from _attempt(f"Baseline attempt {number}", attempt)
        if result.base.skipped:
            yield f"\nThe baseline was not run: {phrases.sentence(result.base.skipped)}"
        if result.base.confirmation:
            yield f"\nWhen {cases.fresh_samples(result.base.confirmation)}."
    if result.preference:
        yield f"\nJudged against the baseline: {result.preference.outcome}"
        yield from _block("error", result.preference.error)
        yield from _judge_calls(result.preference.judges)
    yield f"\nTo run it again: {cases.rerun_command(run, result.id)}"


def _states(run: Run, result: CaseResult) -> Iterator[str]:
    yield result.status
    if result.change:
        yield result.change
    for known in run.summary.known_failures:
        if known.id == result.id:
            yield f"known failure ({known.state}: {known.reason})"
    if result.retried_at:
        yield f"retry {result.retry_count} at {result.retried_at:%Y-%m-%d %H:%M} UTC"


def _attempt(name: str, attempt: Attempt) -> Iterator[str]:
    figures = ""
    if attempt.origin:
        figures = f" ({', '.join(_attempt_figures(attempt))})"
    yield f"\n{name}: {attempt.status}{figures}"
    yield from _block("error", attempt.error)
    yield from _block("thinking", attempt.thinking)
    if attempt.messages or attempt.tool_calls:
        yield from _block("transcript", "\n".join(transcripts.steps(attempt)))
    yield from _block("output", attempt.output)
    yield from _block("metadata", attempt.metadata)
    yield from _block("artifacts", attempt.artifacts)
    yield from _assertions(attempt.assertions)


def _attempt_figures(attempt: Attempt) -> Iterator[str]:
    yield str(attempt.origin)
    if attempt.steps > 1:
        yield f"{attempt.steps} model calls"
    yield phrases.milliseconds(attempt.latency_ms or 0)
    yield f"cost {phrases.money(attempt.cost_usd)}"
    if attempt.user_cost_usd != 0:
        yield f"cost of the simulated user {phrases.money(attempt.user_cost_usd)}"


def _assertions(assertions: Sequence[AssertionResult]) -> Iterator[str]:
    for name, assertion in zip(assertion_names(assertions), assertions, strict=True):
        state: str = assertion.status
        if assertion.status == "completed":
            state = "passed" if assertion.passed else "failed"
        if assertion.turn:
            name += f", turn {assertion.turn}"
        if assertion.graded and assertion.score is not None:
            name += f" (score {phrases.score(assertion.score)})"
        yield f"  {state:<7} {name}: {assertion.reason}"
        yield from _block("graded text", assertion.transformed)
        if assertion.calls:
            yield from _block("calls", "\n".join(transcripts.lined_up(assertion.calls, _CALL_LENGTH)))
        if assertion.members:  # they hold the judges' calls too
            yield from (textwrap.indent(text, "    ") for text in _assertions(assertion.members))
        else:
            yield from _judge_calls(assertion.judges)


def _judge_calls(calls: Sequence[JudgeCall]) -> Iterator[str]:
    for call in calls:
        yield from _block("rubric", call.rubric)
        yield from _block(f"judge {call.name} ({call.model})", call.reasoning or call.reply)


def _block(name: str, value: Any) -> Iterator[str]:
    if value:
        yield f"  {name}:\n{textwrap.indent(as_text(value).rstrip(), '    ')}"
