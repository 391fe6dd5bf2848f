"""Finding the commit to compare with, and fetching it if the checkout lacks it."""

import os
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi

from promptjury.common.problems import Aborted, Problem
from promptjury.github.event import Event
from promptjury.project.git import git

_BRANCH_DEPTHS = (50, 1000)
_FETCHABLE_NAME = re.compile(r"(?:origin/)?(\w[\w./-]*)")
_STALLED_SECONDS = 120


def find_baseline(given: str | None, event: Event, token: str) -> str | None:
    if given and given.strip("0"):  # for the first push of a branch, the event's `before` is all zeros
        return _fetch_named(given, token)
    if not event.base:
        return None
    try:
        base = _base_of_checkout(event.base, event, token)
        if not _has_commit(base):
            _fetch(token, base)
    except Problem as problem:
        raise Aborted(
            f"the base commit could not be fetched, so nothing was compared: {problem.message}",
            "Run actions/checkout first and grant `contents: read`. In a plain step, set GITHUB_TOKEN under `env:`.",
        ) from None
    return base


def _base_of_checkout(base: str, event: Event, token: str) -> str:
    """The commit that differs from the checkout only by the pull request's own changes."""
    if event.name == "merge_group":
        return base
    checkout = _git("rev-parse", "HEAD")
    if checkout == event.head:
        return _fork_point(base, checkout, token)
    parents = _parents_of_checkout()
    if len(parents) == 2 and (parents[1] == event.head or checkout == os.environ.get("GITHUB_SHA")):
        return parents[0]  # GitHub's test merge, made on a tip that can be newer than the event's `base.sha`
    return base


def _parents_of_checkout() -> list[str]:
    """Read from the commit's own text, because every other git command sees no parents in a shallow clone."""
    header = _git("cat-file", "commit", "HEAD").partition("\n\n")[0]
    return re.findall(r"(?m)^parent (\w+)$", header)


def _fork_point(base: str, head: str, token: str) -> str:
    for depth in _BRANCH_DEPTHS:
        with suppress(Problem):
            return _git("merge-base", base, head)
        _fetch(token, base, head, depth=depth)
    return _git("merge-base", base, head)


def _fetch_named(baseline: str, token: str) -> str:
    """Fetches a branch, tag or commit that the checkout lacks. The run resolves or refuses any other baseline."""
    name = _FETCHABLE_NAME.fullmatch(baseline)
    if not name or baseline == "latest" or Path(baseline).exists() or _has_commit(baseline):
        return baseline
    try:
        _fetch(token, name[1])
        return _git("rev-parse", "FETCH_HEAD^{commit}")
    except Problem:
        return baseline  # it may be a run's id


def _has_commit(revision: str) -> bool:
    try:
        _git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except Problem:
        return False
    return True


def _fetch(token: str, *revisions: str, depth: int = 1) -> None:
    flags = ["--no-tags", "--no-recurse-submodules", "--no-auto-gc"]
    if _git("rev-parse", "--is-shallow-repository") == "true":
        flags.append(f"--depth={depth}")
    with _authorities() as authorities:
        git(Path.cwd(), "fetch", *flags, "--", "origin", *revisions, env=_fetch_environment(token, authorities))


@contextmanager
def _authorities() -> Iterator[Path | None]:
    """Git does not read SSL_CERT_FILE. This is a file for it with those authorities, and with the public ones too."""
    private = Path(os.environ.get("SSL_CERT_FILE", ""))
    if not private.is_file():
        yield None
        return
    with TemporaryDirectory() as folder:
        bundle = Path(folder, "authorities.pem")
        bundle.write_bytes(private.read_bytes() + b"\n" + Path(certifi.where()).read_bytes())
        yield bundle


def _fetch_environment(token: str, authorities: Path | None) -> dict[str, str]:
    """Git's settings as environment variables, which keeps the token out of files, process lists and errors."""
    settings = [("http.lowSpeedLimit", "1"), ("http.lowSpeedTime", str(_STALLED_SECONDS))]
    if authorities:
        settings.append(("http.sslCAInfo", str(authorities)))
    if token:
        server = os.environ.get("GITHUB_SERVER_URL", "https://github.com")
        header = f"http.{server}/.extraheader"
        credentials = b64encode(f"x-access-token:{token}".encode()).decode()
        settings.append((header, ""))  # drops a header that the checkout left, as GitHub refuses a request with two
        settings.append((header, f"Authorization: Basic {credentials}"))
    environment = {"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, value) in enumerate(settings):
        environment[f"GIT_CONFIG_KEY_{index}"] = key
        environment[f"GIT_CONFIG_VALUE_{index}"] = value
    return environment


def _git(*args: str) -> str:
    return git(Path.cwd(), *args)
