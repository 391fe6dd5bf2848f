"""From what the user names to the manifests that it means."""

import glob
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from promptjury.common.problems import Problem, Source, suggest
from promptjury.workspace.project import CONFIG, Project, find_root
from promptjury.workspace.versions import EVAL, Version, check_number, is_ref, resolve, split_ref, versions

_SUFFIX = re.compile(r"(\.eval)?\.(ya?ml|json)$", re.IGNORECASE)


class Entry(NamedTuple):
    """A suite that has not been read yet."""

    path: str
    version: Version | None = None

    @property
    def name(self) -> str:
        return self.version.ref if self.version else _SUFFIX.sub("", posixpath.basename(self.path))


def is_suite(path: str) -> bool:
    return bool((match := _SUFFIX.search(path)) and match[1])


def root_of(targets: Sequence[str]) -> Path:
    roots = {find_root(Path("." if is_ref(target) else target)) for target in targets or ["."]}
    if len(roots) > 1:
        raise Problem(
            f"these belong to different projects: {', '.join(sorted(map(str, roots)))}", "Run each project by itself."
        )
    return roots.pop()


def discover(project: Project, targets: Sequence[str]) -> list[Entry]:
    entries = {entry.path: entry for target in targets for entry in _named(project, target)}
    found = list(entries.values()) if targets else everything(project)
    if not found:
        raise Problem(
            f"there is no suite under {project.root / 'evals'}", "Write one, or start with `promptjury init`."
        )
    by_name: dict[str, Entry] = {}
    for entry in found:
        if (first := by_name.setdefault(entry.name, entry)) is not entry:
            hint = "Rename one: reports, recordings and history know a suite by its file's name."
            raise Problem(f"`{first.path}` is also called `{entry.name}`", hint, Source(entry.path))
    return found


def everything(project: Project, folder: str | None = None) -> list[Entry]:
    """Each stand-alone suite and, of each prompt that has an eval, its draft or else its newest version."""
    folder = folder or project.path("evals")
    entries = [Entry(path) for path in project.files.walk(folder) if is_suite(path)]
    for name in project.files.names(project.path("evals", "prompts")):
        entries += [
            entry for entry in _current(project, name) if f"{entry.path}/".startswith(f"{folder}/") or folder == "."
        ]
    return entries


def _current(project: Project, name: str) -> list[Entry]:
    evaluated = [version for version in versions(project, "prompts", name) if version.has(EVAL)]
    return [_entry(version) for version in evaluated[-1:]]


def _entry(version: Version) -> Entry:
    if not version.project.config.workspace:
        raise Problem(
            "prompt versions need a workspace", f"Add `workspace: NAME` to {CONFIG}.", Source(version.path(EVAL))
        )
    if not version.has(EVAL):
        raise Problem(f"{version.ref} has no eval", f"Start one with `promptjury eval get {version.ref}`.")
    return Entry(version.path(EVAL), version)


def _named(project: Project, target: str) -> list[Entry]:
    if is_ref(target):
        name, number = split_ref(project, target)
        return (not number and _current(project, name)) or [_entry(resolve(project, "prompts", target))]
    paths = [target] if Path(target).exists() else sorted(glob.glob(target, recursive=True))  # noqa: PTH207 - may be absolute
    entries = [entry for path in paths for entry in _at(project, Path(path).resolve())]
    if not entries:
        known = (entry.path for entry in everything(project))
        raise Problem(f"there is no suite at `{target}`", suggest(target, known) or "Suites are named *.eval.yaml.")
    return entries


def _at(project: Project, place: Path) -> list[Entry]:
    if place in (project.root, project.root / CONFIG):
        return everything(project)
    path = project.files.relative(place)
    match posixpath.relpath(path, project.path("evals", "prompts")).split("/"):
        case [name, number] | [name, number, "eval.yaml"] if name != ".." and not _SUFFIX.search(number):
            return [_entry(Version(project, "prompts", name, check_number(number)))]
    return everything(project, path) if place.is_dir() else [Entry(path)]
