"""How a change to promptjury.yaml weakens a suite's gate."""

from contextlib import suppress

from promptjury.common.problems import Problem
from promptjury.common.values import some_of
from promptjury.comparison.changed_files import ChangedFiles
from promptjury.comparison.entries import shapes_answers_alike
from promptjury.comparison.repository_changes import changed_libraries
from promptjury.grading.definitions import models_needed
from promptjury.model.messages import Usage
from promptjury.model.suite import Suite
from promptjury.project.project import Project
from promptjury.providers import Provider, ProviderConfig
from promptjury.providers.applications.config import NO_BASELINE

_TYPICAL_USAGES = (Usage(input_tokens=1000), Usage(output_tokens=1000))


def loosened_config(base: Project, today: Project, suite: Suite) -> list[str]:
    changes = []
    removed_plugins = [name for name in base.config.plugins if name not in today.config.plugins]
    if removed_plugins:
        changes.append(f"plugins were removed ({some_of(removed_plugins)})")
    if today.config.replay and not base.config.replay:
        changes.append("a recording now answers in place of the models")

    roles = dict.fromkeys(models_needed(suite), "judges")
    if suite.conversation and suite.conversation.user:
        roles.setdefault(suite.conversation.user.model, "plays the user")
    for model, role in roles.items():
        with suppress(Problem):
            provider = today.provider(model)
            if not shapes_answers_alike(base.provider(model).config, provider.config):
                changes.append(f"the entry of the provider {provider.name}, which {role}, was changed")

    if any(rule.type == "total_cost_usd" for rule in suite.gate.rules):
        cheaper = [model for model in (*suite.prompt.models, *roles) if _is_cheaper(base, today, model)]
        if cheaper:
            changes.append(f"the `pricing` of {some_of(cheaper)} was lowered")
    return list(dict.fromkeys(changes))


def _is_cheaper(base: Project, today: Project, model: str) -> bool:
    name = model.partition("/")[2]
    with suppress(Problem):
        for usage in _TYPICAL_USAGES:
            before = base.provider(model).price(name, usage)
            after = today.provider(model).price(name, usage)
            if before is not None and after is not None and after < before:
                return True
    return False


def loosened_candidate(old: Provider, today: Project, model: str, changed: ChangedFiles) -> list[str]:
    """The ways in which a change to the candidate's provider escapes the comparison."""
    new = today.provider(model)
    entry = new.config
    changes = []
    if new.is_application:
        changes += _loosened_application(new.name, old.config, entry)

    if entry.runs_code and entry.baseline in (None, new.name):
        commands = [*(entry.setup or ()), *(entry.command or ()), *(entry.start or ())]
        files = changed_libraries(changed.revision, today.files, changed.sources(entry), commands)
        if files:
            changes.append(f"both sides run with today's libraries, so the change to {some_of(files)} is not compared")
    return changes


def _loosened_application(name: str, old: ProviderConfig, new: ProviderConfig) -> list[str]:
    """The keys that decide what an application is compared with."""
    changes = []
    before = _compared_with(name, old)
    after = _compared_with(name, new)
    if before and not after:
        changes.append(f"the application {name} is no longer compared")
    elif before and after != before:
        changes.append(f"the application {name} is now compared with {after}, and not with {before}")
    if new.sources and (not old.sources or set(old.sources) - set(new.sources)):
        changes.append(f"fewer files count as the `sources` of {name}")
    new_links = [path for path in new.link if path not in old.link]
    if new_links:
        changes.append(f"the baseline of {name} now shares files with this change ({some_of(new_links)})")
    if new.cache and not old.cache and not new.runs_code:
        changes.append(f"the answers of {name} are now cached")
    return changes


def _compared_with(name: str, entry: ProviderConfig) -> str | None:
    if entry.baseline == NO_BASELINE:
        return None
    if entry.runs_code and entry.baseline in (None, name):
        return "the baseline's code"
    return entry.baseline
