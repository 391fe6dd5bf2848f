"""Versions of prompts and datasets: their refs, their folders, and the lock that freezes published ones."""

import posixpath
import re
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

import msgspec

from promptjury.common import limits
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import digest
from promptjury.project.project import CONFIG, Project

if TYPE_CHECKING:
    import semver

Kind = Literal["prompts", "datasets"]

DRAFT = "draft"
LOCK = "promptjury.lock"
EVAL = "eval.yaml"
MODEL_CONFIG = "model-config.yaml"
OUTPUT_SCHEMA = "output-schema.json"

_REF = re.compile(r"@(?P<workspace>[^/@\s]+)/(?P<name>\w[\w.-]{0,127})(?:@(?P<number>\S+))?")
_LONGEST_NUMBER = 200
"""A version's number is also the name of its folder."""


class Lock(msgspec.Struct):
    """The digest of each published folder, by its kind and then by `NAME@VERSION`."""

    schema_version: Literal[1]
    prompts: dict[str, str] = {}
    datasets: dict[str, str] = {}

    def digests(self, kind: Kind) -> dict[str, str]:
        return self.prompts if kind == "prompts" else self.datasets


class Version(NamedTuple):
    project: Project
    kind: Kind
    name: str
    number: str
    """A semantic version, or `draft`."""

    @property
    def ref(self) -> str:
        return f"@{self.project.config.workspace}/{self.key}"

    @property
    def key(self) -> str:
        return f"{self.name}@{self.number}"

    @property
    def folder(self) -> Path:
        return self.project.files.top / self.path()

    @property
    def draft_command(self) -> str:
        """The command that starts a draft from this version."""
        return _draft_command(self.ref, self.kind)

    def path(self, *steps: str) -> str:
        """A path in the version's folder, as the project's `files` take it."""
        return self.project.path("evals", self.kind, self.name, self.number, *steps)

    def has(self, name: str) -> bool:
        return self.project.files.exists(self.path(name))

    def digest(self) -> str:
        """It ignores the kind of line end, which git may change on checkout."""
        files = self.project.files
        digests = {}
        for path in files.walk(self.path()):
            content = files.read(path, limits.DATASET_BYTES).replace(b"\r\n", b"\n")
            digests[posixpath.relpath(path, self.path())] = sha256(content).hexdigest()
        return f"sha256:{digest(digests)}"

    def published_digest(self) -> str | None:
        return read_lock(self.project).digests(self.kind).get(self.key)

    def is_edited(self) -> bool:
        published = self.published_digest()
        return published is not None and published != self.digest()

    def verify(self) -> None:
        if self.is_edited():
            hint = f"Keep the change in a draft, with `{self.draft_command}`. Then restore `{self.path()}` from git."
            entry = self.project.parse(self.project.path(LOCK))[self.kind][self.key]
            raise Problem(f"{self.ref} was edited after it was published", hint, entry.source)


def _draft_command(ref: str, kind: Kind) -> str:
    flag = " --dataset" if kind == "datasets" else ""
    return f"promptjury version draft {ref}{flag}"


def read_lock(project: Project) -> Lock:
    path = project.path(LOCK)
    if not project.files.exists(path):
        return Lock(schema_version=1)
    try:
        return msgspec.json.decode(project.files.text(path), type=Lock)
    except msgspec.MsgspecError as error:
        hint = "Restore it from git, or upgrade promptjury."
        raise Problem(f"the lock cannot be read: {error}", hint, Source(path)) from None


def is_ref(text: str) -> bool:
    return text.startswith("@")


def _parse_semver(number: str) -> "semver.Version | None":
    import semver  # only projects that have versions need it

    if len(number) > _LONGEST_NUMBER or not semver.Version.is_valid(number):
        return None
    return semver.Version.parse(number)


def is_number(number: str) -> bool:
    return number == DRAFT or _parse_semver(number) is not None


def check_number(number: str) -> str:
    if is_number(number):
        return number
    hint = "Write an exact one, such as 1.0.0, or `draft`."
    if number.startswith(("v", "V")) and _parse_semver(number[1:]):
        hint = f"Write `{number[1:]}`, without the v."
    raise Problem(f"`{number}` is not a version", hint)


def split_ref(project: Project, ref: str) -> tuple[str, str | None]:
    """The name, and the version's number if the ref has one."""
    match = _REF.fullmatch(ref)
    if not match:
        raise Problem(f"`{ref}` is not a ref", "Write it as @workspace/name@version.")
    workspace = project.config.workspace
    if match["workspace"] != workspace:
        hint = (
            f"This project's is `{workspace}`." if workspace else f"Add `workspace: {match['workspace']}` to {CONFIG}."
        )
        raise Problem(f"`{ref}` names another workspace", hint)
    number = check_number(match["number"]) if match["number"] else None
    return match["name"], number


def resolve(project: Project, kind: Kind, ref: str) -> Version:
    name, number = split_ref(project, ref)
    by_number = {version.number: version for version in versions(project, kind, name)}
    if not by_number:
        other_names = {version.name for version in all_versions(project) if version.kind == kind}
        command = _draft_command(f"@{project.config.workspace}/{name}", kind)
        hint = suggest(name, other_names) or f"Start one with `{command}`."
        raise Problem(f"there is no version of `{name}` under evals/{kind}", hint)
    if number not in by_number:
        message = f"`{name}` has no version {number}" if number else f"`{ref}` names no version"
        raise Problem(message, f"Its versions are {', '.join(by_number)}.")
    return by_number[number]


def versions(project: Project, kind: Kind, name: str) -> list[Version]:
    """The oldest comes first, and the draft last."""
    folders = project.files.names(project.path("evals", kind, name))
    parsed = {folder: number for folder in folders if (number := _parse_semver(folder))}
    numbers = sorted(parsed, key=lambda folder: parsed[folder])
    if DRAFT in folders:
        numbers.append(DRAFT)
    return [Version(project, kind, name, number) for number in numbers]


def all_versions(project: Project) -> list[Version]:
    """Prompts come before datasets."""
    found = []
    for kind in get_args(Kind):
        for name in project.files.names(project.path("evals", kind)):
            found += versions(project, kind, name)
    return found
