"""One comment for each job on a pull request, updated in place."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import certifi
import httpx
from pyreqwest.client import SyncClientBuilder
from pyreqwest.compatibility.httpx import SyncHttpxTransport
from pyreqwest.exceptions import PyreqwestError

from promptjury.common import VERSION
from promptjury.common.problems import Problem
from promptjury.common.values import digest

COMMENT_BYTES = 65_000
"""GitHub takes 65,536 characters. This leaves room for the marker."""

_ATTEMPTS = 3
_LONGEST_WAIT_SECONDS = 60
_TIMEOUT_SECONDS = 20
_FAILURES = (httpx.HTTPError, httpx.InvalidURL, PyreqwestError, ValueError)


def post_comment(text: str, pull_request: int, token: str, key: str) -> None:
    if not token:
        raise Problem(
            "the step has no GitHub token",
            "Give the action `github-token`, or set GITHUB_TOKEN under a plain step's `env:`. Or turn the comment off.",
        )
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            # Each attempt looks for the comment again, because a POST that seemed to fail may have made it.
            with _client(token) as client:
                _create_or_update(client, pull_request, _marker(key), text)
            return
        except _FAILURES as error:
            wait = _seconds_to_wait(error)
            if attempt == _ATTEMPTS or wait is None or wait > _LONGEST_WAIT_SECONDS:
                raise _as_problem(error) from None
            time.sleep(wait)


def _client(token: str) -> httpx.Client:
    """The transport reads the proxy variables, because httpx raises on forms of them that runners really have."""
    builder = SyncClientBuilder().follow_redirects(False)
    # SSL_CERT_FILE replaces the system's authorities, and may have been set for a model's server alone.
    builder = builder.add_root_certificate_pem(Path(certifi.where()).read_bytes())
    return httpx.Client(
        base_url=os.environ.get("GITHUB_API_URL", "https://api.github.com"),
        headers={
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "User-Agent": f"promptjury/{VERSION}",
            "X-GitHub-Api-Version": "2022-11-28",
        },
        timeout=_TIMEOUT_SECONDS,
        event_hooks={"response": [_raise_for_status]},
        transport=SyncHttpxTransport(builder.build()),
        trust_env=False,
    )


def _raise_for_status(response: httpx.Response) -> None:
    response.read()
    response.raise_for_status()


def _marker(key: str) -> str:
    """The hidden first line by which a later run of the same step finds its comment."""
    workflow = os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0] or os.environ.get("GITHUB_WORKFLOW")
    step = [workflow, os.environ.get("GITHUB_JOB"), os.environ.get("GITHUB_ACTION"), key]
    return f"<!-- promptjury:{digest(step, 16)} -->"


def _create_or_update(client: httpx.Client, pull_request: int, marker: str, text: str) -> None:
    issues = f"/repos/{os.environ.get('GITHUB_REPOSITORY')}/issues"
    thread = f"{issues}/{pull_request}/comments"
    payload = {"body": f"{marker}\n{text}"}
    for comment in _comments(client, thread):
        body = comment.get("body") or ""
        if body.startswith(marker) and _is_ours(client, comment.get("user") or {}):
            client.patch(f"{issues}/comments/{comment['id']}", json=payload)
            return
    client.post(thread, json=payload)


def _comments(client: httpx.Client, thread: str) -> Iterator[dict[str, Any]]:
    page = client.get(thread, params={"per_page": 100})
    yield from page.json()
    while "next" in page.links:
        # Only the link's path is used, so that the token goes to no other host.
        path = httpx.URL(page.links["next"]["url"]).raw_path
        page = client.get(client.base_url.copy_with(raw_path=path))
        yield from page.json()


def _is_ours(client: httpx.Client, author: dict[str, Any]) -> bool:
    """Anyone can paste the marker. A workflow's or an app's token writes as a bot, and a personal one as its owner."""
    login = author.get("login", "")
    if login.endswith("[bot]"):
        return True
    try:
        return bool(client.get("/user").json()["login"] == login)
    except httpx.HTTPStatusError:
        return False


def _seconds_to_wait(error: Exception) -> float | None:
    """None if waiting cannot help. A rate limit can answer 403, just as a missing permission does."""
    if not isinstance(error, httpx.HTTPStatusError):
        return 1
    response = error.response
    retry_after = response.headers.get("retry-after", "")
    if retry_after.isdecimal():
        return int(retry_after)
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0)
    # GitHub marks its secondary rate limit in the body alone.
    if response.status_code == 429 or (response.status_code == 403 and "rate limit" in response.text):
        return _LONGEST_WAIT_SECONDS
    return 1 if response.is_server_error else None


def _as_problem(error: Exception) -> Problem:
    if not isinstance(error, httpx.HTTPStatusError):
        return Problem(
            f"GitHub's API gave no usable answer ({type(error).__name__})",
            "Check the runner's proxy variables. For a private certificate authority, set SSL_CERT_FILE.",
        )
    response = error.response
    message = f"GitHub answered {response.status_code} {response.reason_phrase}"
    if response.status_code in (403, 404) and _seconds_to_wait(error) is None:
        return Problem(message, "Grant `pull-requests: write`, or turn the comment off. A fork's token can only read.")
    return Problem(message)
