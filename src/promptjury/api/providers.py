"""Which providers a project can use."""

from dataclasses import dataclass, field

from promptjury.api.loading import open_project
from promptjury.calls.pool import Pool
from promptjury.common.tasks import together
from promptjury.project.project import Project
from promptjury.providers import BUILTIN_PROVIDERS, Provider
from promptjury.providers.errors import CallError
from promptjury.runner.interrupts import run_sync
from promptjury.runner.options import FilePath


@dataclass
class ProviderState:
    name: str
    type: str
    ready: bool
    problem: str | None
    models: list[str] = field(default_factory=list)


def list_providers(root: FilePath = ".", *, with_models: bool = False) -> list[ProviderState]:
    """The project's own entries, and then the built-in ones."""
    return run_sync(_states(open_project(root), with_models))


async def _states(project: Project, with_models: bool) -> list[ProviderState]:
    pool = Pool(None)
    names = dict.fromkeys([*project.config.providers, *BUILTIN_PROVIDERS])
    try:
        return await together([_state(pool.connection(project, name).provider, with_models) for name in names])
    finally:
        await pool.aclose()


async def _state(provider: Provider, with_models: bool) -> ProviderState:
    kind = provider.config.type or provider.name
    problem = provider.missing_setup()
    if problem:
        return ProviderState(provider.name, kind, ready=False, problem=problem.message)
    state = ProviderState(provider.name, kind, ready=True, problem=None)
    if with_models:
        try:
            state.models = sorted(await provider.models())
        except CallError as error:
            state.problem = f"its models cannot be listed: {error}"
    return state
