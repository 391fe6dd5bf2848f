"""A baseline that is run again, on today's cases, and is graded by today's assertions and judges."""

from abc import abstractmethod
from collections.abc import Sequence

from promptjury.common.problems import Problem
from promptjury.comparison.base_cases import cases_for_the_base
from promptjury.comparison.changes import Side, first_changed_line, joined_diffs, prompt_diff
from promptjury.comparison.fields import output_fields
from promptjury.comparison.loosening import loosened_suite
from promptjury.comparison.reading import OldSuites
from promptjury.comparison.rows import RowPairs
from promptjury.comparison.runs import RunPairs, SuiteRun
from promptjury.comparison.sides import Baselines, Head, Pairing
from promptjury.model.comparison import Comparison
from promptjury.model.suite import Case, Suite
from promptjury.model.variant import Variant
from promptjury.project.project import Project
from promptjury.providers.applications.config import NO_BASELINE


class LiveBaselines(Baselines):
    def __init__(self, today: Project, label: str, suites: Sequence[Suite]) -> None:
        self.label = label
        self._today = today
        self._todays_suites: dict[str, list[Suite]] = {}
        """By the path of their manifest."""
        for suite in suites:
            self._todays_suites.setdefault(suite.source.file, []).append(suite)

    @abstractmethod
    def _old_suites(self, suite: Suite) -> OldSuites | None:
        """What the baseline has of the suite's manifest. Raises Problem."""

    @abstractmethod
    def _why_absent(self) -> str:
        """Why a suite that the baseline does not have is exempt."""

    @abstractmethod
    def _complete(self, head: Head, old: Suite, variant: Variant) -> Pairing:
        """Add what else belongs to the baseline, beside its prompt, its model and its rows."""

    def _find_side(self, head: Head) -> Pairing:
        try:
            old_suites = self._old_suites(head.suite)
        except Problem as problem:
            return self._unavailable(f"the project cannot be read at {self.label}: {str(problem).rstrip('.')}")
        if old_suites is None:
            return self._new(self._why_absent())
        if self._has_no_baseline(head):
            return self._exempt(f"the application `{head.model}` has `baseline: none`")
        if old_suites.error or not old_suites.suites:
            return self._unavailable(f"the prompt cannot be read at {self.label}: {old_suites.error}")

        old_run = self._pair_runs(head, old_suites).old_run(head.suite, head.model)
        if old_run is None:
            return self._new(f"the prompt is new to the suite since {self.label}")
        old = old_run.suite
        if bool(old.output) != bool(head.suite.output):
            return self._unavailable(f"only one of this suite and its copy at {self.label} grades stored outputs")
        if not (head.suite.output or head.model_chosen or old.prompt.models):
            return self._unavailable(f"the suite has no model at {self.label}")
        model = self._old_model(head, old_run)
        if model is None:
            return self._new(f"the model is new to the suite since {self.label}")

        rows = _pair_rows(old, head.suite)
        variant = Variant(
            prompt=old.prompt,
            model=model,
            output=old.output,
            cases=cases_for_the_base(rows, old, head.suite),
            new_case_ids=tuple(case.id for case in rows.added),
        )
        return self._complete(head, old, variant)

    def _loosened(self, head: Head) -> list[str]:
        try:
            old_suites = self._old_suites(head.suite)
        except Problem:
            return []
        if old_suites is None or not old_suites.suites:
            return []
        runs = self._pair_runs(head, old_suites)
        old_run = runs.old_run(head.suite, head.model) or SuiteRun(old_suites.suites[0], None)
        changes = loosened_suite(old_run.suite, head.suite, _pair_rows(old_run.suite, head.suite))
        return changes + runs.losses(head.suite) + self._loosened_elsewhere(head, old_run)

    def _pair_runs(self, head: Head, old_suites: OldSuites) -> RunPairs:
        todays_suites = self._todays_suites[head.suite.source.file]
        return RunPairs(old_suites.suites, todays_suites, model_chosen=head.model_chosen)

    def _loosened_elsewhere(self, head: Head, old: SuiteRun) -> list[str]:
        """How the change weakens the gate outside the suite's own files."""
        return []

    def _has_no_baseline(self, head: Head) -> bool:
        return not head.suite.output and self._today.provider(head.model).config.baseline == NO_BASELINE

    def _named_baseline(self, head: Head) -> str | None:
        """The other target that an application's entry names as its `baseline`."""
        if head.suite.output:
            return None
        name = self._today.provider(head.model).config.baseline
        return None if name in (None, NO_BASELINE, head.model) else self._today.full_name(name or "")

    def _old_model(self, head: Head, old: SuiteRun) -> str | None:
        named = self._named_baseline(head)
        if named:
            return named
        if head.suite.output or head.model_chosen:
            return head.model
        return old.model

    def _comparison(self, old: Side, new: Side) -> Comparison:
        return Comparison(
            baseline=self.label,
            model=old.model,
            prompt_diff=joined_diffs(prompt_diff(old, new)),
            changed_at=first_changed_line(old, new),
        )


def _pair_rows(old: Suite, new: Suite) -> RowPairs[Case]:
    return RowPairs(old.cases, new.cases, output_fields(old) | output_fields(new))
