"""Finding the commit to compare with, and fetching it into a checkout that holds only its own."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

from promptjury.common.problems import Aborted, Problem
from promptjury.github.event import Event
from promptjury.project.git import git

_BRANCH_DEPTHS = (50, 1000)
_FETCHABLE = re.compile(r"(?:origin/)?(\w[\w./-]*)")


def find_baseline(given: str | None, event: Event, token: str) -> str | None:
    if given and given.strip("0"):  # a new branch's `before` is all zeros
        return _fetched(given, token)
    if not event.base:
        return None
    try:
        base = _base_of_checkout(event.base, event, token)
        if not _has(base):
            _fetch(token, base)
    except Problem as problem:
        raise Aborted(
            f"the base commit could not be fetched, so nothing was compared: {problem.message}",
            "Run actions/checkout first and grant `contents: read`, or check out with `fetch-depth: 0`.",
        ) from None
    return base


def _base_of_checkout(base: str, event: Event, token: str) -> str:
    """The commit that differs from the checkout by the pull request's own changes alone."""
    if event.name == "merge_group":
        return base
    # The commit's own text, since to every other command a shallow commit has no parents.
    header = _git("cat-file", "commit", "HEAD").partition("\n\n")[0]
    parents: list[str] = re.findall(r"(?m)^parent (\w+)$", header)
    checkout = _git("rev-parse", "HEAD")
    if checkout == event.head:
        return _fork_point(base, checkout, token)
    if len(parents) == 2 and (parents[1] == event.head or checkout == os.environ.get("GITHUB_SHA")):
        return parents[0]  # GitHub's test merge, onto a tip that can be newer than the event's `base.sha`
    return base


def _fork_point(base: str, head: str, token: str) -> str:
    for depth in _BRANCH_DEPTHS:
        with suppress(Problem):
            return _git("merge-base", base, head)
        _fetch(token, base, head, depth=depth)
    return _git("merge-base", base, head)


def _fetched(baseline: str, token: str) -> str:
    """A branch, tag or commit that the checkout lacks is fetched. Anything else is the run's to resolve or refuse."""
    name = _FETCHABLE.fullmatch(baseline)
    if name and baseline != "latest" and not Path(baseline).exists() and not _has(baseline):
        with suppress(Problem):
            _fetch(token, name[1])
            return _git("rev-parse", "FETCH_HEAD^{commit}")
    return baseline


def _has(revision: str) -> bool:
    with suppress(Problem):
        return bool(_git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"))
    return False


def _fetch(token: str, *revisions: str, depth: int = 1) -> None:
    settings = [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", "120")]
    if token:
        # The empty value drops a header that the checkout persisted: GitHub refuses a request that has two.
        header = f"http.{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/.extraheader"
        credentials = b64encode(f"x-access-token:{token}".encode()).decode()
        settings += [(header, ""), (header, f"Authorization: Basic {credentials}")]
    # In the environment, the token is in no file, process list or error message.
    env = {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, value) in enumerate(settings):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    shallow = [f"--depth={depth}"] if _git("rev-parse", "--is-shallow-repository") == "true" else []
    flags = ["--no-tags", "--no-recurse-submodules", "--no-auto-gc", *shallow]
    git(Path.cwd(), "fetch", *flags, "--", "origin", *revisions, env=env)


def _git(*args: str) -> str:
    return git(Path.cwd(), *args)
