"""A git commit as the baseline: its prompt, its rows, its provider entry and its code."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from promptjury.common.problems import Problem
from promptjury.common.values import count, some_of
from promptjury.comparison.ancestry import Ancestry
from promptjury.comparison.changed_files import ChangedFiles
from promptjury.comparison.changes import Side, code_diff, first_changed_line_of_code, joined_diffs
from promptjury.comparison.config_changes import loosened_candidate, loosened_config
from promptjury.comparison.entries import base_entry, differing_settings, shapes_answers_alike
from promptjury.comparison.live import LiveBaselines
from promptjury.comparison.reached_files import grading_code
from promptjury.comparison.reading import OldSuites
from promptjury.comparison.repository_changes import changed_workflows, removed_projects
from promptjury.comparison.runs import SuiteRun
from promptjury.comparison.sides import Head, Pairing
from promptjury.model.comparison import Comparison
from promptjury.model.suite import Prompt, Suite
from promptjury.model.variant import Variant
from promptjury.project.project import Project
from promptjury.project.revision import Revision
from promptjury.project.sources import is_program
from promptjury.providers import ProviderConfig

_APPLICATION_HINT = (
    "The baseline runs in a fresh checkout. If it needs files that git does not have, list them under the "
    "application's `link`, or build them with `setup`. `baseline: none` turns the comparison off"
)
_CODE_HINT = (
    "The baseline's code runs in a fresh checkout. If it needs files that git does not have, list them under `link` "
    "in promptjury.yaml"
)


class GitRevision(LiveBaselines):
    def __init__(self, today: Project, revision: Revision, name: str, suites: Sequence[Suite]) -> None:
        super().__init__(today, name[:10] if revision.commit.startswith(name) else name, suites)
        self._revision = revision
        self._suites = suites
        self._ancestry = Ancestry(today, revision)
        self._changed = ChangedFiles(revision, today)

    def notices(self) -> list[str]:
        try:
            suites = self._ancestry.removed(self._suites)
            projects = removed_projects(self._ancestry.base, self._revision, self._today.files)
        except Problem:  # Each run says that the base's project cannot be read.
            return []
        notices = []
        for noun, names in (("suite", suites), ("project", projects)):
            if names:
                notices.append(f"This change loosens the gate: {count(len(names), noun)} removed ({some_of(names)}).")
        workflows = changed_workflows(self._revision, self._today.files)
        if workflows:
            notices.append(f"This change may loosen the gate: it changes how {some_of(workflows)} runs promptjury.")
        return notices

    def _old_suites(self, suite: Suite) -> OldSuites | None:
        return self._ancestry.ancestor(suite)

    def _why_absent(self) -> str:
        return f"the suite is new since {self.label}"

    def _complete(self, head: Head, old: Suite, variant: Variant) -> Pairing:
        variant = replace(variant, commit=self._revision.commit, folder=self._ancestry.base.path())
        if head.suite.output:
            return Pairing(variant, Comparison(baseline=self.label))

        new_entry = self._today.provider(head.model).config
        old_entry = self._own_entry(head, variant)
        old_settings, new_settings = differing_settings(old_entry or new_entry, new_entry)
        comparison = self._comparison(
            Side(variant.prompt, variant.model, old_settings), Side(head.suite.prompt, head.model, new_settings)
        )
        if old_entry and _is_same_server(old_entry, new_entry):
            if self._has_nothing_to_compare(head, old_entry, comparison):
                return self._without_the_bases_server(head)
            comparison.loosened = [f"both sides call the same server, so the code of {head.model} is not compared"]
        if old_entry and (old_entry != new_entry or _provider_name(variant.model) != _provider_name(head.model)):
            variant = replace(variant, own_entry_for=_provider_name(head.model))

        if new_entry.runs_code:
            variant = replace(variant, programs_changed=any(map(is_program, self._changed.sources(new_entry))))

        runs_application = old_entry is not None and old_entry.runs_code
        if runs_application or _has_code(variant.prompt) or _has_case_code(head.suite):
            changed = self._changed.sources(None if _has_code(variant.prompt) else new_entry)
            variant = replace(variant, own_code=bool(changed) or (runs_application and old_settings is not None))
            comparison.base_hint = _APPLICATION_HINT if runs_application else _CODE_HINT
            self._show_changed_code(comparison, changed)
        comparison.identical = not (comparison.prompt_diff or variant.own_code or variant.cases)
        return Pairing(variant, comparison)

    def _own_entry(self, head: Head, variant: Variant) -> ProviderConfig | None:
        """None where today's entry serves the base too."""
        if self._named_baseline(head):
            return None
        try:
            return base_entry(self._today, head.model, self._ancestry.base, variant.model)
        except Problem:  # `--model` named a provider that the base does not have.
            return None

    def _has_nothing_to_compare(self, head: Head, old: ProviderConfig, comparison: Comparison) -> bool:
        """On a shared server, only another entry is compared, or another prompt if the entry asks for that."""
        new = self._today.provider(head.model).config
        compares_prompts = new.baseline == head.model and comparison.prompt_diff
        return shapes_answers_alike(old, new) and not compares_prompts

    def _without_the_bases_server(self, head: Head) -> Pairing:
        why = (
            f"nothing serves the baseline's code of `{head.model}`. Give its entry `start`, or a `baseline` target "
            "that does. `baseline: none` turns the comparison off"
        )
        return self._unavailable(why) if head.regression == "fail" else self._exempt(why)

    def _show_changed_code(self, comparison: Comparison, changed: list[str]) -> None:
        shown = [path for path in changed if self._changed.can_be_shown(path)]
        diff = code_diff(self._revision, self._today.files, shown)
        comparison.prompt_diff = joined_diffs(comparison.prompt_diff, diff)
        if comparison.changed_at is None:
            comparison.changed_at = first_changed_line_of_code(self._revision, self._today.files, shown)

    def _loosened_elsewhere(self, head: Head, old: SuiteRun) -> list[str]:
        base = self._ancestry.base
        changes = loosened_config(base, self._today, head.suite)
        changed_graders = [path for path in sorted(grading_code(base, old.suite)) if path in self._changed.paths]
        if changed_graders:
            changes.append(f"code that grades was changed ({some_of(changed_graders)})")
        if not head.suite.output:
            old_model = old.model or head.model
            with suppress(Problem):
                changes += loosened_candidate(base.provider(old_model), self._today, head.model, self._changed)
        return changes


def _is_same_server(old: ProviderConfig, new: ProviderConfig) -> bool:
    """Whether both sides call one server that promptjury does not start, and so run the same code."""
    if not (old.url and new.url) or old.start or new.start:
        return False
    return old.url.split("/")[:3] == new.url.split("/")[:3]


def _provider_name(model: str) -> str:
    return model.partition("/")[0]


def _has_code(prompt: Prompt) -> bool:
    return prompt.builder is not None or any(handler.code for handler in prompt.handlers.values())


def _has_case_code(suite: Suite) -> bool:
    return any(handler.code for case in suite.cases for handler in case.handlers.values())
