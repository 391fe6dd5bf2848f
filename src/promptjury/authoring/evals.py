"""A version's one eval: getting it, trying a definition, saving it."""

import json
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from promptjury.common import limits
from promptjury.common.assets import asset
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Diagnostic, Invalid, Problem
from promptjury.loading.prompts import role_by_name, version_files
from promptjury.loading.texts import read_text
from promptjury.project.discovery import SuiteFile
from promptjury.project.files import Files, outside_file
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.project.versions import DRAFT, EVAL, OUTPUT_SCHEMA, Version
from promptjury.templating import TemplateError, compile_template
from promptjury.validation.selection import Selection, load_suites


def writable(version: Version, name: str) -> Path:
    if version.number != DRAFT:
        raise Problem(f"{version.ref} is frozen", f"Change a draft of it: `promptjury version draft {version.ref}`.")
    return version.project.files.top / version.path(name)


def eval_text(version: Version) -> str:
    """Its definition, or else a skeleton that maps each of its files and variables."""
    if version.has(EVAL):
        return version.project.files.text(version.path(EVAL))
    check = (
        "kind: schema"
        if version.has(OUTPUT_SCHEMA)
        else "kind: expression\n    label: as_expected\n    expression: output == case.expected"
    )
    fills = {
        "$NAME": version.name,
        "$WORKSPACE": str(version.project.config.workspace),
        "$FILES": "\n".join(_mapping(version)),
        "$CHECK": check,
    }
    text = asset("scaffold/eval.yaml")
    for blank, fill in fills.items():
        text = text.replace(blank, fill)
    return text


def _mapping(version: Version) -> Iterator[str]:
    for name, path in version_files(version).items():
        yield f"      - file: {name if name.isidentifier() else json.dumps(name)}\n        role: {role_by_name(name)}"
        try:
            variables = sorted(compile_template(read_text(version.project, path, None).value).variables)
        except TemplateError:
            yield "        syntax: none  # it is not valid Jinja; `format` and `dollar` have variables too"
            continue
        if variables:
            yield "        inputs:"
            yield from (f"          {name}: {name if name == 'case' else f'case.{name}'}" for name in variables)


class _WithEval(Files):
    """The work tree, as if one file had been saved."""

    def __init__(self, top: Path, path: str, content: bytes) -> None:
        super().__init__(top)
        self._path, self._content = path, content

    def exists(self, path: str) -> bool:
        return path == self._path or super().exists(path)

    def read(self, path: str, limit: int) -> bytes:
        return self._content if path == self._path else super().read(path, limit)


def check_eval(version: Version, file: Path | None = None) -> list[Diagnostic]:
    """What is wrong with the version's eval, or with `file` as its eval."""
    project, path = version.project, version.path(EVAL)
    if file:
        project = Project(project.root, _WithEval(project.files.top, path, _content(file)))
    findings = Findings(project.files)
    load_suites(project, [SuiteFile(path, version)], findings, Selection(live=not project.config.replay))
    found = findings.diagnostics()
    return [
        replace(each, source=replace(each.source, file=str(file)))
        if file and each.source and each.source.file == path
        else each
        for each in found
    ]


def push(version: Version, file: Path) -> list[Diagnostic]:
    """Save `file` as the draft's eval, unless it has an error. Returns its notes and warnings."""
    destination, found = writable(version, EVAL), check_eval(version, file)
    if any(each.severity == "error" for each in found):
        raise Invalid(found)
    write_atomically(destination, [_content(file)])
    return found


def delete(version: Version) -> None:
    if not (path := writable(version, EVAL)).exists():
        raise Problem(f"{version.ref} has no eval", "There is nothing to delete.")
    path.unlink()


def _content(file: Path) -> bytes:
    files, name = outside_file(file)
    return files.read(name, limits.MANIFEST_BYTES)
