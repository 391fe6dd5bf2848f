"""Versions of prompts and datasets: refs, their folders, and the lock that freezes published ones."""

import posixpath
import re
from hashlib import sha256
from typing import Literal, NamedTuple, get_args

import msgspec

from promptjury.common import limits
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import digest
from promptjury.project.project import CONFIG, Project

Kind = Literal["prompts", "datasets"]

DRAFT = "draft"
LOCK = "promptjury.lock"
EVAL = "eval.yaml"
MODEL_CONFIG = "model-config.yaml"
OUTPUT_SCHEMA = "output-schema.json"

_NUMBER = "(0|[1-9][0-9]{0,17})"
_SEMVER = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-([0-9A-Za-z.-]{{1,64}}))?(?:\+[0-9A-Za-z.-]{{1,64}})?")
_REF = re.compile(r"@([^/@\s]+)/(\w[\w.-]{0,127})(?:@(\S+))?")


class Lock(msgspec.Struct):
    """By kind and then by `NAME@VERSION`, the digest of each published folder."""

    schema_version: Literal[1]
    prompts: dict[str, str] = {}
    datasets: dict[str, str] = {}


class Version(NamedTuple):
    project: Project
    kind: Kind
    name: str
    number: str
    """Semver, or `draft`."""

    @property
    def ref(self) -> str:
        return f"@{self.project.config.workspace}/{self.key}"

    @property
    def key(self) -> str:
        return f"{self.name}@{self.number}"

    def path(self, *steps: str) -> str:
        return self.project.path("evals", self.kind, self.name, self.number, *steps)

    def has(self, name: str) -> bool:
        return self.project.files.exists(self.path(name))

    def digest(self) -> str:
        """Line ends are left out of it, as git may change them on checkout."""
        files, folder = self.project.files, self.path()
        contents = (
            (posixpath.relpath(path, folder), files.read(path, limits.DATASET_BYTES)) for path in files.walk(folder)
        )
        return "sha256:" + digest({name: sha256(data.replace(b"\r\n", b"\n")).hexdigest() for name, data in contents})

    def published_digest(self) -> str | None:
        published: dict[str, str] = getattr(read_lock(self.project), self.kind)
        return published.get(self.key)

    def is_edited(self) -> bool:
        return (published := self.published_digest()) is not None and published != self.digest()

    def verify(self) -> None:
        if self.is_edited():
            command = f"promptjury version draft {self.ref}{' --dataset' if self.kind == 'datasets' else ''}"
            hint = f"Keep the change in a draft, with `{command}`, and then restore `{self.path()}` from git."
            place = self.project.parse(self.project.path(LOCK))[self.kind][self.key].source
            raise Problem(f"{self.ref} was edited after it was published", hint, place)


def read_lock(project: Project) -> Lock:
    if not project.files.exists(path := project.path(LOCK)):
        return Lock(1)
    try:
        return msgspec.json.decode(project.files.text(path), type=Lock)
    except msgspec.MsgspecError as error:
        raise Problem(
            f"the lock cannot be read: {error}", "Restore it from git, or upgrade promptjury.", Source(path)
        ) from None


def is_ref(text: str) -> bool:
    return text.startswith("@")


def is_number(number: str) -> bool:
    return number == DRAFT or bool(_SEMVER.fullmatch(number))


def check_number(number: str) -> str:
    if not is_number(number):
        hint = (
            f"Write `{number[1:]}`, without the v."
            if number[:1] in "vV" and _SEMVER.fullmatch(number[1:])
            else "Write an exact one, such as 1.0.0, or `draft`."
        )
        raise Problem(f"`{number}` is not a version", hint)
    return number


def split_ref(project: Project, ref: str) -> tuple[str, str | None]:
    """The name, and the version if the ref has one."""
    if not (match := _REF.fullmatch(ref)):
        raise Problem(f"`{ref}` is not a ref", "Write it as @workspace/name@version.")
    if match[1] != (workspace := project.config.workspace):
        hint = f"This project's is `{workspace}`." if workspace else f"Add `workspace: {match[1]}` to {CONFIG}."
        raise Problem(f"`{ref}` names another workspace", hint)
    return match[2], match[3] and check_number(match[3])


def resolve(project: Project, kind: Kind, ref: str) -> Version:
    name, number = split_ref(project, ref)
    if not (known := {version.number: version for version in versions(project, kind, name)}):
        hint = suggest(name, {version.name for version in all_versions(project) if version.kind == kind})
        command = f"promptjury version draft @{project.config.workspace}/{name}{' --dataset' * (kind == 'datasets')}"
        raise Problem(f"there is no version of `{name}` under evals/{kind}", hint or f"Start one with `{command}`.")
    if number not in known:
        message = f"`{name}` has no version {number}" if number else f"`{ref}` names no version"
        raise Problem(message, f"Its versions are {', '.join(known)}.")
    return known[number]


def versions(project: Project, kind: Kind, name: str) -> list[Version]:
    """Oldest first, and the draft last."""
    numbers = project.files.names(project.path("evals", kind, name))
    return [Version(project, kind, name, number) for number in sorted(filter(is_number, numbers), key=_precedence)]


def all_versions(project: Project) -> list[Version]:
    """Prompts first."""
    names = ((kind, name) for kind in get_args(Kind) for name in project.files.names(project.path("evals", kind)))
    return [version for kind, name in names for version in versions(project, kind, name)]


def _precedence(number: str) -> tuple[object, ...]:
    if not (match := _SEMVER.fullmatch(number)):
        return (float("inf"),)
    steps = [(0, int(step), "") if step.isdecimal() else (1, 0, step) for step in (match[4] or "").split(".")]
    return (*map(int, match.groups()[:3]), not match[4], steps)
