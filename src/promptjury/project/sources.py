"""Which files make up an application, and a digest of them.

Nothing says which files a program reads. So by default it is every file of the repository, except those that plainly
are not part of it. An entry's `sources` narrows that.
"""

import os
import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path

from promptjury.common.values import digest
from promptjury.project.work_tree import tracked_files, untracked_files

_NEVER_SOURCE = re.compile(
    r"(^|/)(promptjury\.yaml|[^/]*\.eval\.(ya?ml|json)|(\.promptjury|promptjury-report|__pycache__)/.*)$"
)
_RARELY_SOURCE = re.compile(
    r"(^|/)(\.git(ignore|attributes)$|node_modules/|site-packages/)"
    r"|^(README|CHANGELOG|LICEN[CS]E|CONTRIBUTING)(\.\w+)?$|^\.github/workflows/"
)
"""A change to one of these makes the base run, to be safe, but does not make a recording stale."""
_PROGRAM = re.compile(r"\.(py|[cm]?[jt]sx?|rb|sh|go|rs|java|kt|cs|php|sql)$")
_SETTINGS = re.compile(r"\.(toml|ya?ml)$")
_PROMPT = re.compile(r"\.(j2|jinja2?|prompty?|md)$|prompt[^/]*\.\w+$|(^|/)prompts/")
_RECORDING_START = re.compile(rb'\W*schema_version": ?\d+, ?"call":')
_BLOCK_BYTES = 1024 * 1024


def is_program(path: str) -> bool:
    return bool(_PROGRAM.search(path))


def is_prompt(path: str) -> bool:
    return bool(_PROMPT.search(path))


def is_source(path: str, folder: str, patterns: Sequence[str]) -> bool:
    """`path` is from the top of the repository, and `patterns` are from `folder`, the project's root."""
    if not patterns:
        return not _NEVER_SOURCE.search(path)
    for pattern in patterns:
        whole = posixpath.normpath(posixpath.join(folder, pattern))
        below = "*" if whole == "." else f"{whole}/*"
        if fnmatchcase(path, whole.replace("**/", "*")) or fnmatchcase(path, below):
            return not _NEVER_SOURCE.search(path) or whole == path
    return False


@dataclass(frozen=True)
class SourceFiles:
    """The files of one side: the work tree, or a checkout of the base."""

    top: Path
    folder: str
    """The project's root, from the top."""
    committed: Collection[str] | None = None
    """The files of a checkout. Those of the work tree are listed when they are needed."""

    def version(self, patterns: Sequence[str]) -> str:
        """A digest that changes with the code, and stays the same when only suites or recordings change."""
        digests = {}
        for path in self._paths(include_every_untracked=bool(patterns)):
            file = self.top / path
            if not is_source(path, self.folder, patterns) or not file.is_file() or _is_recording(file):
                continue
            if patterns or not (_RARELY_SOURCE.search(path) or self._is_test_data(path)):
                digests[os.fsencode(path).hex()] = _content_digest(file)
        return digest(digests, 16)

    def _paths(self, include_every_untracked: bool) -> set[str]:
        if self.committed is not None:
            return set(self.committed)
        if (self.top / ".git").exists():
            tracked = tracked_files(self.top)
            untracked = untracked_files(self.top)
        else:
            tracked = set()
            untracked = _files_below(self.top)
        if include_every_untracked:
            return tracked | untracked
        # Other untracked files are mostly logs and reports, which running the application itself changes.
        return tracked | {path for path in untracked if _looks_written_by_hand(path)}

    def _is_test_data(self, path: str) -> bool:
        evals = posixpath.normpath(posixpath.join(self.folder, "evals"))
        is_prompt_text = path.startswith(f"{evals}/prompts/") and "/files/" in path
        return path.startswith(f"{evals}/") and not is_prompt_text and not is_program(path)


def _looks_written_by_hand(path: str) -> bool:
    if posixpath.basename(path) == "summary.md":  # A report that `--out` put somewhere else.
        return False
    return is_program(path) or is_prompt(path) or bool(_SETTINGS.search(path))


def _files_below(top: Path) -> set[str]:
    paths: set[str] = set()
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name[0] != "." and not _RARELY_SOURCE.search(f"{name}/")]
        paths.update(Path(parent, name).relative_to(top).as_posix() for name in names)
    return paths


def _is_recording(file: Path) -> bool:
    with file.open("rb") as stream:
        return bool(_RECORDING_START.match(stream.read(64)))


def _content_digest(file: Path) -> str:
    """Line ends do not count, because git may convert them on another machine."""
    content = sha256()
    with file.open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            content.update(block.replace(b"\r", b""))
    return content.hexdigest()
