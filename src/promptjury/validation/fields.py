"""Refuses fields of a case that another tool would act on, but that would only be variables here."""

import re
from contextlib import suppress
from typing import Any

from promptjury.common.problems import Problem
from promptjury.loading.fields import fields_read_by, fields_read_by_suite, fields_searched_for
from promptjury.model.suite import Case, Suite
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.targets.bindings import field_path
from promptjury.targets.rendering import templates_of

_PROMPTFOO_COLUMN = re.compile(r"__(expected\d*|prefix|suffix)")
_FILE_REFERENCE = re.compile(r"file://(?!/|localhost/)\S+")
"""A real file URL has a third slash, and may be just what a case is about."""
_TURNED_OFF = ("", "false", "no", "n", "0", "none", "null")
_IGNORED_SETTINGS = {
    "skip": "To leave rows out, use `dataset.where`. To let a case fail, list it under `known_failures`.",
    "xfail": "To let a case fail, list it under `known_failures`.",
    "sampling": "To make several attempts at each case, set `sampling` at the top level of the suite.",
}
"""Fields that look like settings of a case, and the key that does what each seems to ask for."""


def check_fields(project: Project, findings: Findings, suite: Suite, *, has_all_assertions: bool) -> None:
    """Unless the suite `has_all_assertions`, a field that seems to be unread may be read after all."""
    names = {name for case in suite.cases for name in case.fields}
    to_code = _hands_cases_to_code(project, suite)
    _check_file_references(project, findings, suite, to_code=to_code)
    if has_all_assertions:
        for name in sorted(names - fields_read_by_suite(suite)):
            if _PROMPTFOO_COLUMN.fullmatch(name):
                _refuse_promptfoo_column(findings, suite, name)
            elif name.lower() in _IGNORED_SETTINGS:
                _refuse_ignored_setting(findings, suite, name, to_code=to_code)


def _hands_cases_to_code(project: Project, suite: Suite) -> bool:
    """An application or a prompt's builder gets every field, and we cannot know which it reads."""
    return bool(suite.prompt.builder) or any(project.provider(model).is_application for model in suite.prompt.models)


def _refuse_promptfoo_column(findings: Findings, suite: Suite, name: str) -> None:
    for case in suite.cases:
        if str(case.fields.get(name) or "").strip():
            message = f"`{name}` is one of promptfoo's special columns, and it would be ignored here"
            hint = "Run `promptjury convert` on the promptfoo config, which carries it over."
            findings.error(message, hint, case.source)


def _refuse_ignored_setting(findings: Findings, suite: Suite, name: str, *, to_code: bool) -> None:
    hint = f"{_IGNORED_SETTINGS[name.lower()]} If it is only data, rename it or put it in the case's `metadata`."
    problem = Problem(f"`{name}` is only a variable of this case, so it changes nothing about how the case runs", hint)
    for case in suite.cases:
        is_set = str(case.fields.get(name)).strip().lower() not in _TURNED_OFF
        if is_set and name not in case.metadata and not _reads(case, name):
            findings.add("warning" if to_code else "error", problem, case.source)


def _reads(case: Case, name: str) -> bool:
    """Whether one of the case's own assertions reads the field."""
    return name in fields_read_by(*(each.text for spec in case.assertions for each in spec.expressions))


def _check_file_references(project: Project, findings: Findings, suite: Suite, *, to_code: bool) -> None:
    used_as_text = fields_searched_for(suite.assertions) | _printed_fields(suite)
    for case in suite.cases:
        for name, value in case.fields.items():
            if type(value) is str:
                is_reference = value.startswith("file://") and bool(_FILE_REFERENCE.fullmatch(value))
            elif _is_file_mapping(value):
                is_reference = name in used_as_text or (to_code and _exists(project, value["file"], case))
            else:
                continue
            if is_reference and name != "documents":
                message = f"`{name}` names a file, but its path would be used in place of its text"
                findings.error(message, f"To read the file, add `files: [{name}]` to the suite.", case.source)


def _printed_fields(suite: Suite) -> set[str]:
    """The fields that the prompt puts into its text whole."""
    names = set()
    for part in suite.prompt.parts:
        if part.inputs is not None:
            names |= {each.text.strip().removeprefix("case.") for each in part.inputs.values()}
            continue
        paths = [field_path(use.path) for template in templates_of(part) for use in template.uses if use.printed]
        names |= {path[0] for path in paths if len(path) == 1}
    return names


def _is_file_mapping(value: Any) -> bool:
    return type(value) is dict and len(value) == 1 and isinstance(value.get("file"), str)


def _exists(project: Project, path: str, case: Case) -> bool:
    with suppress(Problem):
        return bool(project.files.find(path, case.source.file))
    return False
