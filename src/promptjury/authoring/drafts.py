"""Starting a draft, giving it a model, copying a version out, and listing versions."""

import posixpath
import shutil
from pathlib import Path
from typing import Any, Literal

import yaml
from msgspec import Struct

from promptjury.authoring.evals import check_is_draft, eval_text
from promptjury.authoring.schemas import editor_schemas
from promptjury.common import limits
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Problem, suggest
from promptjury.project.project import CONFIG, Project
from promptjury.project.versions import (
    DRAFT,
    EVAL,
    MODEL_CONFIG,
    Kind,
    Version,
    all_versions,
    resolve,
    split_ref,
    versions,
)
from promptjury.syntax.parsing import parse

State = Literal["draft", "published", "edited", "unlocked"]

_FIRST_FILES: dict[Kind, tuple[str, bytes]] = {
    "prompts": ("files/userPrompt.txt", b"{{input}}\n"),
    "datasets": ("cases.jsonl", b""),
}


class ListedVersion(Struct):
    """One entry of `promptjury version list`."""

    ref: str
    kind: str
    version: str
    state: State
    has_eval: bool
    digest: str | None


def kind_of(project: Project, ref: str, *, dataset: bool) -> Kind:
    """A ref names a prompt, unless the user says otherwise or only a dataset has that name."""
    name, _ = split_ref(project, ref)
    only_a_dataset = versions(project, "datasets", name) and not versions(project, "prompts", name)
    return "datasets" if dataset or only_a_dataset else "prompts"


def draft(project: Project, kind: Kind, ref: str) -> Version:
    """Copies the version that the ref names, or else the newest. A new name gets an empty draft."""
    name, number = split_ref(project, ref)
    new = Version(project, kind, name, DRAFT)
    existing = versions(project, kind, name)
    if new in existing:
        raise Problem(f"{new.ref} exists already", f"Edit it in {new.path()}, or publish it first.")
    if existing:
        origin = existing[-1] if number in (None, DRAFT) else resolve(project, kind, ref)
        shutil.copytree(origin.folder, new.folder, symlinks=True)
    else:
        file, content = _FIRST_FILES[kind]
        write_atomically(new.folder / file, [content])
    for path, text in editor_schemas(project.root).items():
        if not path.exists():
            write_atomically(path, [text.encode()])
    return new


def set_model_config(version: Version, provider: str, model: str | None, parameters_json: str | None) -> None:
    """Without new parameters, the version keeps those that it has."""
    check_is_draft(version)
    version.project.full_name(f"{provider}/{model}" if model else provider)  # refuses an unknown provider
    parameters = None
    if parameters_json is not None:
        parameters = _parameters(parameters_json)
    elif version.has(MODEL_CONFIG):
        parameters = version.project.parse(version.path(MODEL_CONFIG))["parameters"].value
    config = {"provider": provider, "model": model, "parameters": parameters}
    text = yaml.safe_dump({key: value for key, value in config.items() if value}, sort_keys=False, allow_unicode=True)
    write_atomically(version.folder / MODEL_CONFIG, [text.encode()])


def _parameters(text: str) -> dict[str, Any]:
    try:
        parameters = parse(text, "--parameters").value
    except Problem:
        parameters = None
    if not isinstance(parameters, dict):
        raise Problem("the parameters must be a JSON object", """Write them like '{"max_tokens": 200}'.""")
    return parameters


def dump(version: Version, folder: Path, *, overwrite: bool) -> list[Path]:
    """Writes a complete working copy. A prompt gets an eval.yaml to edit even if the version has none."""
    files = version.project.files
    contents = {}
    for path in files.walk(version.path()):
        contents[folder / posixpath.relpath(path, version.path())] = files.read(path, limits.DATASET_BYTES)
    if version.kind == "prompts":
        contents.setdefault(folder / EVAL, eval_text(version).encode())
    for copy, content in contents.items():
        if not overwrite and copy.exists() and copy.read_bytes() != content:
            raise Problem(f"`{copy}` exists, and has other content", "Choose another folder, or add --force.")
    for copy, content in contents.items():
        write_atomically(copy, [content])
    return list(contents)


def catalog(project: Project, ref: str | None) -> list[ListedVersion]:
    """Every version, or only those with the ref's name."""
    found = all_versions(project)
    if ref:
        name, _ = split_ref(project, ref)
        names = {version.name for version in found}
        if name not in names:
            raise Problem(f"there is no prompt or dataset `{name}`", suggest(name, names))
        found = [version for version in found if version.name == name]
    if found and not project.config.workspace:
        raise Problem("versions need a workspace", f"Add `workspace: NAME` to {CONFIG}.")
    return [_listed(version) for version in found]


def _listed(version: Version) -> ListedVersion:
    digest = version.published_digest()
    state: State
    if digest:
        state = "edited" if version.is_edited() else "published"
    else:
        state = "draft" if version.number == DRAFT else "unlocked"
    return ListedVersion(version.ref, version.kind.removesuffix("s"), version.number, state, version.has(EVAL), digest)
