"""Assertions for test suites. Each raises AssertionError with a short account of what failed."""

from collections.abc import Iterator, Mapping
from typing import Any, Unpack

from promptjury import api
from promptjury.api.loading import SuitePath
from promptjury.common.problems import Problem
from promptjury.common.values import clip, quote
from promptjury.reports import cases, overview, phrases
from promptjury.reports.terminal import printable

_CASES_NAMED = 5


def assert_output(output: str | api.Context, *assertions: Mapping[str, Any]) -> list[api.AssertionResult]:
    """The output meets every assertion. One that errors, or is unavailable, is not met."""
    __tracebackhide__ = True
    if not assertions:
        raise Problem("`assert_output` was given no assertion, so it could never fail", "Pass at least one.")
    results = [api.evaluate(output, dict(assertion)) for assertion in assertions]
    unmet = [result for result in results if not result.passed]
    if unmet:
        text = output if isinstance(output, str) else output.output
        lines = [f"{len(unmet)} of {len(results)} assertions not met by {quote(text)}"]
        for result in unmet:
            name = result.label if result.status == "completed" else f"{result.label} ({result.status})"
            lines.append(f"  {name}: {result.reason}")
        raise AssertionError("\n".join(lines))
    return results


def assert_run(run: api.Report | SuitePath = "latest", *, root: SuitePath = ".") -> api.Report:
    """A report, or a stored run, passed its gate. Where a suite has no gate, every case must have passed."""
    __tracebackhide__ = True
    report = run if isinstance(run, api.Report) else api.load_report(run, root=root)
    lines = [line for each in report.runs if not _is_acceptable(each) for line in _account_of(each)]
    if lines:
        raise AssertionError(printable("\n".join(lines)))
    return report


def assert_suite(*targets: SuitePath, **options: Unpack[api.RunOptions]) -> api.Report:
    """Run and store suites, with the options of `promptjury.run`, and hold the result to `assert_run`."""
    __tracebackhide__ = True
    return assert_run(api.run(*targets, **options))


def _is_acceptable(run: api.Run) -> bool:
    if run.status == "ungated":
        return run.summary.passed == run.summary.total
    return run.status == "passed"


def _account_of(run: api.Run) -> Iterator[str]:
    verdict = "did not pass" if run.status == "ungated" else run.status
    yield f"{phrases.title(run)} {verdict}: {run.reason}"
    found = overview.find_cases(run)
    for _, result, state in found.worst[:_CASES_NAMED]:
        reason = clip(cases.reasons(result, state)[0], 200)
        yield f"  {result.name} ({result.source.file}:{result.source.line}): {reason}"
    unnamed = found.counts.total() - _CASES_NAMED
    if unnamed > 0:
        yield f"  and {unnamed:,} more; see `promptjury show {run.id}`"
