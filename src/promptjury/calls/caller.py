"""The client as one attempt uses it."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from promptjury.calls.cache import CacheMode
from promptjury.calls.call_id import CANDIDATE, CallId
from promptjury.calls.client import ModelClient, Response, Usable
from promptjury.model.code import UserCode
from promptjury.model.messages import Request
from promptjury.model.run import Calls
from promptjury.model.transcript import total_cost
from promptjury.project.project import Project


@dataclass(slots=True)
class Caller:
    """Makes the calls of one attempt, and counts them toward its run. Its methods raise CallError."""

    client: ModelClient
    project: Project
    """Today's project, whose judges and checks grade both sides."""
    variant_project: Project
    """The project of the side that is being run. It gives the candidate's provider entry, and its code."""
    call_id: CallId
    cache: CacheMode
    calls: Calls

    async def ask(
        self, model: str, request: Request, *, role: str = CANDIDATE, step: int = 0, usable: Usable | None = None
    ) -> Response:
        """Send a request to PROVIDER/MODEL, or to the application of that name."""
        project = self.variant_project if role == CANDIDATE else self.project
        connection = self.client.pool.connection(project, model)
        request = replace(request, model=model.partition("/")[2])
        call_id = replace(self.call_id, role=role, step=step)
        response = await self.client.call(connection, request, call_id, self.cache, usable)
        self._count(response)
        return response

    async def run_code(self, code: UserCode, value: Any, *, role: str) -> Any:
        """Give today's function or command a JSON value, and return the one that it gives."""
        return await self.client.run_code(self.project, code, value, replace(self.call_id, role=role), "off")

    async def run_variant_code(
        self, code: UserCode, value: Any, *, role: str, step: int = 0, cached: bool = False
    ) -> Any:
        """As `run_code`, for a tool or a prompt builder, of which each side runs its own."""
        call_id = replace(self.call_id, role=role, step=step)
        cache = self.cache if cached else "off"
        return await self.client.run_code(self.variant_project, code, value, call_id, cache)

    def _count(self, response: Response) -> None:
        match response.origin:
            case "cache":
                self.calls.cached += 1
            case "replay":
                self.calls.replayed += 1
            case "live":
                self.calls.live += 1
                self.calls.spent_usd = total_cost([self.calls.spent_usd, response.reply.cost_usd])
