"""The user's side of a conversation: a script, or a model that plays the user."""

from abc import ABC, abstractmethod
from decimal import Decimal
from typing import Any, NamedTuple

from promptjury.calls.caller import Caller
from promptjury.calls.recording import NotRecorded
from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.common.values import quote
from promptjury.model.messages import Message, Origin, Request, Role
from promptjury.model.suite import Case, Conversation, Expression, SimulatedUser
from promptjury.model.transcript import Transcript
from promptjury.providers.errors import CallError, Halted
from promptjury.targets.bindings import case_bindings
from promptjury.targets.stored import evaluate_on_case
from promptjury.templating import compile_template

DONE = "[DONE]"

_INSTRUCTIONS = f"""\
You are playing a person who is chatting with an AI assistant. Write only what that person says next, in their own \
words, one short message at a time. Do not play the assistant, and do not invent facts that your goal does not give you.

Your goal:
{{goal}}

When your goal has been reached, or clearly cannot be, reply with {DONE} and nothing else."""


class UserTurn(NamedTuple):
    text: str | None
    """None when the user has no more to say."""
    cost_usd: Decimal | None = Decimal(0)
    origin: Origin | None = None


class User(ABC):
    def first_turn(self, case: Case) -> str | None:
        """What the user says first, where that is known with no call."""
        return None

    def turns_left(self, case: Case, turns_said: int) -> int:
        """How many more turns the user is bound to say."""
        return 0

    @abstractmethod
    async def next_turn(self, case: Case, transcript: Transcript, turns_said: int, caller: Caller) -> UserTurn:
        """Raises CallError."""


def open_user(conversation: Conversation, shared_vars: dict[str, Any]) -> User:
    if conversation.user:
        return ModelUser(conversation.user, shared_vars)
    assert conversation.turns
    return ScriptedUser(conversation.turns, shared_vars)


def scripted_turns(script: Expression, case: Case, shared_vars: dict[str, Any]) -> list[str]:
    """Raises Problem."""
    written = evaluate_on_case(script, case, shared_vars)
    hint = 'Give the case a list of what the user says, such as ["Hello", "Where is my order?"].'
    if not isinstance(written, list):
        raise Problem(f"`conversation.turns` must give a list, but it gives {quote(written)}", hint)
    if len(written) > limits.TURNS:
        raise Problem(f"the conversation has {len(written):,} turns", f"The limit is {limits.TURNS}. Split the case.")
    turns = []
    for turn in written:
        is_user_message = isinstance(turn, dict) and turn.get("role") == "user"
        text = turn.get("content") if is_user_message else turn
        if not isinstance(text, str) or not text.strip():
            raise Problem(f"each turn must be the user's text, but one is {quote(turn)}", hint)
        turns.append(text)
    return turns


class ScriptedUser(User):
    def __init__(self, script: Expression, shared_vars: dict[str, Any]) -> None:
        self._script = script
        self._shared_vars = shared_vars

    def first_turn(self, case: Case) -> str | None:
        return self._turn(case, 0)

    async def next_turn(self, case: Case, transcript: Transcript, turns_said: int, caller: Caller) -> UserTurn:
        return UserTurn(self._turn(case, turns_said))

    def turns_left(self, case: Case, turns_said: int) -> int:
        return len(scripted_turns(self._script, case, self._shared_vars)) - turns_said

    def _turn(self, case: Case, index: int) -> str | None:
        try:
            turns = scripted_turns(self._script, case, self._shared_vars)
        except Problem as problem:
            raise CallError(problem.message) from None
        return turns[index] if index < len(turns) else None


class ModelUser(User):
    """It sees its goal and what a user would see. It never sees the assertions, the system prompt or the tools."""

    def __init__(self, user: SimulatedUser, shared_vars: dict[str, Any]) -> None:
        self._user = user
        self._shared_vars = shared_vars

    async def next_turn(self, case: Case, transcript: Transcript, turns_said: int, caller: Caller) -> UserTurn:
        if len(transcript.turns) >= self._user.max_turns:
            return UserTurn(None)
        try:
            request = self._request(case, transcript)
            reply, origin = await caller.ask(self._user.model, request, role="simulated user", step=turns_said)
        except (Halted, NotRecorded):
            raise
        except (CallError, Problem) as error:
            raise CallError(f"the simulated user failed: {error}") from None
        if reply.fault or reply.finish_reason != "stop":
            cause = reply.fault or f"its reply ended with `{reply.finish_reason}`"
            raise CallError(f"the simulated user failed: {cause}")
        text = reply.text.replace(DONE, "").strip()
        # Small models add the mark to their opening question, which must still be asked.
        is_done = DONE in reply.text and (bool(transcript.turns) or not text)
        return UserTurn(None if is_done else text, reply.cost_usd, origin)

    def _request(self, case: Case, transcript: Transcript) -> Request:
        goal = compile_template(self._user.goal).render(case_bindings(case.fields_with(self._shared_vars)))
        messages = [Message("system", _INSTRUCTIONS.format(goal=goal)), Message("user", "Hello! How can I help you?")]
        # The roles are swapped, because this model speaks as the assistant of its own chat.
        for message in transcript.opening + transcript.added_messages:
            if message.role in ("user", "assistant") and message.content.strip():
                role: Role = "assistant" if message.role == "user" else "user"
                _append(messages, Message(role, message.content))
        return Request("", tuple(messages), self._user.parameters)


def _append(messages: list[Message], message: Message) -> None:
    """Some providers need the roles to alternate."""
    if messages[-1].role == message.role:
        message = Message(message.role, f"{messages.pop().content}\n\n{message.content}")
    messages.append(message)
