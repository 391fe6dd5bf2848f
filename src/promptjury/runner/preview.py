"""`promptjury render`: the real target, on a client that keeps each first request instead of sending it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from promptjury.calls.cache import CacheMode
from promptjury.calls.call_id import CallId
from promptjury.calls.client import ModelClient, Response, Usable
from promptjury.calls.pool import Connection
from promptjury.common.problems import Problem
from promptjury.grading.grader import Grader
from promptjury.grading.sampler import RunContext, Sampler
from promptjury.model.messages import Request
from promptjury.model.suite import Case
from promptjury.project.project import Project
from promptjury.providers.errors import CallError
from promptjury.runner.plan import PlannedRun
from promptjury.targets.target import Unfinished


@dataclass
class RenderedRequest:
    """The first request of a case. Any later one depends on the reply to it."""

    suite: str
    case: str
    role: str
    """Whom it goes to: the candidate, or the simulated user."""
    provider: str
    request: Request


@dataclass
class _KeepingClient(ModelClient):
    kept: list[RenderedRequest] = field(default_factory=list)

    async def call(
        self, connection: Connection, request: Request, call_id: CallId, cache: CacheMode, usable: Usable | None = None
    ) -> Response:
        self.kept.append(RenderedRequest(call_id.suite, call_id.case, call_id.role, connection.provider.name, request))
        raise CallError("not sent")


async def first_requests(project: Project, planned: Sequence[PlannedRun]) -> list[RenderedRequest]:
    client = _KeepingClient()
    try:
        for run, snapshot in planned:
            suite = snapshot.suite
            context = RunContext(suite, snapshot.model, project, client, Grader(suite), run.calls)
            sampler = Sampler(context, "head", snapshot.head, project)
            for case in suite.cases:
                await _start(sampler, case)
    finally:
        await client.aclose()
    return client.kept


async def _start(sampler: Sampler, case: Case) -> None:
    try:
        prepared = await sampler.prepare(case)
    except CallError as error:
        raise Problem(str(error), "Correct the code that builds the prompt.", case.source) from None
    with suppress(Unfinished):
        await sampler.target.run(prepared, sampler.caller(case, "off"))
