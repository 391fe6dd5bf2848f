"""Refuses a path that stands where a text belongs. promptfoo reads `file://a.txt` anywhere, but we would send it."""

import re
from contextlib import suppress
from typing import Any

from promptjury.common.problems import Problem, Source
from promptjury.grading.definitions import templates_in
from promptjury.loading.fields import fields_read_by_suite, fields_searched_for
from promptjury.model.suite import AssertionSpec, Case, Prompt, Suite
from promptjury.project.findings import Findings
from promptjury.project.project import CONFIG, Project
from promptjury.targets.bindings import field_path
from promptjury.targets.rendering import strings_in, templates_of

_FILE_URL = re.compile(r"file://(?!/|localhost/)(?P<path>\S+)")
"""A real file URL has a third slash, and may be just what a case is about."""
_FILE_NAME = re.compile(r"[^:\s{}]+\.\w+(:[\w.]+)?")
"""It has a suffix and no drive letter. promptfoo may put the name of a function after it."""


class PathChecks:
    """`to_code` says that an application or a prompt's builder gets every field of a case."""

    def __init__(self, project: Project, findings: Findings, suite: Suite, *, to_code: bool) -> None:
        self._project = project
        self._findings = findings
        self._suite = suite
        self._to_code = to_code
        self._read = fields_read_by_suite(suite)
        self._used_as_text = fields_searched_for(suite.assertions) | _printed_fields(suite.prompt)

    def check(self) -> None:
        suite = self._suite
        for prompt in (suite.prompt, *suite.judges.values()):
            self._check_prompt(prompt)
        for spec in suite.assertions:
            self._check_assertion(spec, is_shared=True)
        for case in suite.cases:
            for spec in case.assertions:
                self._check_assertion(spec, is_shared=False)
            for name, value in case.fields.items():
                if type(value) is not str or value.startswith("file://"):  # spares the usual text a closer look
                    self._check_field(case, name, value)

    def _check_prompt(self, prompt: Prompt) -> None:
        for part in prompt.parts:
            text = part.text.strip()
            path = text.removeprefix("file://")
            if _FILE_NAME.fullmatch(path) and (_FILE_URL.fullmatch(text) or self._exists(path, part.source)):
                message = f"`{text}` names a file, but it would be sent as the text"
                self._findings.error(message, f"Write `file: {path}` in place of this text.", part.source)
        for name, value in prompt.vars.items():
            url = _path_of_url(value)
            if url and self._exists(url, prompt.source):
                hint = f"To read the file, write `{name}: {{file: {url}}}`."
                self._findings.error(_sends_a_path(name), hint, prompt.source)

    def _check_assertion(self, spec: AssertionSpec, *, is_shared: bool) -> None:
        for text in strings_in([key.value for key in templates_in(spec.definition)]):
            path = _path_of_url(text)
            if path and self._exists(path, spec.source):
                hint = "Write the file's text here."
                if is_shared:
                    hint = f'Add `text: {{file: {path}}}` to `prompt.vars`, and write "{{{{text | trim}}}}" here.'
                self._findings.error(f"`{text}` names a file, but the assertion would use the path", hint, spec.source)

    def _check_field(self, case: Case, name: str, value: Any) -> None:
        """A field that nothing reads does no harm. Nor does a URL that names no file, such as one in a question."""
        first = value[0] if isinstance(value, list) and value else value
        url = _path_of_url(first)
        path = url or _path_of_mapping(value)
        if path is None or name == "documents":
            return
        hint = f"To read the file, add `files: [{name}]` to the suite."
        if self._exists(path, case.source):
            is_a_mistake = self._to_code or name in self._used_as_text or (bool(url) and name in self._read)
        elif url and not _FILE_NAME.fullmatch(url):
            is_a_mistake = False
        elif self._to_code and url:
            is_a_mistake = True
        else:
            is_a_mistake = name in self._used_as_text
            hint += f" If you do mean the path, write {{{{{name} | string}}}}."
        if is_a_mistake:
            self._findings.error(_sends_a_path(name), hint, case.source)

    def _exists(self, path: str, source: Source) -> bool:
        """A path that was copied from another tool's config may start from the project's root."""
        for beside in (source.file, self._suite.source.file, self._project.path(CONFIG)):
            with suppress(Problem):
                return bool(self._project.files.find(path, beside))
        return False


def _sends_a_path(name: str) -> str:
    return f"`{name}` names a file, but its path would be used in place of its text"


def _path_of_url(value: Any) -> str | None:
    url = _FILE_URL.fullmatch(value) if isinstance(value, str) else None
    return url["path"] if url else None


def _path_of_mapping(value: Any) -> str | None:
    """The path of `{file: PATH}`."""
    if isinstance(value, dict) and len(value) == 1 and isinstance(value.get("file"), str):
        return str(value["file"])
    return None


def _printed_fields(prompt: Prompt) -> set[str]:
    """The fields that the prompt puts into its text whole."""
    names = set()
    for part in prompt.parts:
        if part.inputs is not None:
            names |= {each.text.strip().removeprefix("case.") for each in part.inputs.values()}
            continue
        paths = [field_path(use.path) for template in templates_of(part) for use in template.uses if use.printed]
        names |= {path[0] for path in paths if len(path) == 1}
    return names
