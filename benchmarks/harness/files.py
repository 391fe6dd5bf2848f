"""Writing a project to disk, and into git."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def write(folder: Path, files: dict[str, Any]) -> None:
    """What is not text is written as JSON, which is YAML too."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")


def git(folder: Path, *args: str) -> str:
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    env = {"PATH": os.environ["PATH"]}  # none of the user's hooks or signing keys
    return subprocess.check_output(["git", *identity, *args], cwd=folder, env=env, text=True).strip()


def commit(folder: Path) -> str:
    """Makes the folder a repository with one commit on `main`, and returns the commit."""
    git(folder, "init", "--quiet", "--initial-branch=main", "--template=")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--message=Base")
    return git(folder, "rev-parse", "HEAD")
