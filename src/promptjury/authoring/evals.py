"""A version's one eval: getting it, trying a definition, and saving it."""

import json
import string
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from promptjury.authoring.unsaved import as_if_saved
from promptjury.common import limits
from promptjury.common.assets import asset
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Diagnostic, Invalid, Problem
from promptjury.loading.prompt_parts import role_by_name, version_files
from promptjury.loading.texts import read_text
from promptjury.project.discovery import SuiteFile
from promptjury.project.files import outside_file
from promptjury.project.findings import Findings
from promptjury.project.versions import DRAFT, EVAL, OUTPUT_SCHEMA, Version
from promptjury.templating import TemplateError, compile_template
from promptjury.validation.selection import Selection, load_suites

_SCHEMA_ASSERTION = "kind: schema"
_EQUALITY_ASSERTION = "kind: expression\n    label: as_expected\n    expression: output == case.expected"


def check_is_draft(version: Version) -> None:
    if version.number != DRAFT:
        raise Problem(f"{version.ref} is frozen", f"Change a draft of it: `{version.draft_command}`.")


def eval_text(version: Version) -> str:
    """The version's eval, or else a skeleton that maps each of its files and variables."""
    if version.has(EVAL):
        return version.project.files.text(version.path(EVAL))
    return string.Template(asset("scaffold/eval.yaml")).safe_substitute(
        NAME=version.name,
        WORKSPACE=version.project.config.workspace,
        FILES="\n".join(_input_mapping(version)),
        CHECK=_SCHEMA_ASSERTION if version.has(OUTPUT_SCHEMA) else _EQUALITY_ASSERTION,
    )


def _input_mapping(version: Version) -> Iterator[str]:
    for name, path in version_files(version).items():
        yield f"      - file: {name if name.isidentifier() else json.dumps(name)}"
        yield f"        role: {role_by_name(name)}"
        try:
            variables = compile_template(read_text(version.project, path, None).value).variables
        except TemplateError:
            yield "        syntax: none  # it is not valid Jinja; `format`, `dollar` and `mustache` have variables too"
            continue
        if variables:
            yield "        inputs:"
        for variable in sorted(variables):
            expression = "case" if variable == "case" else f"case.{variable}"
            yield f"          {variable}: {expression}"


def check_eval(version: Version, file: Path | None = None) -> list[Diagnostic]:
    """What is wrong with the version's eval, or with `file` as its eval."""
    path = version.path(EVAL)
    project = as_if_saved(version.project, path, _content(file)) if file else version.project
    findings = Findings(project.files)
    load_suites(project, [SuiteFile(path, version)], findings, Selection(live=not project.config.replay))
    diagnostics = []
    for found in findings.diagnostics():
        if file and found.source and found.source.file == path:
            found = replace(found, source=replace(found.source, file=str(file)))
        diagnostics.append(found)
    return diagnostics


def push(version: Version, file: Path) -> list[Diagnostic]:
    """Saves `file` as the draft's eval, unless it has an error. Returns its notes and warnings."""
    check_is_draft(version)
    diagnostics = check_eval(version, file)
    if any(found.severity == "error" for found in diagnostics):
        raise Invalid(diagnostics)
    write_atomically(version.folder / EVAL, [_content(file)])
    return diagnostics


def delete(version: Version) -> None:
    check_is_draft(version)
    if not version.has(EVAL):
        raise Problem(f"{version.ref} has no eval", "There is nothing to delete.")
    (version.folder / EVAL).unlink()


def _content(file: Path) -> bytes:
    files, name = outside_file(file)
    return files.read(name, limits.MANIFEST_BYTES)
