"""Reads a config's providers. Each is a model, or an application that becomes a suite's `target`."""

import re
from dataclasses import dataclass, field
from typing import Any

from promptjury.authoring.convert.conversion import mapping_at
from promptjury.authoring.convert.promptfoo.applications import add_application, is_application
from promptjury.authoring.convert.promptfoo.config import Config
from promptjury.authoring.convert.promptfoo.models import Model, read_model
from promptjury.common.problems import Problem
from promptjury.syntax.nodes import Node


@dataclass
class Provider:
    """A provider as the config writes it."""

    node: Node
    id: str
    label: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    """Its `config`."""
    transform: str | None = None
    prompts: list[str] | None = None
    """The labels of the only prompts that it takes."""

    @property
    def is_application(self) -> bool:
        return is_application(self.id)

    @property
    def id_in_code(self) -> str:
        """The id that promptfoo shows to a prompt function. Where the provider is only a string, it is shortened."""
        if isinstance(self.node.value, str):
            return re.sub(r"^(openai(?=:chat:)|anthropic(?=:messages:)):\w+", r"\1", self.id)
        return self.id

    def model(self, config: Config, prompt_settings: dict[str, Any]) -> Model:
        return read_model(config, self.node, self.id, self.settings | prompt_settings)

    def target(self, config: Config, *, plain_text: bool) -> str:
        return add_application(config, self.node, self.id, self.label, self.settings, plain_text=plain_text)


def read_providers(config: Config, node: Node) -> list[Provider]:
    providers = []
    for item in config.items(node):
        with config.conversion.problems_as_todo(item):
            providers.append(read_provider(config, item))
    return providers


def read_main_providers(config: Config) -> list[Provider]:
    """The providers under test. `targets` is another name for `providers`."""
    key = "providers" if config.root["providers"].value else "targets"
    return read_providers(config, config.root[key])


def read_grader(config: Config, node: Node) -> Provider:
    """A grader that is only the id or the label of a provider under test is that provider, with its settings."""
    grader = read_provider(config, node)
    if grader.settings:
        return grader
    providers = read_main_providers(config)
    by_label = {provider.label: provider for provider in providers}
    by_id = {provider.id: provider for provider in providers}
    return (by_label | by_id).get(grader.id, grader)


def read_provider(config: Config, node: Node) -> Provider:
    """It is an id, a mapping with `id`, or a mapping from the id to the rest."""
    if isinstance(node.value, str):
        return Provider(node, _with_defaults(config, node.value))
    keys = mapping_at(node)
    provider_id = keys.get("id")
    options = node
    if provider_id is None and len(keys) == 1:
        (provider_id,) = keys
        options = node[provider_id]
    if not isinstance(provider_id, str):
        raise Problem("this provider has no `id`", "Give it one, and convert again.", node.source)
    if options["delay"].value:
        _note_delay(config, options["delay"])
    settings = Node(config.value(options["config"]), options["config"].source)
    return Provider(
        node,
        _with_defaults(config, provider_id),
        label=str(options["label"].value or ""),
        settings=mapping_at(settings),
        transform=options["transform"].value,
        prompts=options["prompts"].value,
    )


def _with_defaults(config: Config, provider_id: str) -> str:
    """Fills each `{{ env.NAME }}` from the config's own `env`, or from the default that follows it."""

    def value_of(match: re.Match[str]) -> str:
        value = mapping_at(config.root["env"]).get(match["name"]) or match["default"]
        return str(value) if value else match[0]

    pattern = r"""\{\{\s*env\.(?P<name>\w+)\s*(?:(?:\|\s*default\(|or\s)\s*["'](?P<default>[^"']*)["'][^}]*)?\}\}"""
    return re.sub(pattern, value_of, provider_id)


def _note_delay(config: Config, node: Node) -> None:
    config.conversion.note(node, "`delay` is left out, because promptjury slows down when a provider asks it to")


def is_selected(references: Any, *names: str) -> bool:
    """Whether a `prompts` or `providers` filter selects the one with these names. No filter selects them all."""
    if references is None:
        return True
    for reference in map(str, references if isinstance(references, list) else [references]):
        prefix = reference.removesuffix("*") if reference.endswith("*") else f"{reference}:"
        if any(name == reference or name.startswith(prefix) for name in names if name):
            return True
    return False
