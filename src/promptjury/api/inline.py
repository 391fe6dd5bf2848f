"""Using the metrics outside a suite."""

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
    return run_sync(evaluate_async(subject, assertion, root=root))


async def evaluate_async(subject: str | Context, assertion: dict[str, Any], *, root: FilePath = ".") -> AssertionResult:
    load_installed_plugins()
    if not isinstance(subject, str | Context):
        raise Problem(f"a {type(subject).__name__} cannot be graded", "Give the output's text, or a Context.")
    checked = Assertion(assertion)
    context = Context(subject) if isinstance(subject, str) else subject
    if not checked.needs_caller:
        return await checked.evaluate(context)
    project = open_project(root)
    client = ModelClient()
    caller = Caller(client, project, project, CallId("", "", ""), "off", Calls())
    try:
        return await grade_alone(checked, context, caller, project.config.defaults.judge)
    finally:
        await client.aclose()
