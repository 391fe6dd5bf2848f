"""Using the metrics outside a suite."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from promptjury.api.loading import SuitePath
from promptjury.calls.client import Answer, ModelClient
from promptjury.calls.recording import CallId
from promptjury.common.problems import Problem
from promptjury.grading import registry
from promptjury.grading.assertion import Assertion
from promptjury.grading.context import Context
from promptjury.grading.judges import AttemptPanel, Bench
from promptjury.grading.metric import Metric
from promptjury.model.grades import AssertionResult
from promptjury.model.messages import Request
from promptjury.project.plugins import load_installed_plugins
from promptjury.project.project import Project, find_root
from promptjury.runner.interrupts import run_sync
from promptjury.runner.options import Options
from promptjury.storage.store import FOLDER


def metric_types() -> list[str]:
    """The name of every assertion type."""
    load_installed_plugins()
    return sorted(registry.METRICS)


def get_metric(name: str) -> type[Metric]:
    """The class that implements an assertion type."""
    load_installed_plugins()
    return registry.get_metric(name)


def evaluate(subject: str | Context, assertion: dict[str, Any], *, root: SuitePath = ".") -> AssertionResult:
    """Grade a text, or a Context, by one assertion. A judge uses the providers of the project at `root`."""
    return run_sync(evaluate_async(subject, assertion, root=root))


async def evaluate_async(
    subject: str | Context, assertion: dict[str, Any], *, root: SuitePath = "."
) -> AssertionResult:
    load_installed_plugins()
    if not isinstance(subject, str | Context):
        raise Problem(f"a {type(subject).__name__} cannot be graded", "Give the output's text, or a Context.")
    checked, context = Assertion(assertion), Context(subject) if isinstance(subject, str) else subject
    if checked.type != "rubric_judge" or context.panel:
        return await checked.evaluate(context)
    project = Project(find_root(Path(root)))
    switchboard = ModelClient(project, Options.model_construct(), project.root / FOLDER)

    async def call(model: str, request: Request, role: str) -> Answer:
        return await switchboard.call(project.full_name(model), request, CallId("", "", "", role=role), "off")

    try:
        return await checked.evaluate(
            replace(
                context, panel=AttemptPanel(Bench({}, project.config.defaults.judge), call, switchboard.cache.forget)
            )
        )
    finally:
        await switchboard.aclose()
