"""A target that is a Python function."""

from functools import cached_property
from importlib.machinery import PathFinder
from importlib.util import find_spec

from promptjury.common.problems import Problem
from promptjury.model.messages import Reply, Request
from promptjury.providers.applications.base import Application
from promptjury.providers.applications.functions import Function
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
        if self.config.python or self._codebase.checkout:
            return None  # Only that interpreter, in that folder, knows its import path.
        module = str(self.config.function).partition(":")[0]
        if _module_exists(module, self._function.import_path()):
            return None
        folder = self.config.cwd or "the project root"
        hint = (
            f"Name it from {folder}: `{module}` would be {module.replace('.', '/')}.py. "
            "If it is installed in an environment of its own, set `python` to that interpreter."
        )
        return Problem(f"the provider `{self.name}` needs the module `{module}`, which is not found", hint)

    async def _prepare(self) -> None:
        await super()._prepare()
        await self._function.prepare(self.config.timeout)

    async def _attempt(self, request: Request) -> Reply:
        text = await self._function.call(self._input(request))
        if text == "null":
            raise Fault(Cause.REJECTED, "the function returned None")
        return self._answers.read_json(text, request)


def _module_exists(module: str, folders: list[str]) -> bool:
    """Look for a module without running any of its code."""
    top_level, *submodules = module.split(".")
    try:
        spec = PathFinder.find_spec(top_level, folders) or find_spec(top_level)
    except ValueError:
        return False
    for name in submodules:
        if spec is None:
            break
        spec = PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
    return spec is not None


PROVIDER = PythonApplication
