"""Reads one manifest, and all that it names, into its suites."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from promptjury.common.mistakes import Mistake
from promptjury.common.problems import Problem, Severity, Source, near
from promptjury.loading.candidates import CandidateReader
from promptjury.loading.cases import CaseReader, CaseRules
from promptjury.loading.conversations import read_conversation
from promptjury.loading.datasets.dataset import read_datasets
from promptjury.loading.expressions import read_expression
from promptjury.loading.fields import fields_read_by_suite, fields_searched_for
from promptjury.loading.graders import GraderReader
from promptjury.loading.manifests import read_manifest
from promptjury.loading.policies import fit_gate_to_cases, read_gate
from promptjury.model.suite import Calibration, Case, Classifier, Expression, Prompt, Sampling, Suite
from promptjury.project.discovery import SuiteFile
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node

T = TypeVar("T")

_CANDIDATE_KEYS = ("prompt", "target", "output")
_CASE_KEYS = ("dataset", "cases", "files")
_GRADING_KEYS = ("judges", "assertions", "transform", "classification", "calibration")
_GATE_KEYS = ("verdict", "policy", "known_failures")


class Phase(IntEnum):
    """The parts of a suite, in the order in which they depend on each other.

    A part is only checked if it and those before it were read with no mistake. Otherwise one mistake would be reported
    again as everything that seems to be missing because of it.
    """

    NOTHING = 0
    REQUESTS = 1
    """What is tested, and the cases."""
    GRADING = 2
    GATE = 3


class Loaded(NamedTuple):
    suites: list[Suite]
    """One for each label. They share everything but their names and prompts."""
    complete_through: Phase


class SuiteReader:
    """Puts each mistake among the findings, and reads on. Raises Reported if the file is no manifest at all.

    `node` stands in for the file's content, to read it with a key changed.
    """

    def __init__(self, project: Project, findings: Findings, entry: SuiteFile, node: Node | None = None) -> None:
        self.project = project
        self.findings = findings
        self.entry = entry
        with findings.needing(Source(entry.path)):
            self.node = node or project.parse(entry.path)
            self._keys = read_manifest(self.node)
        self.manifest = self._keys.manifest
        # A version's eval may be saved before its model and its dataset are settled.
        self._unsettled: Severity = "note" if entry.version else "error"

    def load(self, models: Sequence[str] = ()) -> Loaded:
        """`models` replace the manifest's own."""
        findings = self.findings
        self._report(self._keys.mistakes)
        self._report_todos()
        if version := self.entry.version:
            with findings.at(self.node):
                version.verify()

        errors = findings.errors
        prompts = self._prompts(models)
        suite = self._with_candidate(self._bare_suite())
        requests_failed = findings.errors > errors

        errors = findings.errors
        suite = self._with_grading(suite)
        grading_failed = findings.errors > errors

        errors = findings.errors
        suite = replace(suite, gate=read_gate(self.project, findings, self.manifest, self.node))
        gate_failed = findings.errors > errors

        errors = findings.errors
        suites = self._with_cases([_labelled(suite, label, prompt) for label, prompt in prompts.items()])
        cases_failed = findings.errors > errors

        if requests_failed or cases_failed or self._keys.mistakes_in("conversation", *_CASE_KEYS):
            return Loaded(suites, Phase.NOTHING)

        errors = findings.errors
        suites = [fit_gate_to_cases(findings, each, self.node) for each in suites]
        gate_failed = gate_failed or findings.errors > errors

        if grading_failed or self._keys.mistakes_in(*_GRADING_KEYS):
            return Loaded(suites, Phase.REQUESTS)
        if gate_failed or self._keys.mistakes_in(*_GATE_KEYS):
            return Loaded(suites, Phase.GRADING)
        return Loaded(suites, Phase.GATE)

    def suites(self, models: Sequence[str] = ()) -> list[Suite]:
        return self.load(models).suites

    def suite(self, models: Sequence[str] = (), *, label: str | None = None) -> Suite:
        """The suite that corresponds to a label, which may come from another revision of the manifest."""
        return _counterpart({suite.label: suite for suite in self.suites(models)}, label)

    def prompt(self, models: Sequence[str] = (), *, label: str | None = None) -> Prompt:
        """As `suite`, but it reads only the prompt, and so reports only the prompt's mistakes."""
        return _counterpart(self._prompts(models), label)

    def cases(self) -> tuple[Case, ...]:
        return self.suite().cases

    def _report(self, mistakes: list[Mistake]) -> None:
        for mistake in mistakes:
            self.findings.error(mistake.message, mistake.hint, self.node.at(mistake.path).source)

    def _report_todos(self) -> None:
        for index, todo in enumerate(self.manifest.todo):
            message = f"this suite is not finished: {todo.strip().removesuffix('.')}"
            self.findings.error(message, "Deal with it, and then delete this entry.", self.node["todo"][index].source)

    def _prompts(self, models: Sequence[str]) -> dict[str | None, Prompt]:
        """An empty prompt stands in for one that cannot be read."""
        if mistakes := self._keys.mistakes_in(*_CANDIDATE_KEYS):
            self._report(mistakes)
            return {None: self._empty_prompt()}
        reader = CandidateReader(self.project, self.findings, self.manifest, self.node, self.entry.version)
        return reader.read(models) or {None: self._empty_prompt()}

    def _empty_prompt(self) -> Prompt:
        source = self.node["prompt"].source
        return Prompt(source=source, model_source=source)

    def _bare_suite(self) -> Suite:
        manifest = self.manifest
        return Suite(
            name=self.entry.name,
            source=Source(self.entry.path),
            argument=self.entry.path,
            version=self.entry.version.number if self.entry.version else None,
            project=manifest.project,
            description=manifest.description,
            prompt=self._empty_prompt(),
            sampling=Sampling(**manifest.sampling.model_dump()) if manifest.sampling else Sampling(),
        )

    def _with_candidate(self, suite: Suite) -> Suite:
        if self.manifest.output is not None:
            suite = replace(suite, output=self._expression("output"))
        if spec := self.manifest.conversation:
            node = self.node["conversation"]
            with self.findings.at(node):
                suite = replace(suite, conversation=read_conversation(self.project, self.findings, spec, node))
        return suite

    def _with_grading(self, suite: Suite) -> Suite:
        manifest = self.manifest
        assertions, judges = GraderReader(self.project, self.findings, self._unsettled).read(manifest, self.node)
        suite = replace(suite, assertions=assertions, judges=judges)
        if default_judge := self.project.config.defaults.judge:
            with self.findings.at(self.project.node["defaults"]["judge"]):
                suite = replace(suite, default_judge=self.project.full_name(default_judge))
        if manifest.transform is not None:
            suite = replace(suite, transform=self._expression("transform"))
        if manifest.classification:
            expected = self._expression("classification", "expected")
            predicted = self._expression("classification", "predicted")
            suite = replace(suite, classifier=Classifier(expected, predicted))
        if spec := manifest.calibration:
            label = self._expression("calibration", "label")
            suite = replace(suite, calibration=Calibration(spec.assertion, label, spec.minimum))
        return suite

    def _expression(self, *path: str) -> Expression:
        return read_expression(self.findings, self.node.at(path))

    def _with_cases(self, suites: list[Suite]) -> list[Suite]:
        """The cases are read once, with what any of the suites needs of them."""
        files = self.manifest.files or []
        wanted = {spec.field for spec in files}
        variables: dict[str, Any] = {}
        tools_field = None
        for suite in suites:
            wanted |= fields_read_by_suite(suite)
            variables = suite.prompt.vars | variables
            tools_field = tools_field or suite.prompt.tools_field
        rules = CaseRules(self.entry.path, sorted(fields_searched_for(suites[0].assertions)), files, tools_field)
        reader = CaseReader(self.project, self.findings, rules)

        errors = self.findings.errors
        cases, schema = read_datasets(reader, self.manifest.dataset or [], self.node["dataset"], wanted, variables)
        if self.manifest.cases:
            cases += reader.read(self.node["cases"])
        if self.findings.errors == errors and not self._keys.mistakes_in(*_CASE_KEYS):
            self._check_cases(cases)
        return [replace(suite, cases=tuple(cases), case_schema=schema) for suite in suites]

    def _check_cases(self, cases: list[Case]) -> None:
        if not cases:
            hint = "Add `cases`, or a `dataset` with a `file`."
            if self.entry.version:
                hint = "Pin a dataset with `dataset.ref`."
            place = self.node["dataset" if "dataset" in self.node.value else "cases"]
            self.findings.add(self._unsettled, Problem("the suite has no case", hint), place.source)
            return
        for index, spec in enumerate(self.manifest.files or []):
            if not any(spec.field in case.fields for case in cases):
                hint = near(spec.field, cases[0].fields) or "List the names of the fields that hold paths."
                self.findings.error(f"no case has the field `{spec.field}`", hint, self.node["files"][index].source)


def _labelled(suite: Suite, label: str | None, prompt: Prompt) -> Suite:
    name = suite.name if label is None else f"{suite.name}[{label}]"
    return replace(suite, name=name, label=label, prompt=prompt)


def _counterpart(by_label: Mapping[str | None, T], label: str | None) -> T:
    """The one with that label, or else one that shares its prompt's or its model's label, or else the first."""
    if label in by_label:
        return by_label[label]
    for part in (label or "").split(","):
        for other, value in by_label.items():
            if other is not None and part in other.split(","):
                return value
    return next(iter(by_label.values()))
