"""Today's cases in the form that the base's prompt reads.

An edit to a case reaches both sides, because both are graded by what the case expects today.
"""

from typing import Any

from msgspec.structs import replace

from promptjury.common.values import same
from promptjury.comparison.fields import Mentions, mentioned_by_grading, output_fields
from promptjury.comparison.rows import RowPairs
from promptjury.model.suite import Case, Suite


def cases_for_the_base(rows: RowPairs[Case], old: Suite, new: Suite) -> dict[str, Case]:
    """By id. Cases that need no change are left out."""
    adapter = _Adapter(rows, old, new)
    adapted = [(case, adapter.paired_case(row, case)) for row, case in rows.pairs]
    adapted += [(case, adapter.added_case(case)) for case in rows.added]
    return {case.id: base_case for case, base_case in adapted if base_case is not case}


class _Adapter:
    """Its methods return the case itself where it needs no change."""

    def __init__(self, rows: RowPairs[Case], old: Suite, new: Suite) -> None:
        self._rows = rows
        self._todays_vars = new.prompt.vars
        self._graded = mentioned_by_grading(new)
        self._output_fields = output_fields(old)
        self._has_builder = old.prompt.builder is not None
        self._in_the_prompt = Mentions(old.prompt.parts, old.prompt.handlers)
        self._has_moved_tools = old.prompt.tools_field and not new.prompt.tools_field
        self._moved_vars = {}
        """The base's `vars` that became a column with one value. They are still a part of its prompt."""
        for name, value in old.prompt.vars.items():
            if name not in self._graded and _is_constant_column(name, new) and not _is_constant_column(name, old):
                self._moved_vars[name] = value

    def paired_case(self, row: Case, case: Case) -> Case:
        if row.digest != case.digest:
            case = self._with_the_rows_fields(row, case)
        if row.metadata != case.metadata:
            case = self._with_the_rows_metadata(row, case)
        if self._has_moved_tools:
            case = replace(case, tools=row.tools, handlers=row.handlers)
        return case

    def added_case(self, case: Case) -> Case:
        renamed = {old: case.fields[new] for old, new in self._rows.renamed_fields.items() if new in case.fields}
        if not renamed and not self._moved_vars:
            return case
        return replace(case, fields=renamed | case.fields | self._moved_vars)

    def _with_the_rows_fields(self, row: Case, case: Case) -> Case:
        restored = {name: value for name, value in self._moved_vars.items() if name not in row.fields}
        restored |= self._lost_or_reshaped_fields(row, case)
        if not self._rows.edited_fields(row, case):
            restored |= {name: row.fields[name] for name in self._output_fields if name in row.fields}
        if not restored:
            return case
        has_moved_input = bool(row.messages) != bool(case.messages) and row.fields.keys() - case.fields.keys()
        messages = row.messages if has_moved_input else case.messages
        return replace(case, fields=case.fields | restored, messages=messages)

    def _with_the_rows_metadata(self, row: Case, case: Case) -> Case:
        """Puts back the lost keys that the base's prompt may read."""
        restored = {}
        for key, value in row.metadata.items():
            may_be_read = self._has_builder or key in self._in_the_prompt
            if may_be_read and key not in case.metadata:
                restored[key] = value
        if not restored:
            return case
        return replace(case, fields=case.fields | {"metadata": restored | case.metadata})

    def _lost_or_reshaped_fields(self, row: Case, case: Case) -> dict[str, Any]:
        restored = {}
        for name, value in row.fields.items():
            if name == "metadata":
                continue
            if name in case.fields:
                if name not in self._graded and _has_other_shape(value, case.fields[name]):
                    restored[name] = value
            elif name in self._todays_vars and name in self._graded:
                restored[name] = self._todays_vars[name]
            else:
                restored[name] = case.fields.get(self._rows.renamed_fields.get(name, name), value)
        return restored


def _is_constant_column(name: str, suite: Suite) -> bool:
    if not suite.cases or any(name not in case.fields for case in suite.cases):
        return False
    return all(same(case.fields[name], suite.cases[0].fields[name]) for case in suite.cases)


def _has_other_shape(before: Any, after: Any) -> bool:
    """Whether a template that reads the old value could misread the new one, as when text became a mapping."""
    if isinstance(before, dict) and isinstance(after, dict):
        return any(key not in after or _has_other_shape(value, after[key]) for key, value in before.items())
    if isinstance(before, list) and isinstance(after, list):
        return bool(before and after) and _has_other_shape(before[0], after[0])
    return isinstance(before, dict | list) or isinstance(after, dict | list)
