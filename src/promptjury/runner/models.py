"""Which models a batch calls, and whether it can call them."""

from collections.abc import Sequence

from promptjury.common.problems import Diagnostic, Invalid, Problem
from promptjury.comparison.variants import BaseProjects
from promptjury.grading.definitions import models_needed
from promptjury.model.messages import Usage
from promptjury.model.suite import Suite
from promptjury.model.variant import Variant
from promptjury.project.project import Project
from promptjury.runner.options import Options
from promptjury.runner.plan import PlannedRun

_ONLY_THE_BASELINE = " Only the baseline uses it, so `--regression report` can run without it."


def supporting_models(suite: Suite) -> set[str]:
    """Every model that a case may need beside the candidate: judges, embedding models and the simulated user."""
    models = set(models_needed(suite))
    if suite.conversation and suite.conversation.user:
        models.add(suite.conversation.user.model)
    return models


def check_models(project: Project, planned: Sequence[PlannedRun], options: Options) -> None:
    """Every model that a gate depends on must be set up. Under a cost cap, every model must also have a price."""
    if options.replay:
        return
    models = set()
    for _, snapshot in planned:
        suite = snapshot.suite
        models |= supporting_models(suite)
        if not suite.output:
            models.add(snapshot.model)
        prefer = suite.gate.regression_rules.prefer
        if prefer and snapshot.baseline:
            models.add(prefer.provider_id or suite.default_judge or "")
    for model in sorted(models - {""}):
        _check_setup(project, model)
        if options.max_cost is not None:
            _check_price(project, model)

    base_projects = BaseProjects(project)
    for run, snapshot in planned:
        base = snapshot.baseline
        if not isinstance(base, Variant) or snapshot.suite.output:
            continue
        base_project = base_projects.without_code(base)
        # What the base's own code lacks shows only once it is checked out.
        is_checked_out = base.own_code and base_project.provider(base.model).is_application
        if run.comparison and run.comparison.gating and not is_checked_out:
            _check_setup(base_project, base.model, _ONLY_THE_BASELINE)
        if options.max_cost is not None:
            _check_price(base_project, base.model)


def _check_setup(project: Project, model: str, further_hint: str = "") -> None:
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
