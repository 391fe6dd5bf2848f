"""From what the user names to the manifests that it means."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from promptjury.common.problems import Problem, Source, suggest
from promptjury.project.project import CONFIG, Project, find_root
from promptjury.project.versions import DRAFT, EVAL, Version, is_number, is_ref, resolve, split_ref, versions

_SUFFIX = re.compile(r"(\.eval)?\.(ya?ml|json)$", re.IGNORECASE)
_NEARLY = re.compile(r"[./_-]evals?\.ya?ml$", re.IGNORECASE)


class SuiteFile(NamedTuple):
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


def discover(project: Project, targets: Sequence[str]) -> list[SuiteFile]:
    entries = {entry.path: entry for target in targets for entry in _named(project, target)}
    found = list(entries.values()) if targets else everything(project)
    if not found:
        raise Problem(
            f"there is no suite under {project.root / 'evals'}",
            "Write one, named *.eval.yaml, or start with `promptjury init`.",
        )
    by_name: dict[str, SuiteFile] = {}
    for entry in found:
        if (root := find_root(project.files.top / entry.path)) != project.root and project.root in root.parents:
            hint = f"Run it with its own {CONFIG}: name `{os.path.relpath(root)}` by itself."
            raise Problem("this suite belongs to another project", hint, Source(entry.path))
        if (first := by_name.setdefault(entry.name, entry)) is not entry:
            hint = "Rename one: reports, recordings and history know a suite by its file's name."
            raise Problem(f"`{first.path}` is also called `{entry.name}`", hint, Source(entry.path))
    return found


def everything(project: Project, folder: str | None = None) -> list[SuiteFile]:
    """Each stand-alone suite and, of each prompt that has an eval, its draft or else its newest version."""
    folder, prompts = folder or project.path("evals"), project.path("evals", "prompts")
    entries = [SuiteFile(path) for path in project.files.walk(folder) if is_suite(path)]
    for name in project.files.names(prompts):
        if folder == "." or f"{prompts}/{name}/".startswith(f"{folder}/"):
            entries += _current(project, name)
    return entries


def overlooked(project: Project) -> Iterator[Problem]:
    """What a run of everything leaves out, though it looks meant to run."""
    prompts = project.path("evals", "prompts")
    for path in project.files.walk(project.path("evals")):
        if _NEARLY.search(path) and not is_suite(path) and not path.startswith(f"{prompts}/"):
            with suppress(Problem):
                if (node := project.parse(path))["prompt"].value or node["assertions"].value:
                    yield Problem("this suite is not run", "Name it NAME.eval.yaml.", Source(path))
    for name in project.files.names(prompts):
        known = versions(project, "prompts", name)
        if (tested := [version for version in known if version.has(EVAL)]) and tested[-1] != known[-1]:
            message = f"{known[-1].ref} has no eval, so {tested[-1].ref} is tested in its place"
            yield Problem(message, "Give the newer one an eval.", Source(tested[-1].path(EVAL)))


def _current(project: Project, name: str) -> list[SuiteFile]:
    """An eval that is misnamed, or gone from a published version, must not quietly stop running."""
    for path in project.files.walk(folder := project.path("evals", "prompts", name)):
        number, _, file = posixpath.relpath(path, folder).partition("/")
        if file == EVAL and not is_number(number):
            raise Problem(f"`{number}` is not a version", "Call its folder `draft`, or such as 1.0.0.", Source(path))
        if file in ("eval.yml", "eval.json") and is_number(number):
            raise Problem("this file is not read", f"Rename it to {EVAL}.", Source(path))
    newest_first = reversed(versions(project, "prompts", name))
    return next(([_entry(version)] for version in newest_first if version.has(EVAL) or version.is_edited()), [])


def _entry(version: Version) -> SuiteFile:
    if not version.project.config.workspace:
        raise Problem(
            "prompt versions need a workspace", f"Add `workspace: NAME` to {CONFIG}.", Source(version.path(EVAL))
        )
    if not version.has(EVAL):
        version.verify()
        draft = version._replace(number=DRAFT).ref
        hint = f"Write one for its draft: `promptjury eval get {draft} --file eval.yaml`, and then `eval push`."
        raise Problem(f"{version.ref} has no eval", hint)
    return SuiteFile(version.path(EVAL), version)


def _named(project: Project, target: str) -> list[SuiteFile]:
    if is_ref(target):
        name, number = split_ref(project, target)
        if not number and (known := versions(project, "prompts", name)):
            return _current(project, name) or [_entry(known[-1])]
        return [_entry(resolve(project, "prompts", target))]
    paths = [target] if os.path.exists(target) else _matches(target)  # noqa: PTH110 - Path raises on a long name
    entries = [entry for path in paths for entry in _at(project, Path(path).resolve())]
    if not entries:
        suites = (os.path.relpath(project.files.top / entry.path) for entry in everything(project))
        raise Problem(f"there is no suite at `{target}`", suggest(target, suites) or "Suites are named *.eval.yaml.")
    return entries


def _matches(pattern: str) -> list[str]:
    """Less the datasets and prompts that lie among the suites."""
    paths = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 - may be absolute
    return [path for path in paths if is_suite(path) or Path(path).name == EVAL or Path(path).is_dir()]


def _at(project: Project, place: Path) -> list[SuiteFile]:
    if place in (project.root, project.root / CONFIG):
        return everything(project)
    path = project.files.relative(place)
    match posixpath.relpath(path, project.path("evals", "prompts")).split("/"):
        case [name, number] | [name, number, "eval.yaml"] if name != ".." and is_number(number):
            return [_entry(Version(project, "prompts", name, number))]
    return everything(project, path) if place.is_dir() else [SuiteFile(path)]
