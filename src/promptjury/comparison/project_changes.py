"""How a change weakens a suite's gate from outside the suite: in promptjury.yaml, or in the code that grades."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from promptjury.common.problems import Problem
from promptjury.common.values import some_of
from promptjury.comparison.entries import shapes_answers_alike
from promptjury.comparison.fields import strings_in
from promptjury.grading.definitions import models_needed, runs_code
from promptjury.model.suite import Suite
from promptjury.project.files import Files
from promptjury.project.project import Project
from promptjury.providers import ProviderConfig
from promptjury.providers.applications.config import NO_BASELINE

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
    root = base.path()
    pending = [path for name in set(names) for path in _files_named(base.files, name, [root])]
    found = set()
    while pending:
        path = pending.pop()
        if path not in found:
            found.add(path)
            pending += _files_used_by(base.files, path, root)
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


def loosened_config(base: Project, today: Project, suite: Suite) -> list[str]:
    changes = []
    removed_plugins = [name for name in base.config.plugins if name not in today.config.plugins]
    if removed_plugins:
        changes.append(f"plugins were removed ({some_of(removed_plugins)})")
    if today.config.replay and not base.config.replay:
        changes.append("a recording now answers in place of the models")
    for name in sorted({model.partition("/")[0] for model in models_needed(suite)}):
        with suppress(Problem):
            if not shapes_answers_alike(base.provider(name).config, today.provider(name).config):
                changes.append(f"the entry of the provider {name}, which judges, was changed")
    return changes


def loosened_application(name: str, old: ProviderConfig, new: ProviderConfig) -> list[str]:
    """The keys that decide what an application is compared with."""
    changes = []
    before = _compared_with(name, old)
    after = _compared_with(name, new)
    if before and not after:
        changes.append(f"the application {name} is no longer compared")
    elif before and after != before:
        changes.append(f"the application {name} is now compared with {after}, and not with {before}")
    if new.sources and (not old.sources or set(old.sources) - set(new.sources)):
        changes.append(f"fewer files count as the `sources` of {name}")
    new_links = [path for path in new.link if path not in old.link]
    if new_links:
        changes.append(f"the baseline of {name} now shares files with this change ({some_of(new_links)})")
    if new.cache and not old.cache and not new.runs_code:
        changes.append(f"the answers of {name} are now cached")
    return changes


def _compared_with(name: str, entry: ProviderConfig) -> str | None:
    if entry.baseline == NO_BASELINE:
        return None
    if entry.runs_code and entry.baseline in (None, name):
        return "the baseline's code"
    return entry.baseline
