"""Pairing a manifest's runs with the baseline's, through new labels and replaced prompts or models."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from promptjury.common.values import digest, some_of
from promptjury.comparison.fields import prompt_content
from promptjury.comparison.sides import counterpart
from promptjury.model.suite import Suite


class SuiteRun(NamedTuple):
    suite: Suite
    model: str | None
    """None where the suite's own models do not say which one runs."""


class RunPairs:
    """`old` and `new` are the suites of one manifest. With `model_chosen`, `--model` replaces their models."""

    def __init__(self, old: Sequence[Suite], new: Sequence[Suite], *, model_chosen: bool) -> None:
        self._old = {suite.label: suite for suite in old}
        self._model_chosen = model_chosen
        todays_labels = {suite.label for suite in new}
        self._kept = [suite for suite in old if suite.label in todays_labels]

        # A run whose label is new is paired with one whose label is gone.
        self._relabelled: dict[tuple[str | None, str | None], SuiteRun] = {}
        self._removed = self._runs_of([suite for suite in old if suite.label not in todays_labels])
        self._added = self._runs_of([suite for suite in new if suite.label not in self._old])
        self._pair_by(lambda run: (run.model, digest(prompt_content(run.suite.prompt))))
        replaced = list(self._removed)
        self._pair_by(lambda run: (run.model, _text_of(run.suite)))
        self._pair_by(lambda run: _text_of(run.suite))
        self._pair_by(lambda run: run.model)
        self._pair_by(lambda run: None)
        if replaced:  # Where several runs took the place of one, each is compared with it.
            for run in self._added:
                self._relabelled[run.suite.label, run.model] = replaced[-1]

    def old_run(self, suite: Suite, model: str) -> SuiteRun | None:
        """None if the run was added beside those that the manifest had."""
        if suite.label in self._old:
            old = self._old[suite.label]
            return SuiteRun(old, counterpart(model, suite.prompt.models, old.prompt.models))
        is_own_model = model in self._models_of(suite)
        return self._relabelled.get((suite.label, model if is_own_model else None))

    def losses(self, suite: Suite) -> list[str]:
        """What is no longer tested. A prompt or a model that was replaced is compared, so it is not lost."""
        still_tested = [*self._kept, *(run.suite for run in self._relabelled.values())]
        texts = {_text_of(old) for old in still_tested}
        prompts = []
        models = []
        for run in self._removed:
            if _text_of(run.suite) not in texts:
                prompts.append(run.suite.label or run.suite.name)
            elif run.model:
                models.append(run.suite.label or run.model)

        old = self._old.get(suite.label)
        if old and not self._model_chosen and len(suite.prompt.models) < len(old.prompt.models):
            models += [model for model in old.prompt.models if model not in suite.prompt.models]

        losses = []
        for noun, names in (("prompts", prompts), ("models", models)):
            if names:
                losses.append(f"fewer {noun} are tested (no {some_of(list(dict.fromkeys(names)))})")
        return losses

    def _models_of(self, suite: Suite) -> Sequence[str | None]:
        if self._model_chosen or not suite.prompt.models:
            return [None]
        return suite.prompt.models

    def _runs_of(self, suites: Sequence[Suite]) -> list[SuiteRun]:
        return [SuiteRun(suite, model) for suite in suites for model in self._models_of(suite)]

    def _pair_by(self, key: Callable[[SuiteRun], object]) -> None:
        unpaired = []
        for run in self._added:
            old_keys = [key(old) for old in self._removed]
            if key(run) in old_keys:
                self._relabelled[run.suite.label, run.model] = self._removed.pop(old_keys.index(key(run)))
            else:
                unpaired.append(run)
        self._added = unpaired


def _text_of(suite: Suite) -> str:
    """Stands for the prompt's text, or for the code that builds it."""
    content = prompt_content(suite.prompt)
    return digest([content["parts"], content["builder"]])
