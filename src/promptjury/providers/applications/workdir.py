"""Where the user's code runs: a folder, and the environment of the processes that start in it."""

import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from promptjury.providers.environment import Secrets, child_environment, names_a_secret

_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s]+)@")


@dataclass(frozen=True)
class Workdir:
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)
    """Environment variables that are set on top of the inherited ones."""

    def environment(self) -> dict[str, str]:
        return {"PYTHONIOENCODING": "utf-8"} | child_environment() | self.variables

    def find_program(self, name: str) -> str | None:
        """The path of a program. A name with a slash is a path from the folder, and any other is looked up in PATH."""
        if "/" in name:
            return shutil.which(str(self.folder.absolute() / name))
        found = shutil.which(name, path=self.environment().get("PATH"))
        if found is None and name == "python":
            return sys.executable
        return found


def inherited_secrets() -> Secrets:
    """The secrets in the environment. The user's process inherits them, and may print any of them."""
    values = []
    for name, value in os.environ.items():
        is_path = value.startswith("/")
        if names_a_secret(name) and not is_path:
            values.append(value.strip())
    passwords = _PASSWORD_IN_URL.findall("\n".join(os.environ.values()))
    return Secrets(values, passwords)
