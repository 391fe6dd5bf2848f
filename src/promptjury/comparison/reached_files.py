"""Which of the repository's files some code reaches, as far as its imports and quoted paths show."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from promptjury.common.problems import Problem
from promptjury.comparison.fields import strings_in
from promptjury.grading.definitions import runs_code
from promptjury.model.suite import Suite
from promptjury.project.files import Files
from promptjury.project.project import Project
from promptjury.providers import ProviderConfig

_FILE_OR_MODULE = re.compile(r"[\w./-]+")
_PYTHON_IMPORT = re.compile(r"^\s*(?:from\s+([\w.]+)\s+)?import\s+\(?\s*([\w.]+(?:\s*,\s*[\w.]+)*)", re.MULTILINE)
_QUOTED_FILE = re.compile(r"""["']([\w./-]*[./][\w-]+)["']""")
_SUFFIXES = ("", ".js", ".mjs", ".cjs", ".ts", "/index.js", "/index.ts")
_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb")


def grading_code(base: Project, suite: Suite) -> set[str]:
    """The files of the base that its plugins and this suite's assertions run, and those that they import or name."""
    names = list(base.config.plugins)
    for spec in (*suite.assertions, *(spec for case in suite.cases for spec in case.assertions)):
        if runs_code(spec.definition):
            names += _FILE_OR_MODULE.findall(" ".join(strings_in(spec.definition)))
    return _files_reached(base.files, names, base.path())


def application_code(project: Project, entry: ProviderConfig) -> set[str]:
    """The files that an application's entry runs, and those that they import or name."""
    module = (entry.function or "").partition(":")[0]
    words = [module, *(entry.command or ()), *(entry.start or ()), *(entry.setup or ())]
    return _files_reached(project.files, _FILE_OR_MODULE.findall(" ".join(words)), project.path(entry.cwd or "."))


def _files_reached(files: Files, names: Iterable[str], root: str) -> set[str]:
    pending = [path for name in set(names) for path in _files_named(files, name, [root])]
    found = set()
    while pending:
        path = pending.pop()
        if path not in found:
            found.add(path)
            pending += _files_used_by(files, path, root)
    return found


def _files_used_by(files: Files, path: str, root: str) -> Iterator[str]:
    text = ""
    if path.endswith(_CODE_SUFFIXES):
        with suppress(Problem):
            text = files.text(path)
    names = _QUOTED_FILE.findall(text)
    if path.endswith(".py"):
        for package, members in _PYTHON_IMPORT.findall(text):
            names.append(package.lstrip("."))
            names += [f"{package}.{member.strip()}".lstrip(".") for member in members.split(",")]
    for name in set(filter(None, names)):
        yield from _files_named(files, name, [posixpath.dirname(path), root])


def _files_named(files: Files, name: str, folders: Iterable[str]) -> Iterator[str]:
    """The files that a path or a module's name may stand for."""
    module = name.replace(".", "/")
    candidates = [name + suffix for suffix in _SUFFIXES]
    for prefix in ("", "src/"):
        candidates += [f"{prefix}{module}.py", f"{prefix}{module}/__init__.py"]
    for folder in folders:
        for candidate in candidates:
            path = posixpath.normpath(posixpath.join(folder, candidate))
            if files.exists(path):
                yield path
