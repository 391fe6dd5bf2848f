"""Reads what a manifest tests: its prompts with their models, its application, or its stored outputs."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from promptjury.common.problems import Problem
from promptjury.loading.manifest.prompt import PromptSpec
from promptjury.loading.manifest.suite import Manifest
from promptjury.loading.models import ModelChooser, ModelList
from promptjury.loading.prompts import read_prompt
from promptjury.model.suite import Prompt
from promptjury.project.findings import Findings, Reported
from promptjury.project.project import Project
from promptjury.project.versions import MODEL_CONFIG, Version
from promptjury.syntax.nodes import Node

_USED_WITH_STORED_OUTPUTS = {"vars", "output_schema"}


class CandidateReader:
    """`version` is the version whose eval the manifest is, if any."""

    def __init__(
        self, project: Project, findings: Findings, manifest: Manifest, node: Node, version: Version | None
    ) -> None:
        self._project = project
        self._findings = findings
        self._manifest = manifest
        self._node = node
        self._version = version

    def read(self, overrides: Sequence[str]) -> dict[str | None, Prompt]:
        """Each prompt under its label, which is None for a lone one. `overrides` replace the manifest's models."""
        specs = self._manifest.prompt or [PromptSpec.model_construct()]
        overrides = self._usable(overrides)
        self._check_labels(specs)
        prompts: dict[str | None, Prompt] = {}
        for index, spec in enumerate(specs):
            with suppress(Reported):
                for model_label, prompt in self._read_one(spec, self._node["prompt"][index], overrides).items():
                    label = ",".join(filter(None, (spec.label, model_label)))
                    prompts[label or None] = prompt
        if len({prompt.tools_field for prompt in prompts.values()} - {None}) > 1:
            message = "the prompts take their tools from different fields of the cases"
            self._findings.error(message, "Use one field, or a suite for each.", self._node["prompt"].source)
        return prompts

    def _read_one(self, spec: PromptSpec, node: Node, overrides: Sequence[str]) -> dict[str | None, Prompt]:
        project = self._project
        read = read_prompt(project, self._findings, spec, node, self._version)
        if self._manifest.output is not None:
            self._refuse_a_candidate(spec, node)
            return {None: replace(read.prompt, models=())}
        named = ModelList(spec.model or [], node["model"])
        if self._manifest.target:
            self._refuse_a_second_model(spec)
            named = ModelList.of_names([self._manifest.target], self._node["target"])
        default = ModelList.of_names(project.config.defaults.model or [], project.node["defaults"]["model"])
        chooser = ModelChooser(project, self._findings, "note" if self._version else "error")
        return chooser.choose(read, named, default, overrides)

    def _usable(self, overrides: Sequence[str]) -> list[str]:
        """The overrides by their full names. A model cannot stand in for an application."""
        with self._findings.needing(None):
            names = [self._project.full_name(model) for model in overrides]
        with suppress(Problem):  # an unknown target is reported when it is read
            if self._manifest.target and self._project.provider(self._manifest.target).is_application:
                return [name for name in names if self._project.provider(name).is_application]
        return names

    def _check_labels(self, specs: list[PromptSpec]) -> None:
        node = self._node["prompt"]
        if self._version and (len(specs) > 1 or specs[0].label):
            hint = "To compare versions, write a suite whose `prompt` lists them, each with a `ref` and a `label`."
            self._findings.error("a version's eval tests only its own prompt, which has no label", hint, node.source)
            return
        seen = set()
        for index, spec in enumerate(specs):
            if spec.label is None and len(specs) > 1:
                self._findings.error("each prompt of a list needs a label", "Add `label: NAME`.", node[index].source)
            elif spec.label in seen:
                hint = "Give each its own."
                self._findings.error(f"two prompts have the label `{spec.label}`", hint, node[index]["label"].source)
            seen.add(spec.label)

    def _refuse_a_second_model(self, spec: PromptSpec) -> None:
        source = self._node["target"].source
        if self._version:
            hint = f"Name the application as the `provider` in the version's {MODEL_CONFIG}."
            self._findings.error("a version's eval cannot set `target`", hint, source)
        elif spec.model:
            self._findings.error("`target` and `prompt.model` cannot be used together", "Keep one.", source)

    def _refuse_a_candidate(self, spec: PromptSpec, node: Node) -> None:
        """With `output`, nothing is called, so keys that shape a call would seem to be tested and would not be."""
        unused = {key: self._node[key] for key in ("target", "conversation") if getattr(self._manifest, key)}
        for key in sorted(spec.model_fields_set - _USED_WITH_STORED_OUTPUTS):
            unused[f"prompt.{key}"] = node[key]
        for key, place in unused.items():
            message = f"`{key}` has no effect, because `output` grades what the cases already hold"
            self._findings.error(message, "Remove one of the two.", place.source)
        if self._version:
            hint = "Grade stored outputs in a suite of their own."
            self._findings.error("a version's eval cannot set `output`", hint, self._node["output"].source)
