"""Which kind of target a suite has."""

from promptjury.model.suite import Case, Suite
from promptjury.model.variant import Variant
from promptjury.project.project import Project
from promptjury.targets.agent import AgentTarget
from promptjury.targets.conversation import ConversationTarget, as_system_prompt
from promptjury.targets.prompt import PromptTarget
from promptjury.targets.stored import StoredOutputTarget, stored_transcript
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
    calls_per_turn = suite.prompt.max_steps if suite.prompt.handlers or case.handlers else 1
    if not suite.conversation:
        return calls_per_turn
    if suite.conversation.user:
        calls_per_turn += 1
    return most_turns(suite, case) * calls_per_turn


def most_turns(suite: Suite, case: Case) -> int:
    """The greatest number of turns that one transcript of this case can have. Raises Problem."""
    prompt = suite.prompt
    if suite.output:
        return len(stored_transcript(suite.output, case, prompt.vars).turns)
    conversation = suite.conversation
    if conversation and conversation.user:
        return conversation.user.max_turns
    if conversation and conversation.turns:
        opening = [part.role for part in prompt.parts] + [message.role for message in case.messages]
        opening_turns = 1 if opening[-1:] == ["user"] else 0
        return opening_turns + len(scripted_turns(conversation.turns, case, prompt.vars))
    return 1
