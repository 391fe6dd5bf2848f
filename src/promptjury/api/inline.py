"""Using the metrics outside a suite."""

import asyncio
from collections.abc import Coroutine
from contextlib import closing
from typing import Any

from promptjury.api.loading import open_project
from promptjury.calls.call_id import CallId
from promptjury.calls.caller import Caller
from promptjury.calls.client import ModelClient
from promptjury.common.problems import Problem
from promptjury.grading import registry
from promptjury.grading.assertion import Assertion
from promptjury.grading.context import Context
from promptjury.grading.grader import grade_alone
from promptjury.grading.metric import Metric
from promptjury.model.grades import AssertionResult
from promptjury.model.run import Calls
from promptjury.project.plugins import load_installed_plugins
from promptjury.runner.interrupts import run_sync
from promptjury.runner.options import FilePath


def metric_types() -> list[str]:
    """The name of every assertion type."""
    load_installed_plugins()
    return sorted(registry.METRICS)


def get_metric(name: str) -> type[Metric]:
    """The class that implements an assertion type."""
    load_installed_plugins()
    return registry.get_metric(name)


def evaluate(subject: str | Context, assertion: dict[str, Any], *, root: FilePath = ".") -> AssertionResult:
    """Grade a text, or a Context, by one assertion. A judge uses the providers of the project at `root`."""
    checked, context = _read(subject, assertion)
    if checked.needs_caller:
        return run_sync(_grade_with_calls(checked, context, root))
    return run_sync(checked.evaluate(context), run=_run_on_bare_loop)


async def evaluate_async(subject: str | Context, assertion: dict[str, Any], *, root: FilePath = ".") -> AssertionResult:
    checked, context = _read(subject, assertion)
    if checked.needs_caller:
        return await _grade_with_calls(checked, context, root)
    return await checked.evaluate(context)


def _read(subject: str | Context, assertion: dict[str, Any]) -> tuple[Assertion, Context]:
    load_installed_plugins()
    if not isinstance(subject, str | Context):
        raise Problem(f"a {type(subject).__name__} cannot be graded", "Give the output's text, or a Context.")
    context = Context(subject) if isinstance(subject, str) else subject
    return Assertion(assertion), context


def _run_on_bare_loop(grading: Coroutine[Any, Any, AssertionResult]) -> AssertionResult:
    """A check that makes no call leaves nothing to clean up, and `asyncio.run`'s cleanup takes longer than it does."""
    with closing(asyncio.new_event_loop()) as loop:
        return loop.run_until_complete(grading)


async def _grade_with_calls(checked: Assertion, context: Context, root: FilePath) -> AssertionResult:
    project = open_project(root)
    client = ModelClient()
    caller = Caller(client, project, project, CallId("", "", ""), "off", Calls())
    try:
        return await grade_alone(checked, context, caller, project.config.defaults.judge)
    finally:
        await client.aclose()
