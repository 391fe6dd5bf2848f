"""A project: its root, its promptjury.yaml and its providers."""

import posixpath
from pathlib import Path

from promptjury.common.problems import Problem, Source
from promptjury.project.config import ProjectConfig
from promptjury.project.files import Files
from promptjury.project.findings import Findings
from promptjury.project.git import checkout_of
from promptjury.providers import Provider, open_provider
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse

CONFIG = "promptjury.yaml"


def find_root(path: Path) -> Path:
    """The nearest folder at or above `path` that holds promptjury.yaml; without one, the working directory."""
    path, here = path.resolve(), Path.cwd().resolve()
    folders = (path, *path.parents)
    if root := next((folder for folder in folders if (folder / CONFIG).is_file()), None):
        return root
    if path.is_relative_to(checkout_of(here) or here):
        return here
    return next((folder.parent for folder in folders if folder.name == "evals"), path if path.is_dir() else path.parent)


class Project:
    """Reads the work tree, or other `files` such as a git revision. Raises Invalid if promptjury.yaml is wrong."""

    def __init__(self, root: Path, files: Files | None = None) -> None:
        self.root = root
        self.files = files or Files(checkout_of(root) or root)
        self._folder = root.relative_to(self.files.top).as_posix()
        self._providers: dict[str, Provider] = {}
        self.config = ProjectConfig.model_construct()
        self.node = Node(None, Source(config := self.path(CONFIG)))
        findings = Findings(self.files)
        with findings.at(self.node):
            if self.files.exists(config):
                self.node = self.parse(config)
                self.config = self.config if self.node.value is None else findings.read(ProjectConfig, self.node)
            elif self.files.exists(misnamed := self.path("promptjury.yml")):
                findings.error("this file is not read", f"Rename it to {CONFIG}.", Source(misnamed))
        for name in self.config.providers:
            with findings.at(self.node["providers"][name]):
                if baseline := self.provider(name).config.baseline:
                    self.provider(baseline)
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

    def provider(self, model: str) -> Provider:
        """The provider of PROVIDER or PROVIDER/MODEL, to ask what it needs and can do. Calls go through a Pool."""
        name = model.partition("/")[0]
        if name not in self._providers:
            self._providers[name] = open_provider(name, self.config.providers, self.root)
        return self._providers[name]

    def full_name(self, model: str) -> str:
        """PROVIDER/MODEL, taking the model from the provider's entry if need be; or an application's name."""
        name, _, own = model.partition("/")
        provider = self.provider(name)
        if provider.is_application:
            return name
        if not (own := own or provider.config.model or ""):
            raise Problem(
                f"`{name}` names a provider but no model", f"Write `{name}/MODEL`, or give its entry a `model`."
            )
        return f"{name}/{own}"
