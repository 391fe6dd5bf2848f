"""A version's life: drafted, given a model, published, copied out."""

import posixpath
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import yaml

from promptjury.authoring.evals import check_eval, eval_text, writable
from promptjury.authoring.schemas import editor_schemas
from promptjury.common import limits
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Diagnostic, Invalid, Problem, Source, suggest
from promptjury.loading.datasets.dataset import cases_file, read_version
from promptjury.loading.manifest.prompt import PromptSpec
from promptjury.loading.prompts import PromptReader, version_files
from promptjury.project.findings import Findings
from promptjury.project.project import CONFIG, Project
from promptjury.project.versions import (
    DRAFT,
    EVAL,
    LOCK,
    MODEL_CONFIG,
    Kind,
    Version,
    all_versions,
    check_number,
    is_ref,
    read_lock,
    resolve,
    split_ref,
    versions,
)
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse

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
        if not path.exists():
            write_atomically(path, [text.encode()])
    return new


def publish(project: Project, kind: Kind, ref: str, number: str) -> tuple[Version, list[Diagnostic]]:
    """The draft becomes the version, which is returned with what keeps its eval from running.

    A numbered folder that was made by hand can be published as itself.
    """
    name, named = split_ref(project, ref)
    published = Version(project, kind, name, check_number(number))
    if published.published_digest():
        raise Problem(f"{published.ref} exists already", "Choose a higher number.")
    source = resolve(project, kind, ref if named else f"{ref}@{DRAFT}")
    if number == DRAFT or source.number not in (DRAFT, number):
        hint = f"Write `promptjury version publish {source._replace(number=DRAFT).ref} SEMVER`."
        raise Problem("publishing turns a draft into a numbered version", hint)
    if source != published and _folder(published).exists():
        raise Problem(f"{published.ref} exists already", "Choose a higher number.")
    found = _faults(source)
    if any(each.severity == "error" for each in found):
        raise Invalid(found)
    lock = read_lock(project)
    getattr(lock, kind)[published.key] = source.digest()
    for pinned_kind, pin in _pins(source):  # one that was made by hand would leave the eval unfrozen
        pinned = resolve(project, pinned_kind, pin.value)
        getattr(lock, pinned_kind).setdefault(pinned.key, pinned.digest())
    _folder(source).rename(_folder(published))
    try:
        write_atomically(
            project.root / LOCK, [msgspec.json.format(msgspec.json.encode(lock, order="deterministic")), b"\n"]
        )
    except OSError:
        _folder(published).rename(_folder(source))
        raise
    return published, [each for each in found if each.stops_run and each.code != "provider_setup"]


def _faults(version: Version) -> list[Diagnostic]:
    """What must be mended before it is frozen."""
    project, findings, found = version.project, Findings(version.project.files), list[Diagnostic]()
    with findings.at(None):
        if version.kind == "datasets":
            if not read_version(version, findings) and not findings.errors:
                raise Problem(f"{version.ref} holds no case", f"Add some to {cases_file(version)}.")
        elif version.has(EVAL):
            found = check_eval(version)
            with suppress(Problem):  # among those found
                _refuse_drafts(version, findings)
        else:  # its text may be in any syntax, which only a mapping tells
            version_files(version)
            spec, node = PromptSpec.model_construct(), Node(None, Source(version.path()))
            PromptReader(project, findings, spec, node, {"text"}, version).read(([], node))
    return found + findings.diagnostics()


def _pins(version: Version) -> Iterator[tuple[Kind, Node]]:
    """The refs in its eval."""
    if version.has(EVAL):
        definition = version.project.parse(version.path(EVAL))
        holders: list[tuple[Kind, Node]] = [("datasets", definition["dataset"])]
        holders += [("prompts", judge["prompt"]) for judge in definition["judges"]]
        for kind, holder in holders:
            if is_ref((ref := holder if isinstance(holder.value, str) else holder["ref"]).spelling):
                yield kind, ref


def _refuse_drafts(version: Version, findings: Findings) -> None:
    for _, ref in _pins(version):
        if ref.spelling.endswith(f"@{DRAFT}"):
            message = f"a published version cannot depend on the draft `{ref.value}`"
            findings.error(message, "Publish that first, and pin its number.", ref.source)


def set_model_config(version: Version, provider: str, model: str | None, parameters_json: str | None) -> None:
    """Without new parameters, those that it has are kept."""
    destination, project, parameters = writable(version, MODEL_CONFIG), version.project, None
    project.full_name(f"{provider}/{model}" if model else provider)
    if parameters_json is not None:
        with suppress(Problem):
            parameters = parse(parameters_json, "--parameters").value
        if not isinstance(parameters, dict):
            raise Problem("the parameters must be a JSON object", """Write them like '{"max_tokens": 200}'.""")
    elif version.has(MODEL_CONFIG):
        parameters = project.parse(version.path(MODEL_CONFIG))["parameters"].value
    config = {"provider": provider, "model": model, "parameters": parameters}
    text = yaml.safe_dump({key: value for key, value in config.items() if value}, sort_keys=False, allow_unicode=True)
    write_atomically(destination, [text.encode()])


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
    found, wanted = all_versions(project), ref and split_ref(project, ref)[0]
    if found and not project.config.workspace:
        raise Problem("versions need a workspace", f"Add `workspace: NAME` to {CONFIG}.")
    if wanted and wanted not in (known := {version.name for version in found}):
        raise Problem(f"there is no prompt or dataset `{wanted}`", suggest(wanted, known))
    return [_described(version) for version in found if wanted in (None, version.name)]


def _described(version: Version) -> dict[str, Any]:
    if digest := version.published_digest():
        state = "edited" if version.is_edited() else "published"
    else:
        state = "draft" if version.number == DRAFT else "unlocked"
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
