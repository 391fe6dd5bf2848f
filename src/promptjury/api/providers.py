"""Which providers a project can use."""

import asyncio
from dataclasses import dataclass, field

from promptjury.api.loading import SuitePath, open_project
from promptjury.providers import BUILTIN_PROVIDERS, Provider
from promptjury.providers.errors import CallError
from promptjury.runner.interrupts import run_sync


@dataclass
class ProviderState:
    name: str
    type: str
    ready: bool
    problem: str | None
    models: list[str] = field(default_factory=list)


def list_providers(root: SuitePath = ".", *, with_models: bool = False) -> list[ProviderState]:
    """The project's own entries, then the built-in ones."""
    project = open_project(root)

    async def state(provider: Provider) -> ProviderState:
        problem = provider.missing_setup()
        found = ProviderState(
            provider.name, provider.config.type or provider.name, not problem, problem.message if problem else None
        )
        try:
            found.models = sorted(await provider.models()) if with_models and found.ready else []
        except CallError as error:
            found.problem = f"its models cannot be listed: {error}"
        return found

    async def survey() -> list[ProviderState]:
        try:
            return await asyncio.gather(
                *(
                    state(project.provider(name))
                    for name in dict.fromkeys([*project.config.providers, *BUILTIN_PROVIDERS])
                )
            )
        finally:
            await project.aclose()

    return run_sync(survey())
