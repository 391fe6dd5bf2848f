"""From a provider's name to the provider."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from promptjury.common.problems import Problem, suggest
from promptjury.providers.config import ProviderConfig
from promptjury.providers.hosts import ALIASES, HOSTS
from promptjury.providers.provider import Provider

BUILTIN_PROVIDERS = tuple(name for name in HOSTS if name != "openai-compatible")
"""The names that need no entry in promptjury.yaml."""


def open_provider(name: str, entries: Mapping[str, ProviderConfig], root: Path) -> Provider:
    config = entries.get(name)
    if config is None or config.type is None:
        config = _settled(name, config, entries)
    assert config.type
    if config.type in HOSTS:
        module = import_module(f"promptjury.providers.protocols.{HOSTS[config.type].protocol}")
    else:
        module = import_module(f"promptjury.providers.applications.{config.type}")
    provider: Provider = module.PROVIDER(name, config, root)
    return provider


def _settled(name: str, config: ProviderConfig | None, entries: Mapping[str, ProviderConfig]) -> ProviderConfig:
    """The entry of a built-in name, with the type that the name implies."""
    kind = ALIASES.get(name, name)
    if kind in BUILTIN_PROVIDERS:
        return (config or ProviderConfig.model_construct()).model_copy(update={"type": kind})
    if config:
        raise Problem(f"the provider `{name}` has no `type`", "Add one, such as `type: openai-compatible`.")
    hint = f"{suggest(name, [*entries, *BUILTIN_PROVIDERS])} Others go under `providers:` in promptjury.yaml."
    raise Problem(f"there is no provider `{name}`", hint)
