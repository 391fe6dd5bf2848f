"""How a change edits a suite's cases. Both sides run today's cases, so no comparison of outputs would show it."""

from collections.abc import Iterator
from contextlib import suppress

from promptjury.common.problems import Problem
from promptjury.common.values import count, same, some_of
from promptjury.comparison.fields import Mentions, edited_keys, lost_assertions
from promptjury.comparison.rows import RowPairs
from promptjury.model.suite import Case, Prompt, Suite
from promptjury.targets.rendering import variables_of


def changed_cases(old: Suite, new: Suite, rows: RowPairs[Case], graded: Mentions) -> Iterator[str]:
    """`graded` has the names that the old suite's grading mentions."""
    if rows.removed and not new.filtered:
        yield _about([case.id for case in rows.removed], "{cases} removed")

    edits = _Edits(old, new, rows, graded)
    questions = {
        "what the assertions read was edited in {cases}": edits.has_new_expectation,
        "the input was edited in {cases}": edits.has_new_input,
        "metadata that the gate reads was edited in {cases}": edits.has_new_gate_metadata,
        "assertions removed or changed in {cases}": edits.has_lost_an_assertion,
        "{cases} took the id of a known failure": edits.is_newly_excused,
    }
    for sentence, question in questions.items():
        case_ids = [row.id for row, case in rows.pairs if question(row, case)]
        if case_ids:
            yield _about(case_ids, sentence)


class _Edits:
    """Each question is about one of the base's rows, and the case that it became."""

    def __init__(self, old: Suite, new: Suite, rows: RowPairs[Case], graded: Mentions) -> None:
        self._old_vars = old.prompt.vars
        self._new = new
        self._rows = rows
        self._graded = graded
        self._prompt_variables = _variables_of(old.prompt)
        self._in_the_prompt = Mentions(old.prompt.parts)
        self._known_failures = {known.id for known in new.gate.known_failures}

    def has_new_expectation(self, row: Case, case: Case) -> bool:
        if row.digest == case.digest:
            return False
        lost = row.variables.keys() - {*case.fields, *self._rows.renamed_fields, *self._new.prompt.vars}
        changed = lost | self._rows.edited_fields(row, case) | self._gained_fields(row, case)
        return any(name in self._graded for name in changed)

    def has_new_input(self, row: Case, case: Case) -> bool:
        if self.has_new_expectation(row, case):  # One line about the case is enough.
            return False
        if row.metadata != case.metadata and "metadata" in self._in_the_prompt:
            kept_keys = row.metadata.keys() & case.metadata.keys()
            if any(key in self._in_the_prompt for key in edited_keys(row.metadata, case.metadata) & kept_keys):
                return True
        if row.digest == case.digest:
            return False
        gained_variables = self._gained_fields(row, case) & self._prompt_variables
        return bool(self._rows.edited_fields(row, case) or gained_variables or _has_other_attachments(row, case))

    def has_new_gate_metadata(self, row: Case, case: Case) -> bool:
        if row.metadata == case.metadata:
            return False
        return any(key in self._graded for key in edited_keys(row.metadata, case.metadata))

    def has_lost_an_assertion(self, row: Case, case: Case) -> bool:
        return bool(row.assertions and lost_assertions(row.assertions, case.assertions + self._new.assertions))

    def is_newly_excused(self, row: Case, case: Case) -> bool:
        return case.id in self._known_failures and row.id != case.id

    def _gained_fields(self, row: Case, case: Case) -> set[str]:
        """Without those that only moved there from `vars`."""
        gained = self._rows.gained_fields(row, case)
        moved = {name for name in gained & self._old_vars.keys() if same(self._old_vars[name], case.fields[name])}
        return gained - moved


def _variables_of(prompt: Prompt) -> set[str]:
    names = set(prompt.vars)
    for part in prompt.parts:
        with suppress(Problem):  # The base's template may be the very mistake that this change corrects.
            names.update(variables_of(part))
    return names


def _has_other_attachments(old: Case, new: Case) -> bool:
    old_documents = [document.digest for document in old.documents]
    new_documents = [document.digest for document in new.documents]
    return old_documents != new_documents or bool(old.messages and old.messages != new.messages)


def _about(case_ids: list[str], sentence: str) -> str:
    return f"{sentence.format(cases=count(len(case_ids), 'case'))} ({some_of(case_ids)})"
