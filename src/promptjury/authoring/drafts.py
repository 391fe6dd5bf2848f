"""A version's life: drafted, given a model, published, copied out."""

import posixpath
import shutil
from pathlib import Path
from typing import Any

import msgspec
import yaml

from promptjury.authoring.evals import check_eval, eval_text, writable
from promptjury.authoring.schemas import editor_schemas
from promptjury.common import limits
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Invalid, Problem, suggest
from promptjury.workspace.datasets import read_version
from promptjury.workspace.findings import Findings
from promptjury.workspace.nodes import Node
from promptjury.workspace.parsing import parse
from promptjury.workspace.project import Project
from promptjury.workspace.prompts import version_files
from promptjury.workspace.versions import (
    DRAFT,
    EVAL,
    LOCK,
    MODEL_CONFIG,
    Kind,
    Version,
    check_number,
    read_lock,
    resolve,
    split_ref,
    versions,
)

_FIRST_FILES: dict[Kind, tuple[str, bytes]] = {
    "prompts": ("files/userPrompt.txt", b"{{input}}\n"),
    "datasets": ("cases.jsonl", b""),
}


def kind_of(project: Project, ref: str, *, dataset: bool) -> Kind:
    """A prompt, unless the user says otherwise or only a dataset has that name."""
    name = split_ref(project, ref)[0]
    return (
        "datasets"
        if dataset or (versions(project, "datasets", name) and not versions(project, "prompts", name))
        else "prompts"
    )


def draft(project: Project, kind: Kind, ref: str) -> Version:
    """A copy of the version that the ref names, or of the newest; or the first draft of a new name."""
    name, number = split_ref(project, ref)
    new, known = Version(project, kind, name, DRAFT), versions(project, kind, name)
    if new in known:
        raise Problem(f"{new.ref} exists already", f"Edit it in {new.path()}, or publish it first.")
    if known:
        origin = resolve(project, kind, ref) if number not in (None, DRAFT) else known[-1]
        shutil.copytree(_folder(origin), _folder(new), symlinks=True)
    else:
        file, content = _FIRST_FILES[kind]
        write_atomically(_folder(new) / file, [content])
        for path, text in editor_schemas(project.root).items():
            write_atomically(path, [text.encode()])
    return new


def publish(project: Project, kind: Kind, ref: str, number: str) -> Version:
    """The draft becomes the version. A numbered folder that was made by hand can be published as itself."""
    name, named = split_ref(project, ref)
    source = resolve(project, kind, ref if named else f"{ref}@{DRAFT}")
    published = Version(project, kind, name, check_number(number))
    if number == DRAFT or source.number not in (DRAFT, number):
        raise Problem(
            "publishing turns a draft into a numbered version",
            f"Write `version publish @{project.config.workspace}/{name}@draft 1.0.0`.",
        )
    if published.published_digest() or (source != published and _folder(published).exists()):
        raise Problem(f"{published.ref} exists already", "Choose a higher number.")
    _check_publishable(source)
    lock = read_lock(project)
    getattr(lock, kind)[published.key] = source.digest()
    _folder(source).rename(_folder(published))
    try:
        write_atomically(
            project.root / LOCK, [msgspec.json.format(msgspec.json.encode(lock, order="deterministic")), b"\n"]
        )
    except OSError:
        _folder(published).rename(_folder(source))
        raise
    return published


def _check_publishable(version: Version) -> None:
    findings = Findings(version.project.files)
    if version.kind == "datasets":
        read_version(version, findings)
    elif not version_files(version):
        raise Problem(f"{version.ref} has no prompt", f"Put its text in {version.path('files')}/.")
    elif version.has(EVAL):
        if errors := [found for found in check_eval(version) if found.severity == "error"]:
            raise Invalid(errors)
        node = version.project.parse(version.path(EVAL))
        prompts: list[Node] = [judge["prompt"] for judge in node["judges"]]
        for ref in (node["dataset"]["ref"], *prompts, *(prompt["ref"] for prompt in prompts)):
            if isinstance(ref.value, str) and ref.value.endswith(f"@{DRAFT}"):
                findings.error(
                    f"a published version cannot depend on the draft `{ref.value}`",
                    "Publish that first, and pin its number.",
                    ref.source,
                )
    findings.raise_if_stopped()


def set_model_config(version: Version, provider: str, model: str | None, parameters_json: str) -> None:
    if not isinstance(parameters := parse(parameters_json, "--parameters").value, dict):
        raise Problem("the parameters must be a JSON object", """Write them like '{"max_tokens": 200}'.""")
    version.project.full_name(f"{provider}/{model or ''}")
    config = {
        key: value for key, value in {"provider": provider, "model": model, "parameters": parameters}.items() if value
    }
    write_atomically(
        writable(version, MODEL_CONFIG), [yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode()]
    )


def dump(version: Version, folder: Path, *, overwrite: bool) -> list[Path]:
    """A complete working copy, with an eval.yaml to edit even if the version has none."""
    files, home = version.project.files, version.path()
    contents = {
        folder / posixpath.relpath(path, home): files.read(path, limits.DATASET_BYTES) for path in files.walk(home)
    }
    if version.kind == "prompts":
        contents.setdefault(folder / EVAL, eval_text(version).encode())
    if not overwrite and (
        edited := [path for path, data in contents.items() if path.exists() and path.read_bytes() != data]
    ):
        raise Problem(f"`{edited[0]}` exists, and differs", "Choose another folder, or add --force.")
    for path, data in contents.items():
        write_atomically(path, [data])
    return list(contents)


def catalog(project: Project, ref: str | None) -> list[dict[str, Any]]:
    """Every version, or those of the ref's name."""
    wanted = ref and split_ref(project, ref)[0]
    names = {(kind, name) for kind in _FIRST_FILES for name in project.files.names(project.path("evals", kind))}
    if wanted and wanted not in (known := {name for _, name in names}):
        raise Problem(f"there is no prompt or dataset `{wanted}`", suggest(wanted, known))
    return [
        _described(version)
        for kind, name in sorted(names)
        if wanted in (None, name)
        for version in versions(project, kind, name)
    ]


def _described(version: Version) -> dict[str, Any]:
    digest = version.published_digest()
    state = (
        "draft"
        if version.number == DRAFT
        else "unlocked"
        if not digest
        else "published"
        if digest == version.digest()
        else "edited"
    )
    return {
        "ref": version.ref,
        "kind": version.kind.removesuffix("s"),
        "version": version.number,
        "state": state,
        "has_eval": version.has(EVAL),
        "digest": digest,
    }


def _folder(version: Version) -> Path:
    return version.project.files.top / version.path()
