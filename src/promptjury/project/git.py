"""Running git. Nothing here changes the user's work tree, index or refs."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from promptjury.common.problems import Problem


def checkout_of(folder: Path) -> Path | None:
    """The top of the git checkout that holds a folder."""
    for candidate in (folder, *folder.parents):
        if (candidate / ".git").exists():
            return candidate
    return None


def head_commit(folder: Path) -> str | None:
    if checkout_of(folder) is None:
        return None
    try:
        return git(folder, "rev-parse", "--verify", "HEAD")
    except Problem:
        return None


def git(folder: Path, *args: str, env: Mapping[str, str] | None = None) -> str:
    """What a git command prints. Raises Problem."""
    return os.fsdecode(git_bytes(folder, *args, env=env)).strip()


def git_list(folder: Path, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
    """The fields that a git command prints under `-z`."""
    return os.fsdecode(git_bytes(folder, *args, env=env)).split("\0")[:-1]


def git_bytes(folder: Path, *args: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> bytes:
    # In the action's container, the checkout belongs to another user.
    command = ["git", "-c", f"safe.directory={checkout_of(folder.resolve()) or folder}", *args]
    # A git hook that runs promptjury sets these for its own repository, and they would be wrong in a submodule.
    inherited = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    environment = {**inherited, "GIT_TERMINAL_PROMPT": "0", **(env or {})}
    try:
        finished = subprocess.run(command, cwd=folder, env=environment, input=stdin, capture_output=True)
    except OSError as error:
        raise Problem(f"git cannot be run: {error.strerror}", "Install git.") from None
    if finished.returncode != 0:
        raise Problem(f"git failed: {os.fsdecode(finished.stderr).strip()}")
    return finished.stdout


PRIVATE_INDEX = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
"""Options that keep a command on a temporary index from writing into .git or running a hook."""
