"""An earlier run as the baseline. Its outputs are graded again by today's assertions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from promptjury.common.problems import Problem
from promptjury.common.values import count, some_of
from promptjury.comparison.fields import output_fields
from promptjury.comparison.gate_changes import loosened_gate
from promptjury.comparison.rows import RowPairs
from promptjury.comparison.sides import Baselines, Head, Pairing, counterpart
from promptjury.grading.assertion import Assertion, make_ids_unique
from promptjury.model.comparison import Comparison
from promptjury.model.messages import Document, Message
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.model.suite import Case, Suite
from promptjury.model.transcript import Transcript
from promptjury.model.variant import StoredBaseline
from promptjury.storage.history import lineage


class _StoredRow(NamedTuple):
    id: str
    digest: str
    variables: dict[str, Any]
    messages: tuple[Message, ...]
    documents: tuple[Document, ...]
    transcripts: list[Transcript | None]

    @classmethod
    def of(cls, result: CaseResult) -> "_StoredRow":
        transcripts = [attempt.transcript(result.messages) for attempt in result.attempts]
        return cls(result.id, result.digest, result.variables, result.messages, result.documents, transcripts)


class StoredRuns(Baselines):
    def __init__(self, label: str, runs: list[Run], suites: Sequence[Suite]) -> None:
        self.label = label
        self._runs = runs
        stored_names = {lineage(run.suite) for run in runs}
        if stored_names.isdisjoint(lineage(suite.name) for suite in suites):
            raise Problem(f"{label} holds none of these suites", f"It holds {some_of([run.suite for run in runs])}.")

    def _find_side(self, head: Head) -> Pairing:
        old = self._earlier_run(head)
        if old is None:
            return self._exempt(f"there is no such run in {self.label}")
        if old.outputs_omitted:
            return self._unavailable("the stored run omits its outputs")

        rows = RowPairs([_StoredRow.of(result) for result in old.results], head.suite.cases, output_fields(head.suite))
        transcripts = {}
        edited_ids = []
        for row, case in rows.pairs:
            if row.digest == case.digest or not (rows.edited_fields(row, case) or _has_other_input(row, case)):
                transcripts[case.id] = row.transcripts
            else:
                edited_ids.append(case.id)
        by_content = {row.digest: row for row, _ in rows.pairs}
        for case in rows.added:
            if case.digest in by_content:  # It is a copy of another case.
                transcripts[case.id] = by_content[case.digest].transcripts
        comparison = Comparison(baseline=self.label, model=old.model, screen_only=True)
        return Pairing(StoredBaseline(transcripts, tuple(edited_ids)), comparison)

    def _loosened(self, head: Head) -> list[str]:
        old = self._earlier_run(head)
        if old is None:
            return []
        changes = loosened_gate(old.gate, head.suite.gate, every_case=not head.suite.filtered)
        lost_assertions = _lost_assertions(old, head.suite)
        if lost_assertions:
            changes.append(
                f"{count(len(lost_assertions), 'assertion')} removed or changed ({some_of(lost_assertions)})"
            )
        lost_cases = old.summary.total - len(head.suite.cases)
        if lost_cases > 0 and not head.suite.filtered:
            changes.append(f"it has {count(lost_cases, 'case')} fewer than the stored run")
        return changes

    def _earlier_run(self, head: Head) -> Run | None:
        return stored_counterpart(self._runs, head.suite.name, head.model, head.suite.prompt.models)


def stored_counterpart(runs: Sequence[Run], suite: str, model: str, todays_models: Sequence[str]) -> Run | None:
    """The earlier run of this suite, or of another version of its prompt, with this model or the one it replaced."""
    candidates = [run for run in runs if run.suite == suite]
    if not candidates:
        candidates = [run for run in runs if lineage(run.suite) == lineage(suite)]
    by_model = {run.model: run for run in candidates}
    old_model = counterpart(model, todays_models, list(by_model))
    return by_model[old_model] if old_model else None


def _lost_assertions(old: Run, suite: Suite) -> list[str]:
    """The labels of the assertions that graded every stored case, and whose ids the suite no longer has."""
    graded = [
        {each.id: each.label for each in result.attempts[0].assertions} for result in old.results if result.attempts
    ]
    if not graded:
        return []
    todays = [Assertion(spec.definition, templated=True) for spec in suite.assertions]
    todays += [Assertion(spec.definition) for spec in suite.cases[0].assertions]
    make_ids_unique(todays)
    lost_ids = set(graded[0]).intersection(*graded) - {assertion.id for assertion in todays}
    lost_ids -= {"", "max_steps"}  # The first release stored no ids, and `max_steps` is no assertion of the suite.
    return [label for assertion_id, label in graded[0].items() if assertion_id in lost_ids]


def _has_other_input(row: _StoredRow, case: Case) -> bool:
    """Whether the case's conversation or documents differ from those that the stored run sent."""
    sent = [(message.role, message.content) for message in row.messages]
    own = [(message.role, message.content) for message in case.messages]
    if own and sent[-len(own) :] != own:
        return True
    return [document.digest for document in row.documents] != [document.digest for document in case.documents]
