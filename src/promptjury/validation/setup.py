"""Checks that this machine has what a suite will call: each provider's key, and the user's own programs."""

from collections.abc import Iterator

from promptjury.common.problems import Source
from promptjury.grading.definitions import code_in, judges_read, models_in
from promptjury.model.code import UserCode
from promptjury.model.suite import Suite
from promptjury.project.findings import Findings
from promptjury.project.project import Project


def check_setup(project: Project, findings: Findings, suite: Suite) -> None:
    first_named: dict[str, Source | None] = {}
    for model, source in _models_called(suite):
        first_named.setdefault(model.partition("/")[0], source)
    for name, source in first_named.items():
        if problem := project.provider(name).missing_setup():
            findings.add("note", problem, source, code="provider_setup")
    for code, source in _code_run(suite).items():
        from promptjury.providers.applications.code import missing_code  # few suites need what it imports

        if problem := missing_code(code, project.root):
            findings.add("note", problem, source, code="provider_setup")


def _code_run(suite: Suite) -> dict[UserCode, Source]:
    """Each function and command of the suite, with a place that names it."""
    prompt = suite.prompt
    places = {prompt.builder: prompt.source} if prompt.builder else {}
    for name, handler in prompt.handlers.items():
        if handler.code:
            places.setdefault(handler.code, prompt.handler_sources[name])
    for spec in suite.all_assertions():
        for code in code_in(spec.definition):
            places.setdefault(code, spec.source)
    return places


def _models_called(suite: Suite) -> Iterator[tuple[str, Source | None]]:
    """Each model, with a place that names it or needs it."""
    for model in suite.prompt.models:
        yield model, suite.prompt.model_source
    if suite.conversation and suite.conversation.user:
        yield suite.conversation.user.model, suite.conversation.source
    prefer = suite.gate.regression_rules.prefer
    if prefer and (model := prefer.provider_id or suite.default_judge or ""):
        yield model, prefer.source
    for spec in suite.all_assertions():
        for key in models_in(spec.definition):
            if model := key.model or suite.default_judge or "":
                yield model, spec.source
        for alias in sorted(judges_read(spec.definition, suite.judges)) if suite.judges else ():
            judge = suite.judges[alias]
            for model in judge.models:
                yield model, judge.model_source
