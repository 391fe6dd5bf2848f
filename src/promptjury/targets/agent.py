"""The tool loop: a model is called again with its tools' answers, until it replies to the user."""

from typing import Any

from msgspec.structs import replace

from promptjury.calls.caller import Caller
from promptjury.common import limits
from promptjury.model.messages import Message, Origin, Reply, Request
from promptjury.model.suite import Case, Prompt, ToolHandler
from promptjury.model.transcript import Transcript, Turn, as_message, combine_origins, combine_replies
from promptjury.project.project import Project
from promptjury.providers.errors import CallError, Rejected
from promptjury.targets.prompt import PromptTarget
from promptjury.targets.target import Unfinished
from promptjury.targets.tools import Toolbox


class AgentTarget(PromptTarget):
    def __init__(self, prompt: Prompt, model: str, project: Project) -> None:
        super().__init__(prompt, model, project)
        self._toolbox = Toolbox(prompt.tools, prompt.handlers, prompt.vars)

    async def take_turn(self, case: Case, request: Request, caller: Caller, first_step: int) -> Transcript:
        if not self._handlers(case):
            return await super().take_turn(case, request, caller, first_step)
        toolbox = Toolbox(case.tools, case.handlers, self.prompt.vars) if self.prompt.tools_field else self._toolbox
        turn = _TurnSoFar(request.messages)
        try:
            for step in range(first_step, first_step + self.prompt.max_steps):
                check_size(turn.conversation)
                reply, origin = await caller.ask(self.model, replace(request, messages=turn.conversation), step=step)
                reply = _with_call_ids(reply, step)
                turn.add_reply(reply, origin)
                if reply.fault or not reply.tool_calls:
                    return turn.transcript()
                turn.add_results(await toolbox.answer(reply.tool_calls, case, caller, step))
                if toolbox.ends_turn(reply.tool_calls):
                    return turn.transcript()
        except CallError as error:
            raise Unfinished(error, turn.transcript()) from None
        return replace(turn.transcript(), out_of_steps=True)

    def behaviour(self, case: Case) -> list[Any]:
        handlers = self._handlers(case)
        shaping = [*super().behaviour(case), handlers, self.prompt.max_steps, self.prompt.vars, case.fields]
        if any(handler.code for handler in handlers.values()):
            shaping.append(str(self.project.root))
        return shaping

    def _handlers(self, case: Case) -> dict[str, ToolHandler]:
        return case.handlers if self.prompt.tools_field else self.prompt.handlers


class _TurnSoFar:
    def __init__(self, opening: tuple[Message, ...]) -> None:
        self.conversation = opening
        self._opening = opening
        self._replies: list[Reply] = []
        self._origins: list[Origin | None] = []

    def add_reply(self, reply: Reply, origin: Origin) -> None:
        self.conversation += (as_message(reply),)
        self._replies.append(reply)
        self._origins.append(origin)

    def add_results(self, results: list[tuple[Message, Any] | None]) -> None:
        """Takes the tool's message and its value for each call of the last reply, or None where nothing answers."""
        reply = self._replies[-1]
        calls = []
        for call, result in zip(reply.tool_calls, results, strict=True):
            if result:
                message, value = result
                self.conversation += (message,)
                call = replace(call, result=value)
            calls.append(call)
        self._replies[-1] = replace(reply, tool_calls=tuple(calls))

    def transcript(self) -> Transcript:
        if not self._replies:
            return Transcript(self._opening, ())
        added = self.conversation[len(self._opening) :]
        truncated = any(reply.finish_reason == "length" for reply in self._replies)
        turn = Turn(combine_replies(self._replies), added, len(self._replies), truncated)
        return Transcript(self._opening, (turn,), combine_origins(self._origins))


def check_size(conversation: tuple[Message, ...]) -> None:
    if sum(len(message.content) for message in conversation) > limits.TRANSCRIPT_CHARACTERS:
        raise Rejected(f"the transcript grew past the limit of {limits.size(limits.TRANSCRIPT_CHARACTERS)}")


def _with_call_ids(reply: Reply, step: int) -> Reply:
    """Some servers give a call no id, and its answer needs one to refer to."""
    if all(call.id for call in reply.tool_calls):
        return reply
    calls = [replace(call, id=call.id or f"call_{step}_{number}") for number, call in enumerate(reply.tool_calls)]
    return replace(reply, tool_calls=tuple(calls))
