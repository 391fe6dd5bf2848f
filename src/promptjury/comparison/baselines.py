"""What `--baseline` names, and for each run the side that it is compared with."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from promptjury.common.problems import Problem
from promptjury.common.values import count, some_of
from promptjury.comparison.ancestry import Ancestry
from promptjury.comparison.changes import first_changed_line, prompt_diff
from promptjury.comparison.loosening import loosened_gate, loosened_suite
from promptjury.loading.loader import SuiteReader
from promptjury.model.comparison import Comparison
from promptjury.model.run import Run
from promptjury.model.suite import Prompt, Suite
from promptjury.model.transcript import Transcript
from promptjury.model.variant import Baseline, NoBaseline, StoredBaseline, Variant
from promptjury.project.discovery import SuiteFile
from promptjury.project.findings import Findings, Reported
from promptjury.project.git import Revision
from promptjury.project.project import Project
from promptjury.project.versions import EVAL, Version, is_ref, resolve
from promptjury.storage.formats import names_a_report, read_report
from promptjury.storage.history import lineage
from promptjury.storage.store import Store

Pairing = tuple[Baseline | None, Comparison]


class Baselines(ABC):
    label: str

    @abstractmethod
    def pair(self, suite: Suite, model: str, *, model_chosen: bool) -> Pairing:
        """With `model_chosen`, the user picked the model, and both sides use it."""

    def notices(self) -> list[str]:
        return []

    def exempt(self, why: str, loosened: Sequence[str] = ()) -> Pairing:
        reason = f"not compared: {why}"
        return None, Comparison(baseline=self.label, exempt=why, status="passed", reason=reason, loosened=[*loosened])

    def _skipped(self, why: str) -> Pairing:
        return NoBaseline(why), Comparison(baseline=self.label)


def find_baselines(project: Project, store: Store, name: str, suites: Sequence[Suite]) -> Baselines:
    if is_ref(name) and "/" in name:
        return OtherVersion(project, resolve(project, "prompts", name), suites)
    if names_a_report(name):
        return StoredRuns(name, read_report(Path(name)).runs, suites)
    if stored := store.lookup(name):
        return StoredRuns(f"run {stored[0].batch.id}", [each.run() for each in stored], suites)
    try:
        return GitRevision(project, Revision(project.files.top, name), name)
    except Problem:
        hint = "Name a git revision that has been fetched, a version's ref, a run's id or a results.json."
        raise Problem(f"the baseline `{name}` was not found", hint) from None


def counterpart(model: str, now: Sequence[str], before: Sequence[str]) -> str | None:
    """The same model if the baseline has it, or else the one whose place it took, if it took one."""
    if model in before:
        return model
    dropped, added = [each for each in before if each not in now], [each for each in now if each not in before]
    return dropped[min(added.index(model), len(dropped) - 1)] if dropped else None


class StoredRuns(Baselines):
    def __init__(self, label: str, runs: list[Run], suites: Sequence[Suite]) -> None:
        self.label, self._runs = label, runs
        if not {lineage(run.suite) for run in runs} & {lineage(suite.name) for suite in suites}:
            raise Problem(f"{label} holds none of these suites", f"It holds {some_of([run.suite for run in runs])}.")

    def pair(self, suite: Suite, model: str, *, model_chosen: bool) -> Pairing:
        if not (old := stored_counterpart(self._runs, suite.name, model, suite.prompt.models)):
            return self.exempt(f"there is no such run in {self.label}")
        if old.outputs_omitted:
            return self._skipped("the stored run omits its outputs")
        by_content: dict[str, dict[str, list[Transcript | None]]] = {}
        for result in old.results:
            by_content.setdefault(result.digest, {})[result.id] = [
                attempt.transcript(result.messages) for attempt in result.attempts
            ]
        alike = ((case.id, by_content[case.digest]) for case in suite.cases if case.digest in by_content)
        stored = {name: replies.get(name) or next(iter(replies.values())) for name, replies in alike}
        loosened = list(loosened_gate(old.gate, suite.gate))
        if not suite.filtered and (fewer := old.summary.total - len(suite.cases)) > 0:
            loosened.append(f"{count(fewer, 'case')} fewer")
        return StoredBaseline(stored), Comparison(
            baseline=self.label, model=old.model, screen_only=True, loosened=loosened
        )


def stored_counterpart(runs: Sequence[Run], suite: str, model: str, models: Sequence[str]) -> Run | None:
    alike = [run for run in runs if run.suite == suite] or [run for run in runs if lineage(run.suite) == lineage(suite)]
    by_model = {run.model: run for run in alike}
    return by_model.get(counterpart(model, models, list(by_model)) or "")


class OtherPrompt(Baselines):
    """A baseline that is run again: its prompt, on today's cases, judges, assertions, endpoints and keys."""

    project: Project
    commit: str | None = None

    @abstractmethod
    def _reader(self, suite: Suite) -> SuiteReader | str:
        """Of the baseline's suite; or why it has none, which exempts this one. May raise Problem or Reported."""

    def pair(self, suite: Suite, model: str, *, model_chosen: bool) -> Pairing:
        try:
            if isinstance(reader := self._reader(suite), str):
                return self.exempt(reader)
            prompt = reader.prompt()
            readable = not reader.findings.errors
        except (Problem, Reported):
            return self._skipped(f"the suite cannot be read at {self.label}")
        baseline, comparison = (
            self._sides(suite, model, prompt, model_chosen, reader.project)
            if readable
            else self._skipped(f"the prompt cannot be read at {self.label}")
        )
        with suppress(Problem, Reported):  # what is wrong with the old cases does not matter any more
            old = reader.suite(suite.prompt.models if model_chosen else ())
            comparison.loosened = list(loosened_suite(old, suite))
        return baseline, comparison

    def _sides(self, suite: Suite, model: str, prompt: Prompt, model_chosen: bool, then: Project) -> Pairing:
        if suite.output:
            return Variant(prompt=prompt, model=model, commit=self.commit), Comparison(baseline=self.label)
        provider = self.project.provider(model)
        if provider.is_application:
            if not provider.config.baseline:
                return self.exempt(f"the application `{model}` has no `baseline` target")
            old_model = self.project.full_name(provider.config.baseline)
        elif model_chosen:
            old_model = model
        elif not prompt.models:
            return self._skipped(f"the suite has no model at {self.label}")
        elif not (named := counterpart(model, suite.prompt.models, prompt.models)):
            return self.exempt(f"the model is new to the suite since {self.label}")
        elif not (old_model := self._todays_name(named, then)):
            return self._skipped(f"the baseline's model `{named}` is not among today's providers")
        sides = prompt, old_model, suite.prompt, model
        comparison = Comparison(
            baseline=self.label, model=old_model, prompt_diff=prompt_diff(*sides), changed_at=first_changed_line(*sides)
        )
        return Variant(prompt=prompt, model=old_model, commit=self.commit), comparison

    def _todays_name(self, model: str, then: Project) -> str:
        """Empty if it cannot be called. Its provider's entry may have been renamed."""
        with suppress(Problem):
            return "" if self.project.provider(model).is_application else model
        old = then.provider(model)
        for name, entry in self.project.config.providers.items():
            if not old.is_application and (entry.type, entry.base_url) == (old.config.type, old.config.base_url):
                return f"{name}/{model.partition('/')[2]}"
        return ""


class GitRevision(OtherPrompt):
    def __init__(self, project: Project, files: Revision, name: str) -> None:
        self.project, self._ancestry, self.commit = project, Ancestry(project, files), files.commit
        self.label = name[:10] if files.commit.startswith(name) else name

    def _reader(self, suite: Suite) -> SuiteReader | str:
        return self._ancestry.earlier(suite) or f"the suite is new since {self.label}"

    def notices(self) -> list[str]:
        with suppress(Problem):
            if gone := [entry.name for entry in self._ancestry.removed()]:
                return [f"This change loosens the gate: {count(len(gone), 'suite')} removed ({some_of(gone)})."]
        return []


class OtherVersion(OtherPrompt):
    def __init__(self, project: Project, version: Version, suites: Sequence[Suite]) -> None:
        self.project, self._version, self.label = project, version, version.ref
        version.verify()
        if all(isinstance(self._reader(suite), str) for suite in suites):
            raise Problem(
                f"none of these suites tests a version of `{version.name}`", "Name another version of the same prompt."
            )

    def _reader(self, suite: Suite) -> SuiteReader | str:
        version, path, findings = self._version, suite.source.file, Findings(self.project.files)
        if lineage(suite.name) == lineage(version.ref):
            return SuiteReader(
                self.project, findings, SuiteFile(version.path(EVAL) if version.has(EVAL) else path, version)
            )
        node = self.project.parse(path)
        prompt = node["prompt"].value
        keys = prompt if isinstance(prompt, dict) else {"ref": prompt}
        if lineage(str(keys.get("ref"))) != lineage(version.ref):
            return f"the suite does not test a version of `{version.name}`"
        node.value["prompt"] = keys | {"ref": version.ref}
        return SuiteReader(self.project, findings, SuiteFile(path), node)
