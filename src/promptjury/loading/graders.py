"""Reads a suite's own assertions and judges, and those that it uses from other files."""

from typing import Any, NamedTuple

from pydantic.alias_generators import to_snake

from promptjury.common.problems import Problem, Severity, suggest
from promptjury.grading.definitions import judges_read
from promptjury.loading.assertions import assertion_nodes, read_assertion
from promptjury.loading.manifest.prompt import JudgeSpec
from promptjury.loading.manifest.suite import Manifest
from promptjury.loading.models import ModelChooser, ModelList
from promptjury.loading.prompts import read_judge
from promptjury.model.suite import AssertionSpec, Prompt
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.project.versions import EVAL, is_ref, resolve
from promptjury.syntax.nodes import Node


class _Written(NamedTuple):
    assertion: Node
    judges: Node
    """The judges of the file in which the assertion is written."""


class GraderReader:
    """`missing_model` is how severe it is for a judge to have no model."""

    def __init__(self, project: Project, findings: Findings, missing_model: Severity) -> None:
        self._project = project
        self._findings = findings
        self._chooser = ModelChooser(project, findings, missing_model)

    def read(self, manifest: Manifest, root: Node) -> tuple[tuple[AssertionSpec, ...], dict[str, Prompt]]:
        """The assertions, and the judges by alias. A judge of another file comes along if an assertion reads it."""
        judges = self._by_alias(root["judges"]) if manifest.judges else {}
        specs = []
        assertions = self._assertions_of(root, ()) if manifest.assertions else []
        for written in assertions:
            with self._findings.at(written.assertion):
                spec = read_assertion(self._project, self._findings, written.assertion, templated=True)
                specs.append(spec)
                if written.judges.source.file != root.source.file:
                    self._bring_along(spec, self._by_alias(written.judges), judges)
        prompts = {}
        for alias, node in judges.items():
            with self._findings.at(node):
                prompts[alias] = self._judge(node)
        return tuple(specs), prompts

    def _assertions_of(self, file: Node, used_from: tuple[str, ...]) -> list[_Written]:
        """A file's assertions, with each `use` replaced by what it names. `used_from` are the files that led here."""
        listed = file if isinstance(file.value, list) else file["assertions"]
        written = []
        for node in assertion_nodes(listed):
            if isinstance(node.value, dict) and "use" in node.value:
                with self._findings.at(node["use"]):
                    written += self._used(node, (*used_from, file.source.file))
            else:
                written.append(_Written(node, file["judges"]))
        return written

    def _used(self, entry: Node, used_from: tuple[str, ...]) -> list[_Written]:
        path = self._path_of(entry["use"])
        if path in used_from:
            raise Problem(f"`{path}` would use its own assertions", "Keep the shared assertions in one file.")
        offered = self._assertions_of(self._project.parse(path), used_from)
        overrides = {key: value for key, value in entry.value.items() if key not in ("use", "label")}
        if not offered:
            raise Problem(f"`{path}` has no `assertions` to use", "Name a suite, or a file that lists assertions.")
        if "label" not in entry.value:
            if overrides:
                raise Problem(f"`{min(overrides)}` changes one assertion", "Add the `label` of that assertion.")
            return offered
        chosen = _with_label(offered, entry["label"], path)
        if overrides:
            return [chosen._replace(assertion=_overridden(chosen.assertion, overrides, entry))]
        return [chosen]

    def _path_of(self, node: Node) -> str:
        if not isinstance(node.value, str):
            raise Problem("`use` must be a path", "Write it like `use: support.eval.yaml`.")
        if is_ref(node.value):
            return resolve(self._project, "prompts", node.value).path(EVAL)
        return self._project.files.find(node.value, node.source.file)

    def _by_alias(self, judges: Node) -> dict[str, Node]:
        nodes: dict[str, Node] = {}
        for node in judges:
            alias = node["alias"].spelling
            if alias in nodes:
                self._findings.error(f"two judges are called `{alias}`", "Give each its own alias.", node.source)
            nodes.setdefault(alias, node)
        return nodes

    def _bring_along(self, spec: AssertionSpec, theirs: dict[str, Node], ours: dict[str, Node]) -> None:
        for alias in sorted(judges_read(spec.definition, theirs)):
            first = ours.setdefault(alias, theirs[alias])
            if first.source != theirs[alias].source:
                message = f"`{spec.source.file}` has a judge called `{alias}` too, and an assertion from there reads it"
                self._findings.error(message, "Rename this one.", first.source)

    def _judge(self, node: Node) -> Prompt:
        project = self._project
        spec = self._findings.read(JudgeSpec, node)
        read = read_judge(project, self._findings, spec, node)
        named = ModelList(spec.prompt.model or [], node["prompt"]["model"])
        default = project.config.defaults.judge
        fallback = ModelList.of_names([default] if default else [], project.node["defaults"]["judge"])
        (prompt,) = self._chooser.choose(read, named, fallback).values()
        return prompt


def _with_label(offered: list[_Written], label: Node, path: str) -> _Written:
    matches = [each for each in offered if each.assertion["label"].spelling == label.spelling]
    if len(matches) > 1:
        message = f"several assertions of `{path}` have the label `{label.spelling}`"
        raise Problem(message, "Give each its own label there.", label.source)
    if not matches:
        labels = [each.assertion["label"].spelling for each in offered if each.assertion["label"].value]
        hint = suggest(label.spelling, labels) or "Give the assertion that label there."
        raise Problem(f"`{path}` has no assertion with the label `{label.spelling}`", hint, label.source)
    return matches[0]


def _overridden(assertion: Node, overrides: dict[str, Any], entry: Node) -> Node:
    """It stands at the `use` entry, because that is where a mistake in it must be corrected."""
    replaced = {to_snake(key) for key in overrides}
    kept = {key: value for key, value in assertion.value.items() if to_snake(key) not in replaced}
    return Node(kept | overrides, entry.source)
