"""Finds the manifests that the user's arguments stand for."""

import glob
import os
import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import count, some_of
from promptjury.project.files import Files
from promptjury.project.git import checkout_of, git
from promptjury.project.project import CONFIG, Project, find_root
from promptjury.project.versions import DRAFT, EVAL, Version, is_number, is_ref, resolve, split_ref, versions

_SUFFIX = re.compile(r"(?P<eval>\.eval)?\.(ya?ml|json)$", re.IGNORECASE)
_ALMOST_A_SUITE = re.compile(r"[./_-]evals?\.ya?ml$", re.IGNORECASE)


class SuiteFile(NamedTuple):
    """A manifest that has not been read yet."""

    path: str
    version: Version | None = None

    @property
    def name(self) -> str:
        return self.version.ref if self.version else _SUFFIX.sub("", posixpath.basename(self.path))


def is_suite(path: str) -> bool:
    suffix = _SUFFIX.search(path)
    return suffix is not None and suffix["eval"] is not None


def root_of(targets: Sequence[str]) -> Path:
    """The root of the one project that the targets belong to."""
    roots = {_root_of(target) for target in targets or ["."]}
    if len(roots) > 1:
        listed = ", ".join(sorted(map(str, roots)))
        raise Problem(f"these belong to different projects: {listed}", "Run each project by itself.")
    return roots.pop()


def projects_of(targets: Sequence[str]) -> dict[Path, list[str]]:
    """The root of each project to run, with its targets. A folder that is named brings the projects inside it."""
    if not targets:
        return {_root_of("."): []}
    projects: dict[Path, list[str]] = {}
    for target in targets:
        root = _root_of(target)
        is_folder = not is_ref(target) and os.path.isdir(target)  # noqa: PTH112 - Path raises on a long name
        inside = _projects_inside(Path(target).resolve()) if is_folder else []
        if not inside or _at(Project(root), Path(target).resolve()):
            projects.setdefault(root, []).append(target)
        for inner in inside:
            projects.setdefault(inner, []).append(os.path.relpath(inner))
    return projects


def discover(project: Project, targets: Sequence[str]) -> list[SuiteFile]:
    """The manifests that the targets name in this project. With no target, all of them."""
    named = {entry.path: entry for target in targets for entry in _named(project, target)}
    entries = list(named.values()) if targets else everything(project)
    if not entries:
        hint = "Write one, named *.eval.yaml, or start with `promptjury init`."
        if _projects_inside(project.root):
            hint = "To run the projects in the folders below, name a folder, as in `promptjury run .`."
        raise Problem(f"there is no suite under {project.root / 'evals'}", hint)
    by_name: dict[str, SuiteFile] = {}
    for entry in entries:
        if inner := _inner_root(project, entry.path):
            hint = f"Run it with its own {CONFIG}, by naming `{os.path.relpath(inner)}`."
            raise Problem("this suite belongs to another project", hint, Source(entry.path))
        first = by_name.setdefault(entry.name, entry)
        if first is not entry:
            hint = "Rename one: reports, recordings and history know a suite by its file's name."
            raise Problem(f"`{first.path}` is also called `{entry.name}`", hint, Source(entry.path))
    return entries


def everything(project: Project, folder: str | None = None) -> list[SuiteFile]:
    """The project's own suites in a folder and, for each prompt that has an eval, its draft or its newest version."""
    folder = folder or project.path("evals")
    prompts = project.path("evals", "prompts")
    paths = project.files.walk(folder)
    configs = [path for path in paths if posixpath.basename(path) == CONFIG and path != project.path(CONFIG)]
    others = tuple(f"{path.removesuffix(CONFIG)}evals/" for path in configs)  # the suites of the projects inside it
    entries = [SuiteFile(path) for path in paths if is_suite(path) and not path.startswith(others)]
    for name in project.files.names(prompts):
        if folder == "." or f"{prompts}/{name}/".startswith(f"{folder}/"):
            entries += _current(project, name)
    return entries


def overlooked(project: Project) -> Iterator[Problem]:
    """What a run with no argument leaves out, although it looks meant to run."""
    prompts = project.path("evals", "prompts")
    for path in project.files.walk(project.path("evals")):
        if _ALMOST_A_SUITE.search(path) and not is_suite(path) and not path.startswith(f"{prompts}/"):
            with suppress(Problem):
                node = project.parse(path)
                if node["prompt"].value or node["assertions"].value:
                    yield Problem("this suite is not run", "Name it NAME.eval.yaml.", Source(path))
    for name in project.files.names(prompts):
        known = versions(project, "prompts", name)
        tested = [version for version in known if version.has(EVAL)]
        if tested and tested[-1] != known[-1]:
            message = f"{known[-1].ref} has no eval, so {tested[-1].ref} is tested in its place"
            yield Problem(message, "Give the newer one an eval.", Source(tested[-1].path(EVAL)))
    if inside := _projects_inside(project.root):
        folders = some_of([os.path.relpath(root) for root in inside])
        message = f"{count(len(inside), 'other project')} in this folder did not run: {folders}"
        hint = f"To run every project in a folder, name it: `promptjury run {os.path.relpath(project.root)}`."
        yield Problem(message, hint, Source(project.files.relative(inside[0] / CONFIG)))


def _root_of(target: str) -> Path:
    return find_root(Path("." if is_ref(target) else target))


def _projects_inside(folder: Path) -> list[Path]:
    """The roots of the projects below a folder. Git finds them quickly, and skips what it ignores."""
    if checkout_of(folder) and shutil.which("git"):
        listed = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard", f"*/{CONFIG}").split("\0")
    else:
        listed = Files(folder).walk(".")
    roots = [(folder / path).parent for path in sorted(listed) if path.endswith(f"/{CONFIG}")]
    return [root for root in roots if (root / CONFIG).is_file() and (root / "evals").is_dir()]


def _inner_root(project: Project, path: str) -> Path | None:
    root = find_root(project.files.top / path)
    return root if project.root in root.parents else None


def _current(project: Project, name: str) -> list[SuiteFile]:
    """The eval of a prompt's draft or newest version. One that is misnamed or deleted must not quietly stop running."""
    folder = project.path("evals", "prompts", name)
    for path in project.files.walk(folder):
        number, _, file = posixpath.relpath(path, folder).partition("/")
        if file == EVAL and not is_number(number):
            hint = "Call its folder `draft`, or give it a number such as 1.0.0."
            raise Problem(f"`{number}` is not a version", hint, Source(path))
        if file in ("eval.yml", "eval.json") and is_number(number):
            raise Problem("this file is not read", f"Rename it to {EVAL}.", Source(path))
    for version in reversed(versions(project, "prompts", name)):
        if version.has(EVAL) or version.is_edited():
            return [_eval_of(version)]
    return []


def _eval_of(version: Version) -> SuiteFile:
    if not version.project.config.workspace:
        hint = f"Add `workspace: NAME` to {CONFIG}."
        raise Problem("prompt versions need a workspace", hint, Source(version.path(EVAL)))
    if not version.has(EVAL):
        version.verify()
        draft = version._replace(number=DRAFT).ref
        hint = f"Write one for its draft: `promptjury eval get {draft} --file eval.yaml`, and then `eval push`."
        raise Problem(f"{version.ref} has no eval", hint)
    return SuiteFile(version.path(EVAL), version)


def _named(project: Project, target: str) -> list[SuiteFile]:
    if is_ref(target):
        name, number = split_ref(project, target)
        known = versions(project, "prompts", name)
        if known and not number:
            return _current(project, name) or [_eval_of(known[-1])]
        return [_eval_of(resolve(project, "prompts", target))]
    paths = [target] if os.path.exists(target) else _glob(target)  # noqa: PTH110 - Path raises on a long name
    entries = [entry for path in paths for entry in _at(project, Path(path).resolve())]
    if not entries:
        suites = (os.path.relpath(project.files.top / entry.path) for entry in everything(project))
        raise Problem(f"there is no suite at `{target}`", suggest(target, suites) or "Suites are named *.eval.yaml.")
    return entries


def _glob(pattern: str) -> list[str]:
    """Leaves out the datasets and prompts that lie among the suites."""
    paths = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 - it may be absolute
    return [path for path in paths if is_suite(path) or Path(path).name == EVAL or Path(path).is_dir()]


def _at(project: Project, place: Path) -> list[SuiteFile]:
    if place in (project.root, project.root / CONFIG):
        return everything(project)
    path = project.files.relative(place)
    match posixpath.relpath(path, project.path("evals", "prompts")).split("/"):
        case [name, number] | [name, number, "eval.yaml"] if name != ".." and is_number(number):
            return [_eval_of(Version(project, "prompts", name, number))]
    return everything(project, path) if place.is_dir() else [SuiteFile(path)]
