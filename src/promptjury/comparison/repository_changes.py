"""Changes around a project that no comparison covers: to its libraries, to its workflow, or to a project beside it."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterable, Sequence
from typing import Any

from promptjury.common.problems import Problem
from promptjury.common.values import dig
from promptjury.project.files import Files
from promptjury.project.project import CONFIG, Project
from promptjury.project.revision import Revision

_LOCK_FILE = re.compile(r"requirements[^/]*\.txt|[^/]+\.lock|package-lock\.json|pnpm-lock\.yaml")
_DEPENDENCY_PATHS = ("project.dependencies", "tool.poetry.dependencies", "dependencies")
_INSTALLS_LIBRARIES = re.compile(r"\b(sync|install|ci|uv run|npx|yarn)\b")
_WORKFLOWS = ".github/workflows"
_WORKFLOW_SETTING = re.compile(
    r"continue-on-error|promptjury (run|github)|^\s*(if|paths|paths-ignore):"
    r"|(--|^\s*)(regression|baseline|model|case|where|project|limit|replay|samples|suites|targets)\b",
)


def changed_libraries(base: Files, today: Files, changed: Iterable[str], commands: Sequence[str]) -> list[str]:
    """The changed files that say which libraries to install, unless one of the `commands` installs each side's own."""
    if _INSTALLS_LIBRARIES.search(" ".join(commands)):
        return []
    found = []
    for path in changed:
        name = posixpath.basename(path)
        if not (base.exists(path) and today.exists(path)) or name == "promptjury.lock":
            continue
        if _LOCK_FILE.fullmatch(name) or (
            name in ("pyproject.toml", "package.json") and _dependencies(base, path) != _dependencies(today, path)
        ):
            found.append(path)
    return found


def _dependencies(files: Files, path: str) -> list[Any]:
    try:
        text = files.text(path)
        document = tomllib.loads(text) if path.endswith(".toml") else json.loads(text)
    except (Problem, ValueError):
        return []
    return [dig(document, key) for key in _DEPENDENCY_PATHS]


def changed_workflows(base: Revision, today: Files) -> list[str]:
    """The workflows that run promptjury, and in which a line changed that may decide what it checks."""
    changed = []
    for name in base.names(_WORKFLOWS):
        path = f"{_WORKFLOWS}/{name}"
        before = _text_or_nothing(base, path)
        if "promptjury" in before and _settings_in(before) != _settings_in(_text_or_nothing(today, path)):
            changed.append(path)
    return changed


def _settings_in(workflow: str) -> list[str]:
    lines = [line for line in workflow.splitlines() if not line.lstrip().startswith("#")]
    return [line.strip() for line in lines if _WORKFLOW_SETTING.search(line)]


def _text_or_nothing(files: Files, path: str) -> str:
    try:
        return files.text(path)
    except Problem:
        return ""


def removed_projects(base: Project, revision: Revision, today: Files) -> list[str]:
    """The folders of other projects that are gone, or that lost their evals/. They cannot report that themselves."""
    still_there = {base.path(CONFIG), *revision.renamed.values()}
    removed = []
    for path in revision.blobs:
        if posixpath.basename(path) != CONFIG or path in still_there:
            continue
        folder = posixpath.dirname(path)
        evals = posixpath.join(folder, "evals")
        has_lost_its_suites = revision.names(evals) and not today.names(evals)
        if has_lost_its_suites or not today.exists(path):
            removed.append(folder or ".")
    return removed
