"""One manifest, and all that it names, to a Suite."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace
from pydantic.alias_generators import to_snake

from promptjury.common.mistakes import Mistakes, changed, read_settings
from promptjury.common.problems import Problem, Severity, Source
from promptjury.common.values import MISSING
from promptjury.loading.assertions import fields_read, fields_read_by, read_assertions
from promptjury.loading.cases import CaseReader
from promptjury.loading.datasets.dataset import read_dataset
from promptjury.loading.manifest.prompt import TEXT_KEYS, PromptSpec
from promptjury.loading.manifest.suite import Manifest
from promptjury.loading.policies import read_gate
from promptjury.loading.prompts import PromptReader
from promptjury.model.suite import (
    AssertionSpec,
    Calibration,
    Case,
    Classifier,
    Conversation,
    Expression,
    Prompt,
    Sampling,
    SimulatedUser,
    Suite,
)
from promptjury.project.discovery import SuiteFile
from promptjury.project.findings import Findings
from promptjury.project.project import CONFIG, Project
from promptjury.project.versions import DRAFT, MODEL_CONFIG
from promptjury.syntax.nodes import Node
from promptjury.targets.rendering import variables_of
from promptjury.templating import BLANK

# What else is unknown while a key has a mistake in it.
_HIDES: dict[str, tuple[str, ...]] = dict.fromkeys((*TEXT_KEYS, "select", "syntax", "inputs"), ("text",)) | {
    "prompt": ("text", "model", "vars", "output_schema"),
    "ref": ("text", "model", "output_schema"),
    "target": ("model",),
    "dataset": ("cases",),
}


class SuiteReader:
    """Puts each mistake among the findings and reads on; raises Reported where nothing more can be read.

    `node` stands in for the manifest's own content, to read it with a key changed.
    """

    def __init__(self, project: Project, findings: Findings, entry: SuiteFile, node: Node | None = None) -> None:
        self.project, self.findings, self.entry = project, findings, entry
        self.unread: set[str] = set()
        """The keys that a mistake hides, in whole or in part: what seems to be missing may be there."""
        with findings.needing(Source(entry.path)):
            self.node = node or project.parse(entry.path)
            if not isinstance(self.node.value, dict):
                message = "the suite is empty" if self.node.value is None else "a suite is a mapping of keys to values"
                raise Problem(message, "Give it a `prompt`, `cases` and `assertions`.")
        self.manifest = self._sound_keys()
        # A version's eval is saved before its model and its dataset are settled.
        self._unsettled: Severity = "note" if entry.version else "error"

    def _sound_keys(self) -> Manifest:
        """The manifest less each of its own keys, and of its prompt's, that has a mistake in it."""
        data = self.node.value
        while True:
            try:
                return read_settings(Manifest, data, lambda path, _: self.node.at(path).spelling)
            except Mistakes as failure:
                if data is self.node.value:  # later ones follow from what was left out
                    self.findings.record(failure, self.node)
                for path in {each.path[: 1 + (each.path[0] == "prompt")] for each in failure.mistakes}:
                    data = changed(data, path, MISSING)
                for mistake in failure.mistakes:
                    in_prompt = mistake.path[0] == "prompt" and len(mistake.path) > 1
                    is_outermost = len(mistake.path) == 1 + in_prompt or bool(mistake.meant and len(mistake.meant) == 1)
                    for key in (to_snake(str(mistake.path[in_prompt])), str(mistake.meant[-1]) if is_outermost and mistake.meant else None):
                        self.unread.update(_HIDES.get(key, [key]) if key else ())

    def suite(self, models: Iterable[str] = ()) -> Suite:
        """`models` replace the suite's own."""
        project, findings, manifest, node = self.project, self.findings, self.manifest, self.node
        if version := self.entry.version:
            with findings.at(node):
                version.verify()
        if (gate := read_gate(project, findings, manifest, node)).policy is None and manifest.policy:
            self.unread.add("policy")
        default_judge = None
        with findings.at(project.node["defaults"]["judge"]):
            default_judge = project.config.defaults.judge and project.full_name(project.config.defaults.judge)
        classes = (node["classification"][key] for key in ("expected", "predicted"))
        suite = Suite(
            name=self.entry.name,
            source=Source(self.entry.path),
            argument=self.entry.path,
            version=version.number if version else None,
            project=manifest.project,
            description=manifest.description,
            prompt=self.prompt(models),
            conversation=self._conversation(default_judge),
            output=_expression(node["output"]) if manifest.output else None,
            transform=_expression(node["transform"]) if manifest.transform else None,
            calibration=self._calibration(),
            judges=self._judges(),
            default_judge=default_judge,
            assertions=self._assertions(),
            sampling=Sampling(**manifest.sampling.model_dump()) if manifest.sampling else Sampling(),
            gate=gate,
            classifier=Classifier(*(Expression(each.spelling, each.text_source) for each in classes))
            if manifest.classification
            else None,
        )
        return self._with_cases(suite)

    def prompt(self, models: Iterable[str] = ()) -> Prompt:
        project, target, node, version = self.project, self.manifest.target, self.node, self.entry.version
        spec = self.manifest.prompt or PromptSpec.model_construct()
        reader = PromptReader(project, self.findings, spec, node["prompt"], self.unread, version)
        prompt = reader.read((project.config.defaults.model or [], project.node["defaults"]["model"]))
        if self.manifest.output:
            return replace(prompt, models=())
        if target:
            if version:
                hint = f"Name it as the `provider` in the version's {MODEL_CONFIG}."
                self.findings.error("a version's eval sets no `target`", hint, node["target"].source)
            elif spec.model:
                self.findings.error("a suite has a `target` or a `prompt.model`", "Keep one.", node["target"].source)
            prompt = replace(prompt, models=(target,), model_source=node["target"].source)
        with self.findings.needing(None):
            chosen = [project.full_name(model) for model in models]
        with suppress(Problem):  # a model cannot stand in for an application
            if target and project.provider(target).is_application:
                chosen = [model for model in chosen if project.provider(model).is_application]
        return self._with_full_names(replace(prompt, models=tuple(chosen) or prompt.models), reader)

    def _with_full_names(self, prompt: Prompt, reader: PromptReader) -> Prompt:
        names = []
        for model in prompt.models:
            try:
                names.append(self.project.full_name(model))
            except Problem as problem:
                self.findings.add(self._unsettled, problem, prompt.model_source)
        if not prompt.models and "model" not in reader.unread:
            lack = Problem("this prompt has no model", f"Add `model: PROVIDER/MODEL`, or a default in {CONFIG}.")
            if version := reader.version:
                command = f"version set-model-config {version._replace(number=DRAFT).ref} --provider NAME --model NAME"
                hint = f"Set one{'' if version.number == DRAFT else ' in a new draft'}: `promptjury {command}`."
                lack = Problem(f"{version.ref} has no model config", hint)
            self.findings.add("note" if version else self._unsettled, lack, prompt.source)
        return replace(prompt, models=tuple(dict.fromkeys(names)))

    def _conversation(self, default_model: str | None) -> Conversation | None:
        spec = self.manifest.conversation
        node = self.node["conversation"]
        if spec is None:
            return None
        if spec.user is None:
            return Conversation(turns=_expression(node["turns"]))
        with self.findings.at(node["user"]["model"]):
            model = self.project.full_name(spec.user.model) if spec.user.model else default_model
            if model is None:
                raise Problem("no model is named to play the user", "Add `model: PROVIDER/MODEL`.")
            return Conversation(user=SimulatedUser(spec.user.goal, model, spec.user.max_turns, spec.user.parameters))
        return None

    def _calibration(self) -> Calibration | None:
        spec = self.manifest.calibration
        if spec is None:
            return None
        return Calibration(spec.assertion, _expression(self.node["calibration"]["label"]), spec.minimum)

    def _judges(self) -> dict[str, Prompt]:
        judges: dict[str, Prompt] = {}
        name = self.project.config.defaults.judge
        default = [name] if name else [], self.project.node["defaults"]["judge"]
        for spec, node in zip(self.manifest.judges or [], self.node["judges"], strict=False):
            if spec.alias in judges:
                hint = "Give each its own alias."
                self.findings.error(f"two judges are called `{spec.alias}`", hint, node["alias"].source)
            reader = PromptReader(self.project, self.findings, spec.prompt, node["prompt"], set(), None)
            prompt = reader.read(default, (spec.input_mapping, node["input_mapping"]) if spec.input_mapping else None)
            judges.setdefault(spec.alias, self._with_full_names(prompt, reader))
        return judges

    def _assertions(self) -> tuple[AssertionSpec, ...]:
        if not self.manifest.assertions:
            return ()
        specs = read_assertions(self.project, self.findings, self.node["assertions"], templated=True)
        if len(specs) < len(self.manifest.assertions):
            self.unread.add("assertions")
        return specs

    def _with_cases(self, suite: Suite) -> Suite:
        findings, dataset = self.findings, self.manifest.dataset
        searched = set(BLANK.findall(str([spec.definition.get("value") for spec in suite.assertions])))
        reader, errors = CaseReader(self.project, findings, sorted(searched), suite.prompt.tools_field), findings.errors
        cases, schema = list[Case](), None
        if dataset and (dataset.file or dataset.ref):
            with findings.at(node := self.node["dataset"]):
                cases, schema = read_dataset(reader, dataset, node, _fields_read(suite), suite.prompt.vars)
        cases += reader.read(self.node["cases"])
        if findings.errors > errors:
            self.unread.add("cases")
        if not cases and "cases" not in self.unread:
            hint = (
                "Pin a dataset with `dataset.ref`." if suite.version else "Add `cases`, or a `dataset` with a `file`."
            )
            place = self.node["dataset" if "dataset" in self.node.value else "cases"]
            findings.add(self._unsettled, Problem("the suite has no case", hint), place.source)
        return replace(suite, cases=tuple(cases), case_schema=schema)


def _expression(node: Node) -> Expression:
    return Expression(node.spelling, node.text_source)


def _fields_read(suite: Suite) -> set[str]:
    """The names that a table's header is expected to have."""
    prompts = (suite.prompt, *suite.judges.values())
    names = {name for prompt in prompts for part in prompt.parts if part.inputs is None for name in variables_of(part)}
    names |= fields_read(suite.assertions)
    formulas = [formula for prompt in prompts for part in prompt.parts for formula in (part.inputs or {}).values()]
    formulas += [suite.classifier.expected, suite.classifier.predicted] if suite.classifier else []
    for formula in formulas:
        with suppress(Problem):  # the checks report it
            names |= fields_read_by(formula.text)
    return names - {"case", "judge", "response"}
