"""Makes a Python process of the base import the base's code.

An editable install, a `.pth` file or PYTHONPATH leads into the work tree, wherever the process runs. Both sides would
then run the changed code and always agree. Python loads this file at start-up, in versions as old as 3.8.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

WORK_TREE, CHECKOUT = map(Path, json.loads(os.environ["PROMPTJURY_BASE_CHECKOUT"]))
OWN_FOLDER = str(Path(__file__).parent)


def in_checkout(location: str) -> str:
    """The checkout's counterpart of one of the work tree's own files or folders. Any other is left as it is."""
    path = Path(location)
    if not path.is_absolute() or path == CHECKOUT or CHECKOUT in path.parents:
        return location
    path = path.resolve()
    if path != WORK_TREE and WORK_TREE not in path.parents:
        return location
    relative = path.relative_to(WORK_TREE)
    interpreter = Path(sys.base_prefix).resolve()
    is_standard_library = WORK_TREE in interpreter.parents and interpreter in path.parents
    if is_standard_library or "site-packages" in relative.parts:
        return location
    return str(CHECKOUT / relative)


@lru_cache(maxsize=None)  # noqa: UP033 - Python 3.8 has no functools.cache
def folder_in_checkout(folder: str) -> str:
    moved = in_checkout(folder)
    return moved if Path(moved).exists() else folder


class CheckoutFinder:
    """Asks Python's other finders, and moves what they find in the work tree to the checkout."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        for finder in sys.meta_path:
            if finder is PathFinder:
                spec = PathFinder.find_spec(name, self.search_path(path), target)
            elif finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
            else:
                continue
            if spec:
                return self.move(spec)
        return None

    def search_path(self, package_path: Sequence[str] | None) -> list[str]:
        folders: list[str] = []
        for folder in map(str, sys.path if package_path is None else package_path):
            if package_path is None:
                folders += copied_projects(folder)
            folders.append(folder_in_checkout(folder))
        return folders

    def move(self, spec: ModuleSpec) -> ModuleSpec | None:
        if not spec.has_location or not spec.origin:
            return spec
        origin = in_checkout(spec.origin)
        if origin == spec.origin:
            return spec
        if not Path(origin).exists():
            # Returning None would let the next finder import the work tree's file.
            raise ModuleNotFoundError(f"No module named '{spec.name}' in the base commit", name=spec.name)
        return spec_from_file_location(spec.name, origin)


@lru_cache(maxsize=None)  # noqa: UP033
def copied_projects(site: str) -> list[str]:
    """The checkout's source folders for the projects that `pip install .` copied from the work tree into `site`."""
    folders = []
    for record in Path(site).glob("*.dist-info/direct_url.json"):
        origin = json.loads(record.read_bytes())
        is_editable = origin.get("dir_info", {}).get("editable")
        if origin["url"].startswith("file:") and not is_editable:
            folders += source_folder(unquote(urlsplit(origin["url"]).path))
    return folders


def source_folder(source: str) -> list[str]:
    """`source` is a project's folder, or a wheel that was built into a folder such as its dist/."""
    project = Path(in_checkout(source))
    if project == Path(source):
        return []
    if project.suffix in (".whl", ".gz"):
        project = project.parent.parent
    return [str(project / "src" if (project / "src").is_dir() else project)]


def run_shadowed_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


sys.path[:] = [folder for folder in sys.path if folder != OWN_FOLDER]
run_shadowed_sitecustomize()
sys.meta_path.insert(0, CheckoutFinder())
