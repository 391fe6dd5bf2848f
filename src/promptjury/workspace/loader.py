"""One manifest, and all that it names, to a Suite."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from promptjury.common.problems import Problem, Source
from promptjury.metrics.assertion import Assertion
from promptjury.workspace.assertions import read_assertions
from promptjury.workspace.cases import CaseReader
from promptjury.workspace.datasets import fields_read_by, read_dataset
from promptjury.workspace.discovery import Entry
from promptjury.workspace.findings import Findings
from promptjury.workspace.manifest import Manifest, PromptSpec
from promptjury.workspace.nodes import Node
from promptjury.workspace.policies import read_gate
from promptjury.workspace.project import Project
from promptjury.workspace.prompts import PromptReader
from promptjury.workspace.rendering import variables_of
from promptjury.workspace.suite import Case, Classifier, Formula, Prompt, Sampling, Suite


class SuiteReader:
    """Puts each mistake among the findings and reads on; raises Reported where nothing more can be read.

    `node` stands in for the manifest's own content, to read it with a key changed.
    """

    def __init__(self, project: Project, findings: Findings, entry: Entry, node: Node | None = None) -> None:
        self.project, self.findings, self.entry = project, findings, entry
        with findings.needing(Source(entry.path)):
            self.node = node or project.parse(entry.path)
            if self.node.value is None:
                raise Problem("the suite is empty", "Give it a `prompt`, `cases` and `assertions`.")
        self.manifest = findings.read(Manifest, self.node)

    def suite(self, models: Iterable[str] = ()) -> Suite:
        """`models` replace the suite's own."""
        project, findings, manifest, node, version = (
            self.project,
            self.findings,
            self.manifest,
            self.node,
            self.entry.version,
        )
        if version:
            with findings.at(node):
                version.verify()
        classes = (
            Formula(each.spelling, each.text_source)
            for each in map(node["classification"].__getitem__, ("expected", "predicted"))
        )
        suite = Suite(
            name=self.entry.name,
            source=Source(self.entry.path),
            argument=self.entry.path,
            version=version.number if version else None,
            project=manifest.project,
            description=manifest.description,
            prompt=self.prompt(models),
            judges=self._judges(),
            default_judge=project.config.defaults.judge,
            assertions=read_assertions(project, findings, node["assertions"], templated=True),
            sampling=Sampling(**manifest.sampling.model_dump()) if manifest.sampling else Sampling(),
            gate=read_gate(project, findings, manifest, node),
            classifier=Classifier(*classes) if manifest.classification else None,
        )
        with findings.at(project.node["defaults"]["judge"]):
            suite = replace(suite, default_judge=suite.default_judge and project.full_name(suite.default_judge))
        return self._with_cases(suite)

    def prompt(self, models: Iterable[str] = ()) -> Prompt:
        project, manifest, node = self.project, self.manifest, self.node
        spec = manifest.prompt or PromptSpec.model_construct()
        default = (
            project.config.defaults.model or [],
            project.node["defaults"]["model"] if project.config.defaults.model else node["prompt"],
        )
        prompt = PromptReader(project, self.findings, spec, node["prompt"], self.entry.version).read(default)
        if manifest.target:
            if spec.model:
                self.findings.error("a suite has a `target` or a `prompt.model`", "Keep one.", node["target"].source)
            prompt = replace(prompt, models=(manifest.target,), model_source=node["target"].source)
        if models := tuple(models):
            with self.findings.needing(None):  # a model cannot stand in for an application, nor the other way round
                is_application = bool(manifest.target) and project.provider(manifest.target or "").is_application
                models = tuple(
                    model for model in models if project.provider(model).is_application or not is_application
                )
            prompt = replace(prompt, models=models or prompt.models)
        return self._with_full_names(prompt)

    def _with_full_names(self, prompt: Prompt) -> Prompt:
        names = []
        for model in prompt.models:
            try:
                names.append(self.project.full_name(model))
            except (
                Problem
            ) as problem:  # in a version, a model that is not available does not keep the eval from being saved
                self.findings.add("note" if self.entry.version else "error", problem, prompt.model_source)
        if not prompt.models:
            versioned = self.entry.version or (prompt.parts and "/files/" in prompt.parts[0].source.file)
            hint = (
                "Set one with `promptjury version set-model-config`."
                if versioned
                else "Add `model: PROVIDER/MODEL`, or a default in promptjury.yaml."
            )
            self.findings.add(
                "note" if versioned else "error", Problem("this prompt has no model", hint), prompt.source
            )
        return replace(prompt, models=tuple(dict.fromkeys(names)))

    @cached_property
    def _default_judge(self) -> tuple[list[str], Node]:
        judge = self.project.config.defaults.judge
        return [judge] if judge else [], self.project.node["defaults"]["judge"]

    def _judges(self) -> dict[str, Prompt]:
        judges: dict[str, Prompt] = {}
        for spec, node in zip(self.manifest.judges or [], self.node["judges"], strict=True):
            if spec.alias in judges:
                self.findings.error(
                    f"two judges are called `{spec.alias}`", "Give each its own alias.", node["alias"].source
                )
            judges[spec.alias] = Prompt(
                source=node.source, model_source=node.source
            )  # known by name, even if unreadable
            with self.findings.at(node):
                mapping = (spec.input_mapping, node["input_mapping"]) if spec.input_mapping else None
                errors = self.findings.errors
                prompt = PromptReader(self.project, self.findings, spec.prompt, node["prompt"]).read(
                    self._default_judge, mapping
                )
                judges[spec.alias] = self._with_full_names(prompt)
                if len(prompt.models) > 1 or (not prompt.parts and self.findings.errors == errors):
                    raise Problem(
                        "a judge has one model and some text", "Give its prompt a `template` and one `model`."
                    )
        return judges

    def _with_cases(self, suite: Suite) -> Suite:
        findings, dataset = self.findings, self.manifest.dataset
        reader, cases, schema, errors = CaseReader(self.project, findings), list[Case](), None, findings.errors
        if dataset and (dataset.file or dataset.ref):
            with findings.at(self.node["dataset"]):
                cases, schema = read_dataset(
                    reader, dataset, self.node["dataset"], _fields_read(suite), suite.prompt.vars
                )
        cases += reader.read(self.node["cases"])
        if not cases and findings.errors == errors:
            hint = (
                "Pin a dataset with `dataset.ref`." if suite.version else "Add `cases`, or a `dataset` with a `file`."
            )
            findings.add(
                "note" if suite.version else "error", Problem("the suite has no case", hint), self.node["cases"].source
            )
        return replace(suite, cases=tuple(cases), case_schema=schema)


def formulas_of(prompt: Prompt) -> list[Formula]:
    return [formula for part in prompt.parts for formula in (part.inputs or {}).values()]


def _fields_read(suite: Suite) -> set[str]:
    """The names that a table's header is expected to have."""
    prompts = (suite.prompt, *suite.judges.values())
    names = {name for prompt in prompts for part in prompt.parts if part.inputs is None for name in variables_of(part)}
    names.update(*(Assertion(spec.definition, templated=True).variables for spec in suite.assertions))
    formulas = [formula for prompt in prompts for formula in formulas_of(prompt)]
    formulas += [spec.formula for spec in suite.assertions if spec.formula]
    formulas += [suite.classifier.expected, suite.classifier.predicted] if suite.classifier else []
    for formula in formulas:
        with suppress(Problem):  # the checks report it
            names |= fields_read_by(formula.text)
    return names - {"case", "judge", "response"}
