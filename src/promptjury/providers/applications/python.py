"""A target that is a Python function."""

from functools import cached_property

from promptjury.common.problems import Problem
from promptjury.model.messages import Reply, Request
from promptjury.providers.applications.base import Application
from promptjury.providers.applications.functions import Function
from promptjury.providers.applications.missing import missing_function
from promptjury.providers.faults import Cause, Fault


class PythonApplication(Application):
    async def aclose(self) -> None:
        await self._function.aclose()
        await super().aclose()

    @cached_property
    def _function(self) -> Function:
        assert self.config.function
        return Function(self.config.function, self._workdir)

    def _missing_code(self) -> Problem | None:
        problem = missing_function(f"the provider `{self.name}`", str(self.config.function), self._workdir)
        if problem:
            problem.hint += " If it is installed in an environment of its own, set `python` to that interpreter."
        return problem

    async def _prepare(self) -> None:
        await super()._prepare()
        await self._function.prepare(self.config.timeout)

    async def _attempt(self, request: Request) -> Reply:
        text = await self._function.call(self._input(request))
        if text == "null":
            raise Fault(Cause.REJECTED, "the function returned None")
        return self._answers.read_json(text, request)


PROVIDER = PythonApplication
