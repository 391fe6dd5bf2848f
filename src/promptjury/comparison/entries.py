"""The provider entry that the base uses."""

from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.common.values import digest
from promptjury.project.project import Project
from promptjury.providers import ProviderConfig
from promptjury.providers.address import shown
from promptjury.providers.applications.codebase import is_in_virtual_environment

_ALWAYS_TODAYS = ("concurrency", "timeout", "max_retries", "cache", "baseline", "sources")
"""These say how to make calls, and do not shape the answers."""


def base_entry(today: Project, todays_model: str, base: Project, base_model: str) -> ProviderConfig:
    """The base's own entry, with what it needs from today's in order to run today. Raises Problem."""
    new = today.provider(todays_model).config
    old_provider = base.provider(base_model)
    old = old_provider.config
    if old_provider.is_application:
        return _application_entry(old, new, today, base)

    try:
        new = today.provider(base_model).config
    except Problem:  # The entry was renamed, or removed.
        if _service(old) != _service(new):
            return old
    is_same_service = _service(old) == _service(new)
    if is_same_service and old_provider.missing_setup():
        return new  # For example, the variable that holds its key was renamed.
    changes = {key: getattr(new, key) for key in _ALWAYS_TODAYS}
    if old.pricing is None or (is_same_service and old.model == new.model):
        changes["pricing"] = new.pricing or old.pricing
    return old.model_copy(update=changes)


def _service(entry: ProviderConfig) -> tuple[str | None, str | None]:
    return entry.type, entry.base_url


def shapes_answers_alike(old: ProviderConfig, new: ProviderConfig) -> bool:
    """Whether two entries differ in nothing but their keys, their prices and how calls are made."""
    return _shaping_settings(old) == _shaping_settings(new)


def differing_settings(old: ProviderConfig, new: ProviderConfig) -> tuple[JsonObject | None, JsonObject | None]:
    """The settings in which two entries differ, or None twice. They are fit to be shown, and hold no key."""
    before = _shaping_settings(old)
    after = _shaping_settings(new)
    keys = [key for key in before if before[key] != after[key]]
    if not keys:
        return None, None
    return _shown(before, keys), _shown(after, keys)


def _shaping_settings(entry: ProviderConfig) -> JsonObject:
    return entry.model_dump(mode="json", exclude={*_ALWAYS_TODAYS, "api_key_env", "pricing", "model", "link"})


def _shown(settings: JsonObject, keys: list[str]) -> JsonObject:
    visible = {}
    for key in keys:
        value = settings[key]
        if key in ("headers", "body") and value:
            value = f"(digest {digest(value, 6)})"
        elif key in ("url", "base_url") and value:
            value = shown(value)
        visible[key] = value
    return visible


def _application_entry(old: ProviderConfig, new: ProviderConfig, today: Project, base: Project) -> ProviderConfig:
    """A change that adds `link`, `python`, `setup` or `start` must be able to make its own base run."""
    if new.start and not old.runs_code:
        old = old.model_copy(update={key: getattr(new, key) for key in ("start", "url", "ready", "cwd")})
    changes = {key: getattr(new, key) for key in _ALWAYS_TODAYS}
    changes["pricing"] = old.pricing or new.pricing
    changes["link"] = list(dict.fromkeys(new.link + old.link))
    if new.python and old.cwd == new.cwd:
        changes["python"] = new.python
    if new.setup and not old.setup and not _names_a_new_file(new, today, base):
        changes["setup"] = new.setup
    return old.model_copy(update=changes)


def _names_a_new_file(entry: ProviderConfig, today: Project, base: Project) -> bool:
    """Whether `setup` runs a script that the base does not have."""
    folder = entry.cwd or "."
    for word in " ".join(entry.setup or ()).split():
        for name in (word, word.replace(".", "/") + ".py"):
            is_script = today.files.exists(today.path(folder, name))
            if is_script and not is_in_virtual_environment(today.root / folder / name):
                return not base.files.exists(base.path(folder, name))
    return False
