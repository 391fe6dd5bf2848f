"""Which kind of target a suite has."""

from promptjury.model.suite import Case, Suite
from promptjury.model.variant import Variant
from promptjury.project.project import Project
from promptjury.targets.agent import AgentTarget
from promptjury.targets.conversation import ConversationTarget, as_system_prompt
from promptjury.targets.prompt import PromptTarget
from promptjury.targets.stored import StoredOutputTarget
from promptjury.targets.target import Target
from promptjury.targets.users import scripted_turns


def open_target(suite: Suite, variant: Variant, project: Project) -> Target:
    """The variant gives the prompt and the model, and the project gives its provider entry and its root folder."""
    if suite.output:
        return StoredOutputTarget(suite.output, suite.prompt.vars)
    prompt = as_system_prompt(variant.prompt) if suite.conversation else variant.prompt
    kind = AgentTarget if prompt.handlers or prompt.tools_field else PromptTarget
    candidate = kind(prompt, variant.model, project)
    if suite.conversation:
        return ConversationTarget(candidate, suite.conversation, suite.prompt.vars)
    return candidate


def most_calls(suite: Suite, case: Case) -> int:
    """The greatest number of model calls that one transcript of this case can take."""
    prompt = suite.prompt
    calls_per_turn = prompt.max_steps if prompt.handlers or case.handlers else 1
    conversation = suite.conversation
    if conversation and conversation.user:
        return conversation.user.max_turns * (calls_per_turn + 1)
    if conversation and conversation.turns:
        opening = [part.role for part in prompt.parts] + [message.role for message in case.messages]
        opening_turns = 1 if opening[-1:] == ["user"] else 0
        return (opening_turns + len(scripted_turns(conversation.turns, case, prompt.vars))) * calls_per_turn
    return calls_per_turn
