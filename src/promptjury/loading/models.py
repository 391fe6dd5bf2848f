"""Decides which models a prompt is sent to, and with which parameters."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from promptjury.common.problems import Problem, Severity
from promptjury.loading.manifest.prompt import ModelSpec
from promptjury.loading.prompts import PromptAndVersion, missing_model
from promptjury.model.suite import Prompt
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node


class ModelList(NamedTuple):
    """Models as they are named in one place."""

    entries: Sequence[ModelSpec]
    node: Node

    @classmethod
    def of_names(cls, names: Sequence[str], node: Node) -> "ModelList":
        return cls([ModelSpec.model_construct(model=name) for name in names], node)


class ModelChooser:
    """`severity` is that of a model that is missing or unknown. A version's eval may be saved before it has one."""

    def __init__(self, project: Project, findings: Findings, severity: Severity) -> None:
        self._project = project
        self._findings = findings
        self._severity = severity

    def choose(
        self, read: PromptAndVersion, named: ModelList, default: ModelList, overrides: Sequence[str] = ()
    ) -> dict[str | None, Prompt]:
        """The prompt with its models: those named, or else its version's, or else the default ones.

        If an entry has a label or parameters of its own, each entry gets its own prompt, under its label.
        `overrides` come from the command line, and replace the list.
        """
        prompt = read.prompt
        models = named
        if not named.entries:
            in_version = ModelList.of_names(prompt.models, Node(None, prompt.model_source))
            models = in_version if read.version else default
        if not models.entries and not overrides:
            severity: Severity = "note" if read.version else self._severity
            self._findings.add(severity, missing_model(read.version), prompt.source)
        entries = self._overridden(models, overrides) if overrides else self._with_full_names(models)
        prompt = replace(prompt, model_source=models.node.source)
        if all(entry.parameters is None and entry.label is None for entry in entries):
            names = dict.fromkeys(entry.model for entry in entries)
            return {None: replace(prompt, models=tuple(names))}
        return self._one_for_each(prompt, entries)

    def _with_full_names(self, models: ModelList) -> list[ModelSpec]:
        entries = []
        for index, entry in enumerate(models.entries):
            try:
                entries.append(entry.model_copy(update={"model": self._project.full_name(entry.model)}))
            except Problem as problem:
                self._findings.add(self._severity, problem, models.node[index].source)
        return entries

    def _overridden(self, models: ModelList, overrides: Sequence[str]) -> list[ModelSpec]:
        """A model that the list has too keeps its label and its parameters."""
        listed: dict[str, list[ModelSpec]] = {}
        for entry in models.entries:
            with suppress(Problem):  # it is not going to be called
                name = self._project.full_name(entry.model)
                listed.setdefault(name, []).append(entry.model_copy(update={"model": name}))
        entries = []
        for name in dict.fromkeys(overrides):
            entries += listed.get(name, [ModelSpec.model_construct(model=name)])
        return entries

    def _one_for_each(self, prompt: Prompt, entries: list[ModelSpec]) -> dict[str | None, Prompt]:
        prompts: dict[str | None, Prompt] = {}
        for entry in entries:
            label = entry.label or entry.model
            if label in prompts:
                hint = "Give each its own `label`."
                self._findings.error(f"two entries of `model` are called `{label}`", hint, prompt.model_source)
            parameters = prompt.parameters | (entry.parameters or {})
            prompts[label] = replace(prompt, models=(entry.model,), parameters=parameters)
        return prompts
