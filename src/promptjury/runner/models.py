"""Which models a batch calls, and whether it can."""

from collections.abc import Sequence

from promptjury.common.problems import Diagnostic, Invalid, Problem
from promptjury.model.messages import Usage
from promptjury.model.suite import Suite
from promptjury.model.variant import Variant
from promptjury.project.project import Project
from promptjury.runner.options import Options
from promptjury.runner.plan import PlannedRun


def supporting_models(suite: Suite) -> set[str]:
    """Every model but the candidate: judges, embedding models and the simulated user."""
    models = set(suite.judges_of())
    if suite.conversation and suite.conversation.user:
        models.add(suite.conversation.user.model)
    return models - {""}


def check_models(project: Project, planned: Sequence[PlannedRun], options: Options) -> None:
    """Every model that a gate depends on must be set up, and under a cost cap every model must have a price."""
    if options.replay:
        return
    head_models = set()
    base_models = set()
    gating_base_models = set()
    for run, snapshot in planned:
        head_models |= supporting_models(snapshot.suite)
        if snapshot.suite.output:
            continue
        head_models.add(snapshot.model)
        if isinstance(snapshot.baseline, Variant):
            base_models.add(snapshot.baseline.model)
            if run.comparison and run.comparison.gating:
                gating_base_models.add(snapshot.baseline.model)
    for model in sorted(head_models):
        _check_setup(project, model, "")
    for model in sorted(gating_base_models - head_models):
        _check_setup(project, model, " Only the baseline uses it, so `--regression report` can run without it.")
    if options.max_cost is not None:
        for model in sorted(head_models | base_models):
            _check_price(project, model)


def _check_setup(project: Project, model: str, further_hint: str) -> None:
    provider = project.provider(model)
    problem = provider.missing_setup()
    if problem:
        source = project.node["providers"][provider.name].source
        raise Invalid([Diagnostic("note", problem.message, problem.hint + further_hint, source, code="provider_setup")])


def _check_price(project: Project, model: str) -> None:
    provider = project.provider(model)
    if provider.price(model.partition("/")[2], Usage(1, 1)) is None:
        raise Problem(
            f"the price of `{model}` is unknown, so --max-cost cannot be kept",
            f"Give `{provider.name}` `pricing: {{input: N, output: N}}` in promptjury.yaml, "
            "in US dollars for a million tokens.",
        )
