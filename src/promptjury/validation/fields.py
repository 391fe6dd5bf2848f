"""Refuses fields of a case that another tool would act on, but that would only be variables here."""

import re
from typing import Any

from promptjury.common.problems import Problem
from promptjury.loading.fields import fields_read_by, fields_read_by_suite
from promptjury.model.suite import Case, Suite
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.validation.paths import PathChecks

_PROMPTFOO_COLUMN = re.compile(r"__(expected.*|prefix|suffix|threshold)", re.IGNORECASE)
_TURNED_ON = ("true", "yes", "y", "1", "x", "skip")
_TURNED_OFF = ("", "false", "no", "n", "0", "none", "null", "[]")
_TO_LEAVE_OUT = "To leave out rows of a dataset, use `dataset.where`."
_TO_LET_FAIL = "To let a case fail, remove this field and list the case under `known_failures`."
_IGNORED_SETTINGS = {
    "skip": f"{_TO_LEAVE_OUT} {_TO_LET_FAIL}",
    "disabled": _TO_LEAVE_OUT,
    "only": "To run some of the cases, pass `--case` or `--where`.",
    "evaluators": "To check this case, list its checks under `assertions`.",
    "xfail": _TO_LET_FAIL,
    "sampling": "To make several attempts at each case, move `sampling` to the top level of the suite.",
}
"""Fields that look like settings of a case, and the key that does what each seems to ask for."""


def check_fields(project: Project, findings: Findings, suite: Suite, *, has_all_assertions: bool) -> None:
    """Unless the suite `has_all_assertions`, a field that seems to be unread may be read after all."""
    names = {name for case in suite.cases for name in case.fields}
    to_code = _hands_cases_to_code(project, suite)
    PathChecks(project, findings, suite, to_code=to_code).check()
    if has_all_assertions:
        for name in sorted(names - fields_read_by_suite(suite)):
            if _PROMPTFOO_COLUMN.fullmatch(name):
                _refuse_promptfoo_column(findings, suite, name)
            elif name.lower() in _IGNORED_SETTINGS:
                _report_ignored_setting(findings, suite, name, to_code=to_code)


def _hands_cases_to_code(project: Project, suite: Suite) -> bool:
    """An application or a prompt's builder gets every field, and we cannot know which it reads."""
    return bool(suite.prompt.builder) or any(project.provider(model).is_application for model in suite.prompt.models)


def _refuse_promptfoo_column(findings: Findings, suite: Suite, name: str) -> None:
    for case in suite.cases:
        if str(case.fields.get(name) or "").strip():
            message = f"`{name}` is one of promptfoo's special columns, and it would be ignored here"
            hint = "Run `promptjury convert` on the promptfoo config, which carries it over."
            findings.error(message, hint, case.source)


def _report_ignored_setting(findings: Findings, suite: Suite, name: str, *, to_code: bool) -> None:
    """A field that may as well be data, or that code may read, is only a warning."""
    setting = name.lower()
    hint = f"{_IGNORED_SETTINGS[setting]} If it is only data, rename it or put it in the case's `metadata`."
    problem = Problem(f"`{name}` is only a variable of this case, so it changes nothing about how the case runs", hint)
    for case in suite.cases:
        value = case.fields.get(name)
        if _spelt(value) not in _TURNED_OFF and name not in case.metadata and not _reads(case, name):
            is_certain = _is_a_setting(setting, value) and not to_code
            findings.add("error" if is_certain else "warning", problem, case.source)


def _is_a_setting(setting: str, value: Any) -> bool:
    """Whether the value can only be meant as that setting. `skip: 20` and `sampling: stratified` may be data."""
    if setting == "skip":
        return _spelt(value) in _TURNED_ON
    if setting == "sampling":
        return isinstance(value, dict) or _spelt(value).isdigit()
    return setting == "xfail"


def _spelt(value: Any) -> str:
    return str(value).strip().lower()


def _reads(case: Case, name: str) -> bool:
    """Whether one of the case's own assertions reads the field."""
    return name in fields_read_by(*(each.text for spec in case.assertions for each in spec.expressions))
