"""The simplest target: one request to a model or an application, and one reply."""

from typing import Any

from promptjury.calls.caller import Caller
from promptjury.calls.fingerprint import fingerprint
from promptjury.model.messages import Request
from promptjury.model.suite import Case, Prompt
from promptjury.model.transcript import Transcript, Turn
from promptjury.project.project import Project
from promptjury.providers.errors import CallError
from promptjury.targets.builder import build_prompt
from promptjury.targets.rendering import Rendered, case_request, render_case
from promptjury.targets.target import PreparedCase, Target, Unfinished


class PromptTarget(Target):
    def __init__(self, prompt: Prompt, model: str, project: Project) -> None:
        self.prompt = prompt
        self.model = model
        self.project = project
        self._provider = project.provider(model)
        self.is_application = self._provider.is_application

    async def prepare(self, case: Case, caller: Caller) -> PreparedCase:
        if self.prompt.builder:
            rendered = await build_prompt(self.prompt.builder, self.prompt, case, caller)
        else:
            rendered = render_case(self.prompt, case)
        return PreparedCase(case, rendered, self.request(case, rendered))

    def request(self, case: Case, rendered: Rendered) -> Request:
        return case_request(self.prompt, case, rendered, application=self.is_application)

    async def run(self, prepared: PreparedCase, caller: Caller) -> Transcript:
        return await self.take_turn(prepared.case, prepared.request, caller, first_step=0)

    async def take_turn(self, case: Case, request: Request, caller: Caller, first_step: int) -> Transcript:
        """Answer the last message of the request. The transcript has this one turn."""
        try:
            reply, origin = await caller.ask(self.model, request, step=first_step)
        except CallError as error:
            raise Unfinished(error, Transcript(request.messages, ())) from None
        steps = sum(message.role == "assistant" for message in reply.messages) or 1
        return Transcript(request.messages, (Turn(reply, reply.messages, steps),), origin)

    def fingerprint(self, prepared: PreparedCase) -> str:
        return fingerprint(prepared.request, *self.behaviour(prepared.case))

    def behaviour(self, case: Case) -> list[Any]:
        """All that shapes a transcript, other than the first request."""
        shaping: list[Any] = [self._provider.endpoint, self.model.partition("/")[2]]
        if self.is_application:
            shaping.append(str(self.project.root))
        return shaping
