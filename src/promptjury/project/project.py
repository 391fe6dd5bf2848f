"""A project: its root folder, its promptjury.yaml and its providers."""

import copy
import posixpath
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from promptjury.common.problems import Problem, Source
from promptjury.project.config import ProjectConfig
from promptjury.project.files import Files
from promptjury.project.findings import Findings
from promptjury.project.git import checkout_of
from promptjury.project.sources import SourceFiles
from promptjury.providers import Provider, ProviderConfig, open_provider
from promptjury.providers.applications.codebase import Codebase
from promptjury.providers.applications.config import NO_BASELINE
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse

CONFIG = "promptjury.yaml"


def find_root(path: Path) -> Path:
    """The nearest folder at or above `path` that holds promptjury.yaml. Without one, it is the working directory."""
    path = path.resolve()
    folders = (path, *path.parents)
    for folder in folders:
        if (folder / CONFIG).is_file():
            return folder
    here = Path.cwd().resolve()
    if path.is_relative_to(checkout_of(here) or here):
        return here
    for folder in folders:
        if folder.name == "evals":
            return folder.parent
    return path if path.is_dir() else path.parent


class Project:
    """Reads the work tree, or other `files` such as a git revision. Raises Invalid if promptjury.yaml is wrong."""

    def __init__(self, root: Path, files: Files | None = None) -> None:
        self.root = root
        self.files = files or Files(checkout_of(root) or root)
        self.config = ProjectConfig.model_construct()
        self._folder = root.relative_to(self.files.top).as_posix()
        self._providers: dict[str, Provider] = {}
        self.node = Node(None, Source(self.path(CONFIG)))

        findings = Findings(self.files)
        with findings.at(self.node):
            self._read_config(findings)
        for name in self.config.providers:
            with findings.at(self.node["providers"][name]):
                self._check_entry(name)
        findings.raise_if_stopped()

    def path(self, *steps: str) -> str:
        """A path below the root, as `files` takes it."""
        return posixpath.normpath(posixpath.join(self._folder, *steps))

    def parse(self, path: str) -> Node:
        return parse(self.files.text(path), path)

    def recording(self) -> Path | None:
        """The file that `replay:` names."""
        if not self.config.replay:
            return None
        try:
            return self.files.top / self.files.find(self.config.replay, self.path(CONFIG))
        except Problem as problem:
            hint = f"{problem.hint} `promptjury run --record FILE` makes one."
            raise Problem(problem.message, hint, self.node["replay"].source) from None

    @cached_property
    def codebase(self) -> Codebase:
        """Where the project's applications, tools and prompt builders run."""
        return Codebase(self.root, self.root, digest_sources=SourceFiles(self.files.top, self._folder).version)

    def provider(self, model: str) -> Provider:
        """The provider of PROVIDER or PROVIDER/MODEL, to ask what it needs and can do. Calls go through a Pool."""
        name = model.partition("/")[0]
        if name not in self._providers:
            self._providers[name] = self.open_provider(name)
        return self._providers[name]

    def open_provider(self, name: str) -> Provider:
        """A new provider, which the caller closes."""
        provider = open_provider(name, self.config.providers, self.codebase.work_root)
        if provider.is_application:
            from promptjury.providers.applications.base import Application

            assert isinstance(provider, Application)
            return provider.running_in(self.codebase)
        return provider

    def full_name(self, model: str) -> str:
        """PROVIDER/MODEL, with the model of the provider's entry if none is named; or an application's name."""
        provider_name, _, model_name = model.partition("/")
        provider = self.provider(provider_name)
        if provider.is_application:
            return provider_name
        model_name = model_name or provider.config.model or ""
        if not model_name:
            hint = f"Write `{provider_name}/MODEL`, or give its entry a `model`."
            raise Problem(f"`{provider_name}` names a provider but no model", hint)
        return f"{provider_name}/{model_name}"

    def with_providers(self, entries: Mapping[str, ProviderConfig], codebase: Codebase) -> "Project":
        """This project as the base of a comparison has it: with other provider entries, and other code."""
        other = copy.copy(self)
        other.root = codebase.root
        other.codebase = codebase
        other.config = self.config.model_copy(update={"providers": {**self.config.providers, **entries}})
        other._providers = {}
        return other

    def _read_config(self, findings: Findings) -> None:
        misnamed = self.path("promptjury.yml")
        if self.files.exists(self.path(CONFIG)):
            self.node = self.parse(self.path(CONFIG))
            if self.node.value is not None:
                self.config = findings.read(ProjectConfig, self.node)
        elif self.files.exists(misnamed):
            findings.error("this file is not read", f"Rename it to {CONFIG}.", Source(misnamed))

    def _check_entry(self, name: str) -> None:
        baseline = self.provider(name).config.baseline
        if baseline and baseline != NO_BASELINE:
            self.provider(baseline)
