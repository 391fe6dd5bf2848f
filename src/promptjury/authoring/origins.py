"""What `init` learns from git: where the project is hosted, its default branch, and where promptjury came from."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from promptjury.common.problems import Problem
from promptjury.project.git import git

_REMOTE = re.compile(
    r"(?:[\w+]+://)?(?:[^/@]+@)?(?P<host>[\w.-]+)(?::\d+)?[:/](?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_HOSTED_BY_GITHUB = re.compile(r"((ssh|www)\.)?github\.com([-_].*)?|.*\.ghe\.com|[^.]*")
"""A suffix such as `-work`, or a name with no dot, is an alias from an SSH configuration."""
_USUAL_BRANCHES = ("main", "master")


class Remote(NamedTuple):
    host: str
    repository: str
    """OWNER/NAME."""

    @property
    def is_enterprise_server(self) -> bool:
        return not _HOSTED_BY_GITHUB.fullmatch(self.host)


def origin_of(folder: Path) -> Remote | None:
    return _parse_remote(_ask_git(folder, "config", "--get", "remote.origin.url"))


def default_branch(folder: Path) -> str:
    """The remote's own, if the clone knows it. Otherwise a branch with a usual name, or else the current one."""
    remote_head = _ask_git(folder, "symbolic-ref", "refs/remotes/origin/HEAD")
    if remote_head:
        return remote_head.removeprefix("refs/remotes/origin/")
    for name in _USUAL_BRANCHES:
        if _ask_git(folder, "for-each-ref", f"refs/remotes/origin/{name}", f"refs/heads/{name}"):
            return name
    return _ask_git(folder, "branch", "--show-current") or "main"


def installed_action(project_origin: Remote | None) -> str | None:
    """OWNER/REPO@COMMIT of this copy of promptjury, if the project's workflows can use it as an action."""
    record = json.loads(distribution("promptjury").read_text("direct_url.json") or "{}")  # see PEP 610
    url = record.get("url", "")
    commit = record.get("vcs_info", {}).get("commit_id")
    remote = _parse_remote(url)
    if url.startswith("file:"):
        clone = Path(url2pathname(urlsplit(url).path))
        if not (clone / ".git").exists():
            return None
        remote = origin_of(clone)
        commit = _if_pushed(clone, commit or "HEAD")
    if not remote or not commit:
        return None
    # On any other host, the same OWNER/REPO may belong to a stranger.
    host = project_origin.host if project_origin and project_origin.is_enterprise_server else "github.com"
    return f"{remote.repository}@{commit}" if remote.host == host else None


def _if_pushed(clone: Path, revision: str) -> str | None:
    if not _ask_git(clone, "for-each-ref", "--contains", revision, "refs/remotes/origin"):
        return None
    return _ask_git(clone, "rev-parse", revision)


def _parse_remote(url: str) -> Remote | None:
    match = _REMOTE.fullmatch(url)
    return Remote(match["host"].lower(), match["repository"]) if match else None


def _ask_git(folder: Path, *args: str) -> str:
    """Empty where git has no answer, as outside a repository."""
    try:
        return git(folder, *args)
    except Problem:
        return ""
