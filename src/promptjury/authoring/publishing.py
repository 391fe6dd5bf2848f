"""Publishing a draft: it is checked, given its number, and frozen in the lock."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from promptjury.authoring.evals import check_eval
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Diagnostic, Invalid, Problem
from promptjury.loading.datasets.dataset import cases_file, read_version
from promptjury.loading.prompts import check_version_settings
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.project.versions import (
    DRAFT,
    EVAL,
    LOCK,
    Kind,
    Lock,
    Version,
    check_number,
    is_ref,
    read_lock,
    resolve,
    split_ref,
)
from promptjury.syntax.nodes import Node


def publish(project: Project, kind: Kind, ref: str, number: str) -> tuple[Version, list[Diagnostic]]:
    """Returns the new version, and the notes that keep its eval from running.

    A numbered folder that was made by hand can be published under its own number.
    """
    name, given_number = split_ref(project, ref)
    published = Version(project, kind, name, check_number(number))
    taken = Problem(f"{published.ref} exists already", "Choose a higher number.")
    if published.published_digest():
        raise taken
    source = resolve(project, kind, ref if given_number else f"{ref}@{DRAFT}")
    if number == DRAFT or source.number not in (DRAFT, number):
        hint = f"Write `promptjury version publish {source._replace(number=DRAFT).ref} SEMVER`."
        raise Problem("only a draft can be published, and it needs a version number", hint)
    if source != published and published.folder.exists():
        raise taken
    diagnostics = _check(source)
    if any(found.severity == "error" for found in diagnostics):
        raise Invalid(diagnostics)
    lock = _lock_with(source, published)
    source.folder.rename(published.folder)
    try:
        text = msgspec.json.format(msgspec.json.encode(lock, order="deterministic"))
        write_atomically(project.root / LOCK, [text, b"\n"])
    except OSError:
        published.folder.rename(source.folder)
        raise
    return published, [found for found in diagnostics if found.stops_run and found.code != "provider_setup"]


def _lock_with(source: Version, published: Version) -> Lock:
    """Versions that the eval pins are frozen too, because a change to one of them would change the eval."""
    lock = read_lock(source.project)
    lock.digests(published.kind)[published.key] = source.digest()
    for kind, ref in _pinned_refs(source):
        pinned = resolve(source.project, kind, ref.value)
        lock.digests(kind).setdefault(pinned.key, pinned.digest())
    return lock


def _check(version: Version) -> list[Diagnostic]:
    """What must be corrected before the version is frozen."""
    findings = Findings(version.project.files)
    in_eval: list[Diagnostic] = []
    with findings.at(None):
        if version.kind == "datasets":
            if not read_version(version, findings) and not findings.errors:
                raise Problem(f"{version.ref} holds no case", f"Add some to {cases_file(version)}.")
        elif version.has(EVAL):
            in_eval = check_eval(version)
            with suppress(Problem):  # an eval that cannot be parsed has been reported just now
                _refuse_pinned_drafts(version, findings)
        else:
            check_version_settings(version.project, findings, version)
    return in_eval + findings.diagnostics()


def _refuse_pinned_drafts(version: Version, findings: Findings) -> None:
    for _, ref in _pinned_refs(version):
        if ref.spelling.endswith(f"@{DRAFT}"):
            message = f"a published version cannot depend on the draft `{ref.value}`"
            findings.error(message, "Publish that draft first, and pin its number.", ref.source)


def _pinned_refs(version: Version) -> Iterator[tuple[Kind, Node]]:
    if not version.has(EVAL):
        return
    definition = version.project.parse(version.path(EVAL))
    dataset = definition["dataset"]
    datasets = list(dataset) if isinstance(dataset.value, list) else [dataset]
    entries: list[tuple[Kind, Node]] = [("datasets", entry) for entry in datasets]
    entries += [("prompts", judge["prompt"]) for judge in definition["judges"]]
    for kind, entry in entries:
        ref = entry if isinstance(entry.value, str) else entry["ref"]
        if is_ref(ref.spelling):
            yield kind, ref
