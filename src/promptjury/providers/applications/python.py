"""A target that is a Python function."""

from functools import cached_property
from importlib.machinery import PathFinder
from importlib.util import find_spec

from promptjury.common.problems import Problem
from promptjury.common.values import digest
from promptjury.model.messages import Reply, Request
from promptjury.providers.applications.base import Application
from promptjury.providers.applications.functions import Function
from promptjury.providers.applications.workdir import Workdir
from promptjury.providers.faults import Cause, Fault


class PythonFunction(Application):
    @cached_property
    def endpoint(self) -> str:
        return f"python {self.config.function} {digest(self._reading(), 16)}"

    def missing_setup(self) -> Problem | None:
        module = (self.config.function or "").partition(":")[0]
        if _can_find(module, self._function.import_path()):
            return None
        hint = f"Name it from the project root: `{module}` would be {module.replace('.', '/')}.py."
        return Problem(f"the provider `{self.name}` needs the module `{module}`, which is not found", hint)

    async def aclose(self) -> None:
        await self._function.aclose()

    @cached_property
    def _function(self) -> Function:
        return Function(self.config.function or "", Workdir(self.root))

    async def _prepare(self) -> None:
        await self._function.prepare(self.config.timeout)

    async def _attempt(self, request: Request) -> Reply:
        text = await self._function.call(self._input(request))
        if text == "null":
            raise Fault(Cause.REJECTED, "the function returned None")
        return self._read_json(text)


def _can_find(module: str, folders: list[str]) -> bool:
    """Without running any of its code."""
    top, *rest = module.split(".")
    try:
        spec = PathFinder.find_spec(top, folders) or find_spec(top)
    except ValueError:
        return False
    for name in rest:
        spec = spec and PathFinder.find_spec(name, [*(spec.submodule_search_locations or ())])
    return spec is not None


PROVIDER = PythonFunction
