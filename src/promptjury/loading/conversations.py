"""Reads a suite's `conversation`."""

from promptjury.common.problems import Problem
from promptjury.loading.expressions import read_expression
from promptjury.loading.manifest.conversation import ConversationSpec
from promptjury.model.suite import Conversation, SimulatedUser
from promptjury.project.findings import Findings
from promptjury.project.project import CONFIG, Project
from promptjury.syntax.nodes import Node
from promptjury.templating import compile_template


def read_conversation(project: Project, findings: Findings, spec: ConversationSpec, node: Node) -> Conversation:
    """Raises Reported."""
    if spec.user is None:
        return Conversation(turns=read_expression(findings, node["turns"]), source=node.source)
    with findings.needing(node["user"]["goal"]):
        compile_template(spec.user.goal)  # raises if it is not valid
    with findings.needing(node["user"]["model"]):
        model = _model_of_the_user(project, spec.user.model)
    user = SimulatedUser(spec.user.goal, model, spec.user.max_turns, spec.user.parameters)
    return Conversation(user=user, source=node["user"].source)


def _model_of_the_user(project: Project, named: str | None) -> str:
    model = named or project.config.defaults.judge
    if model is None:
        hint = f"Add `model: PROVIDER/MODEL`, or `defaults.judge` in {CONFIG}."
        raise Problem("no model is named to play the user", hint)
    if project.provider(model).is_application:
        raise Problem(f"`{model}` is an application, so it cannot play the user", "Name a model, as PROVIDER/MODEL.")
    return project.full_name(model)
