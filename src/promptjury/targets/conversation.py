"""A conversation: each turn of the user is sent after the real reply to the one before."""

from typing import Any

from msgspec.structs import replace

from promptjury.calls.caller import Caller
from promptjury.calls.fingerprint import fingerprint
from promptjury.model.messages import Document, Message
from promptjury.model.suite import Case, Conversation, Prompt
from promptjury.model.transcript import Transcript, as_message, combine_origins, total_cost
from promptjury.providers.errors import CallError, Rejected
from promptjury.targets.agent import check_size
from promptjury.targets.prompt import PromptTarget
from promptjury.targets.target import PreparedCase, Target, Unfinished
from promptjury.targets.users import User, open_user


def as_system_prompt(prompt: Prompt) -> Prompt:
    """In a conversation, a text with no role of its own is the system prompt."""
    parts = [replace(part, role=part.role or "system") for part in prompt.parts]
    return replace(prompt, parts=tuple(parts))


class _OpenedByScript(PreparedCase):
    """Its request already holds the first of the scripted turns."""


class ConversationTarget(Target):
    def __init__(self, candidate: PromptTarget, conversation: Conversation, shared_vars: dict[str, Any]) -> None:
        self._candidate = candidate
        self._user: User = open_user(conversation, shared_vars)

    async def prepare(self, case: Case, caller: Caller) -> PreparedCase:
        """The request ends with the user's first turn, unless a model is yet to write that."""
        prepared = await self._candidate.prepare(case, caller)
        messages = prepared.rendered.messages
        if messages and messages[-1].role == "user":
            return prepared
        first_turn = self._user.first_turn(case)
        if first_turn is None:
            return PreparedCase(case, prepared.rendered, replace(prepared.request, messages=messages))
        messages += (Message("user", first_turn),)
        rendered = prepared.rendered._replace(messages=messages)
        return _OpenedByScript(case, rendered, self._candidate.request(case, rendered))

    def fingerprint(self, prepared: PreparedCase) -> str:
        return fingerprint(prepared.request, *self._candidate.behaviour(prepared.case), prepared.case.fields)

    async def run(self, prepared: PreparedCase, caller: Caller) -> Transcript:
        opening = prepared.request.messages
        transcript = Transcript(opening, ())
        if opening and opening[-1].role == "user":
            transcript = await self._answer(transcript, (), prepared, caller)
        turns_said = 1 if isinstance(prepared, _OpenedByScript) else 0
        while True:
            if not self._can_go_on(transcript):
                return replace(transcript, unsent_turns=self._user.turns_left(prepared.case, turns_said))
            try:
                said = await self._user.next_turn(prepared.case, transcript, turns_said, caller)
            except CallError as error:
                raise Unfinished(error, transcript) from None
            transcript = replace(
                transcript,
                origin=combine_origins([transcript.origin, said.origin]),
                user_cost_usd=total_cost([transcript.user_cost_usd, said.cost_usd]),
            )
            if said.text is None:
                break
            documents = () if transcript.turns else _unsent_documents(prepared)
            transcript = await self._answer(transcript, (Message("user", said.text, documents),), prepared, caller)
            turns_said += 1
        if not transcript.turns:
            raise Unfinished(CallError("the conversation has no turn, because the user said nothing"), transcript)
        return transcript

    def _can_go_on(self, transcript: Transcript) -> bool:
        """A model cannot be sent a further turn after a tool call that has no answer. An application runs its own."""
        if not transcript.turns or self._candidate.is_application:
            return True
        last = transcript.turns[-1].messages[-1]
        return last.role == "assistant" and not last.tool_calls

    async def _answer(
        self, so_far: Transcript, question: tuple[Message, ...], prepared: PreparedCase, caller: Caller
    ) -> Transcript:
        messages = so_far.opening + so_far.added_messages + question
        try:
            check_size(messages)
        except CallError as error:
            raise Unfinished(error, so_far) from None
        request = replace(prepared.request, messages=messages)
        try:
            answer = await self._candidate.take_turn(prepared.case, request, caller, first_step=so_far.steps)
        except Unfinished as unfinished:
            raise Unfinished(unfinished.error, _extended(so_far, question, unfinished.transcript)) from None
        transcript = _extended(so_far, question, answer)
        if answer.reply.fault:
            kind = Rejected if answer.reply.finish_reason == "content_filter" else CallError
            raise Unfinished(kind(f"in turn {len(transcript.turns)}, {answer.reply.fault}"), transcript)
        return transcript


def _extended(so_far: Transcript, question: tuple[Message, ...], answer: Transcript) -> Transcript:
    if not answer.turns:
        return so_far
    turn = replace(answer.turns[0], messages=question + (answer.added_messages or (as_message(answer.reply),)))
    return replace(
        so_far,
        turns=(*so_far.turns, turn),
        origin=combine_origins([so_far.origin, answer.origin]),
        out_of_steps=answer.out_of_steps,
    )


def _unsent_documents(prepared: PreparedCase) -> tuple[Document, ...]:
    """The case's documents go with the user's first turn, unless the request carries them already."""
    request = prepared.request
    if request.documents or any(message.documents for message in request.messages):
        return ()
    return prepared.case.documents
