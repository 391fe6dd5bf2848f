"""From a provider's name to the provider, and what its entry takes from the environment."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from promptjury.common.problems import Problem, suggest
from promptjury.common.values import as_text
from promptjury.providers.address import Address
from promptjury.providers.config import ProviderConfig
from promptjury.providers.environment import referenced
from promptjury.providers.hosts import ALIASES, HOSTS
from promptjury.providers.provider import Provider

BUILTIN_PROVIDERS = tuple(name for name in HOSTS if name != "openai-compatible")
"""The names that need no entry in promptjury.yaml."""


def open_provider(name: str, entries: Mapping[str, ProviderConfig], root: Path) -> Provider:
    config = entries.get(name)
    if config is None or config.type is None:
        config = _builtin_entry(name, entries)
    _register_secrets(config)
    if config.type in HOSTS:
        module, _, class_name = HOSTS[config.type].service.partition(".")
        kind = getattr(import_module(f"promptjury.providers.services.{module}"), class_name)
    else:
        kind = import_module(f"promptjury.providers.applications.{config.type}").PROVIDER
    provider: Provider = kind(name, config, root)
    return provider


def _builtin_entry(name: str, entries: Mapping[str, ProviderConfig]) -> ProviderConfig:
    """The entry of a built-in name, with the type that the name implies."""
    kind = ALIASES.get(name, name)
    if kind in BUILTIN_PROVIDERS:
        config = entries.get(name) or ProviderConfig.model_construct()
        return config.model_copy(update={"type": kind})
    if name in entries:
        raise Problem(f"the provider `{name}` has no `type`", "Add one, such as `type: openai-compatible`.")
    nearest = suggest(name, [*entries, *BUILTIN_PROVIDERS])
    raise Problem(f"there is no provider `{name}`", f"{nearest} Add others under `providers:` in promptjury.yaml.")


def _register_secrets(config: ProviderConfig) -> None:
    """Hide an entry's secrets even if no suite uses it, because other code may still quote them."""
    keys = (config.api_key_env,) if config.api_key_env else ()
    address = Address(config.base_url or config.url or "", config.headers, keys, "authorization", _in_body(config))
    address.register_secrets()


def required_variables(config: ProviderConfig) -> list[str]:
    """The environment variables that an entry needs if it signs in with a key."""
    names = [config.api_key_env] if config.api_key_env else []
    host = HOSTS.get(config.type or "")
    if host:
        if host.needs_key and not names:
            names.append(host.key_variables[0])
        names += [name for key, name in host.setting_variables.items() if not getattr(config, key)]
    for text in (config.base_url, config.url, config.region, config.project, *config.headers.values()):
        names += referenced(text or "")
    return list(dict.fromkeys(names + _in_body(config)))


def _in_body(config: ProviderConfig) -> list[str]:
    return referenced(as_text(config.body))
