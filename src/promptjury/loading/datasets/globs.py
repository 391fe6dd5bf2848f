"""Finds the files that a dataset's `file` names. It asks `Files`, so it works in an earlier revision too."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from promptjury.common.problems import Problem
from promptjury.project.discovery import is_suite
from promptjury.project.files import Files, is_inside

_WILDCARD = re.compile(r"[*?]|\[.+\]")


def find_files(files: Files, written: str, beside: str) -> list[str]:
    """The one file that a path names, or all that a glob matches, in the order of their names."""
    pattern = posixpath.normpath(posixpath.join(posixpath.dirname(beside), written.replace("\\", "/")))
    is_glob = bool(_WILDCARD.search(written)) and "\0" not in pattern and not posixpath.isabs(pattern)
    if not is_glob or not is_inside(pattern) or files.exists(pattern):
        return [files.find(written, beside)]
    steps = posixpath.normpath(written.replace("\\", "/")).split("/")
    fixed = next((index for index, step in enumerate(steps) if _WILDCARD.search(step)), len(steps))
    folder = posixpath.normpath(posixpath.join(posixpath.dirname(beside), *steps[:fixed]))
    matches = sorted({path for path in _matches(files, folder, steps[fixed:]) if not is_suite(path)})
    if not matches:
        raise Problem(f"no file matches `{pattern}`", "A glob is relative to the file that holds it.")
    return matches


def _matches(files: Files, path: str, steps: Sequence[str]) -> list[str]:
    """The files that the steps lead to from a folder. Hidden files and folders are not matched."""
    if not steps:
        return [path] if files.exists(path) else []
    if steps[0] == "**":
        below = files.walk(path)
        if len(steps) == 1:
            return below
        folders = {path} | {folder for file in below for folder in _folders_between(path, file)}
        return [match for folder in folders for match in _matches(files, folder, steps[1:])]
    matches = []
    for name in files.names(path):
        if not name.startswith(".") and fnmatchcase(name, steps[0]):
            matches += _matches(files, posixpath.normpath(posixpath.join(path, name)), steps[1:])
    return matches


def _folders_between(top: str, file: str) -> list[str]:
    folders = []
    folder = posixpath.dirname(file)
    while folder not in (top, ""):
        folders.append(folder)
        folder = posixpath.dirname(folder)
    return folders
