"""One attempt at one case: the target makes a transcript, and then the grader grades it."""

from dataclasses import dataclass

from msgspec.structs import replace

from promptjury.calls.budget import CapReached
from promptjury.calls.cache import CacheMode
from promptjury.calls.call_id import CallId, Side, Stage
from promptjury.calls.caller import Caller
from promptjury.calls.client import ModelClient
from promptjury.calls.recording import NotRecorded
from promptjury.common.tasks import together
from promptjury.grading.grader import Grader
from promptjury.model.attempt import Attempt
from promptjury.model.messages import Request
from promptjury.model.run import Calls
from promptjury.model.suite import Case, Suite
from promptjury.model.transcript import Transcript
from promptjury.model.variant import Variant
from promptjury.project.project import Project
from promptjury.providers.errors import CallError, Halted, Rejected
from promptjury.targets.factory import open_target
from promptjury.targets.rendering import Rendered
from promptjury.targets.target import PreparedCase, Unfinished


@dataclass(frozen=True)
class RunContext:
    """What both sides of a run share."""

    suite: Suite
    model: str
    project: Project
    client: ModelClient
    grader: Grader
    calls: Calls


class Sampler:
    """Makes the attempts of one side. `project` gives that side's provider entry and root folder."""

    def __init__(self, run: RunContext, side: Side, variant: Variant, project: Project) -> None:
        self.run = run
        self.side = side
        self.variant = variant
        self.target = open_target(run.suite, variant, project)
        self._project = project

    async def prepare(self, case: Case) -> PreparedCase:
        """Raises Problem where the case lacks what the prompt reads, and CallError where a prompt builder fails."""
        return await self.target.prepare(case, self.caller(case, "off"))

    async def first_attempts(self, prepared: PreparedCase, cache: CacheMode) -> list[Attempt]:
        """As many attempts as the suite's `sampling` asks for."""
        samples = range(self.run.suite.sampling.samples)
        return await together([self.attempt(prepared, cache, sample=sample) for sample in samples])

    async def attempt(
        self, prepared: PreparedCase, cache: CacheMode, *, stage: Stage = "screen", sample: int = 0
    ) -> Attempt:
        caller = self.caller(prepared.case, cache, stage=stage, sample=sample)
        try:
            transcript = await self.target.run(prepared, caller)
        except Unfinished as unfinished:
            attempt = await self.errored(prepared, unfinished.error)
            attempt.add_transcript(unfinished.transcript)
            return attempt
        return await self.grade(prepared, transcript, caller)

    async def grade(self, prepared: PreparedCase, transcript: Transcript, caller: Caller) -> Attempt:
        reply = transcript.reply
        if reply.fault:
            kind = Rejected if reply.finish_reason == "content_filter" else CallError
            attempt = await self.errored(prepared, kind(reply.fault))
        else:
            attempt = await self.run.grader.grade(prepared, transcript, self.variant.model, caller)
        attempt.add_transcript(transcript)
        return attempt

    async def errored(self, prepared: PreparedCase, error: CallError) -> Attempt:
        """An attempt that has nothing to grade."""
        attempt = await self.run.grader.ungraded(prepared, self.variant.model)
        return replace(
            attempt,
            error=str(error),
            rejected=isinstance(error, Rejected),
            not_recorded=isinstance(error, NotRecorded),
            halted=str(error) if self._stops_the_run(error) else None,
        )

    def caller(self, case: Case, cache: CacheMode, *, stage: Stage = "screen", sample: int = 0) -> Caller:
        run = self.run
        call_id = CallId(run.suite.name, run.model, case.id, self.side, stage, sample)
        return Caller(run.client, run.project, self._project, call_id, cache, run.calls)

    def _stops_the_run(self, error: CallError) -> bool:
        """A retired model or a dead server that only the baseline uses costs the comparison, and not the run."""
        if isinstance(error, CapReached):
            return True
        is_own_model = self.variant.model == self.run.model and self._project is self.run.project
        return isinstance(error, Halted) and is_own_model


def unprepared(case: Case) -> PreparedCase:
    """Stands in for a case whose prompt could not be built."""
    return PreparedCase(case, Rendered("", (), {}), Request("", ()))
