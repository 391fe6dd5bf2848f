"""Where the user's code runs: a folder, and the programs and environment that it finds there."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from promptjury.providers.applications.codebase import Codebase, is_in_virtual_environment
from promptjury.providers.applications.watchdog import SCRIPTS

_WITHHELD_VARIABLES = ("INPUT_GITHUB-TOKEN", "INPUT_GITHUB_TOKEN", "ACTIONS_")
"""The prefixes of the tokens that GitHub gives to the action."""


@dataclass(frozen=True)
class Workdir:
    codebase: Codebase
    cwd: str | None = None
    """The entry's `cwd`, from the project's root."""
    python: str | None = None
    """The entry's `python`."""

    @property
    def folder(self) -> Path:
        return Path(os.path.abspath(self.codebase.root / (self.cwd or ".")))  # noqa: PTH100 - keeps links

    def environment(self) -> dict[str, str]:
        variables = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD_VARIABLES)}
        variables.setdefault("PYTHONIOENCODING", "utf-8")
        variables["PATH"] = self._search_path()
        variables["PWD"] = str(self.folder)
        checkout = self.codebase.checkout
        if checkout:
            # Every Python process of the base loads scripts/base_imports/sitecustomize.py, which reads these folders.
            import_path = [str(SCRIPTS / "base_imports"), variables.get("PYTHONPATH", "")]
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, import_path))
            variables["PROMPTJURY_BASE_CHECKOUT"] = json.dumps([str(checkout.work_tree), str(checkout.top)])
        return variables

    def translate(self, word: str) -> str:
        """A word of a command. In the base, an absolute path into the work tree leads into the checkout instead."""
        checkout = self.codebase.checkout
        return checkout.translate(word) if checkout else word

    def find_program(self, name: str) -> str | None:
        """The path of a program. A name with a slash is a path, and any other name is looked up in PATH."""
        if name == "python" and self.python:
            return self.find_python()
        if "/" in name:
            return self._find_path(self.translate(name))
        found = shutil.which(name, path=self._search_path())
        if found is None and name == "python":
            return sys.executable
        return found

    def find_python(self) -> str | None:
        if not self.python:
            return sys.executable
        return self._find_path(self.python) if "/" in self.python else shutil.which(self.python)

    def _find_path(self, name: str) -> str | None:
        found = shutil.which(str(self.folder / name))
        if found:
            return found
        # Git has no copy of a virtual environment, so the base borrows the work tree's. It never borrows any other
        # program, which could be a build of the changed code.
        work_root = self.codebase.work_root.absolute()
        for candidate in (work_root / (self.cwd or ".") / name, work_root / name):
            if is_in_virtual_environment(candidate) and shutil.which(str(candidate)):
                return os.path.normpath(candidate)
        return None

    def _search_path(self) -> str:
        folders = [self.translate(folder) for folder in os.environ.get("PATH", os.defpath).split(os.pathsep)]
        interpreter = self.find_python() if self.python else None
        if interpreter:
            folders.insert(0, str(Path(interpreter).parent))
        return os.pathsep.join(folders)
