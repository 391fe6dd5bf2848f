"""One comment for each job on a pull request, updated in place."""

import os
import time
from collections.abc import Iterator
from typing import Any

import httpx

from promptjury.common import VERSION
from promptjury.common.problems import Problem
from promptjury.common.values import digest

COMMENT_BYTES = 65_000
"""Under GitHub's 65,536 characters, with room for the marker."""

_TRIES = 3
_LONGEST_WAIT = 60


def post_comment(text: str, pull_request: int, token: str, key: str) -> None:
    if not token:
        raise Problem("there is no `github-token`", "Pass one, or set `comment: false`.")
    headers = {
        "Accept": "application/vnd.github+json",
        "Authorization": f"Bearer {token}",
        "User-Agent": f"promptjury/{VERSION}",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    api = os.environ.get("GITHUB_API_URL", "https://api.github.com")
    hooks = {"response": [_check]}
    with httpx.Client(base_url=api, headers=headers, timeout=20, event_hooks=hooks) as client:
        for tries_left in reversed(range(_TRIES)):
            try:
                # The whole upsert is repeated: a POST that seemed to fail may have made the comment.
                _upsert(client, pull_request, _marker(key), text)
                return
            except (httpx.HTTPError, ValueError) as error:
                wait = _wait(error.response) if isinstance(error, httpx.HTTPStatusError) else 1
                if not tries_left or wait is None or wait > _LONGEST_WAIT:
                    raise _explained(error) from None
                time.sleep(wait)


def _marker(key: str) -> str:
    workflow = os.environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0] or os.environ.get("GITHUB_WORKFLOW")
    job = [workflow, os.environ.get("GITHUB_JOB"), os.environ.get("GITHUB_ACTION"), key]
    return f"<!-- promptjury:{digest(job, 16)} -->\n"


def _upsert(client: httpx.Client, pull_request: int, marker: str, text: str) -> None:
    issues = f"/repos/{os.environ.get('GITHUB_REPOSITORY')}/issues"
    thread, payload = f"{issues}/{pull_request}/comments", {"body": marker + text}
    for comment in _comments(client, thread):
        if (comment.get("body") or "").startswith(marker.strip()) and _is_ours(client, comment.get("user") or {}):
            client.patch(f"{issues}/comments/{comment['id']}", json=payload)
            return
    client.post(thread, json=payload)


def _comments(client: httpx.Client, thread: str) -> Iterator[dict[str, Any]]:
    page = client.get(thread, params={"per_page": 100})
    yield from page.json()
    while following := page.links.get("next"):
        # Only the link's path is taken, so that the token stays with the API's own host.
        page = client.get(client.base_url.copy_with(raw_path=httpx.URL(following["url"]).raw_path))
        yield from page.json()


def _is_ours(client: httpx.Client, author: dict[str, Any]) -> bool:
    """Anyone can paste the marker. A workflow's or an app's token writes as a bot, and a personal one as its owner."""
    if author.get("login", "").endswith("[bot]"):
        return True
    try:
        return bool(client.get("/user").json()["login"] == author.get("login"))
    except httpx.HTTPStatusError:
        return False


def _check(response: httpx.Response) -> None:
    response.read()
    response.raise_for_status()


def _wait(response: httpx.Response) -> float | None:
    """Seconds until another try may succeed, or None. A rate limit can answer 403, as a missing permission does."""
    headers = response.headers
    if (after := headers.get("retry-after", "")).isdecimal():
        return int(after)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(int(reset) - time.time(), 0)
    if response.status_code == 429 or (response.status_code == 403 and "rate limit" in response.text):
        return _LONGEST_WAIT
    return 1 if response.is_server_error else None


def _explained(error: Exception) -> Problem:
    if not isinstance(error, httpx.HTTPStatusError):
        return Problem(f"GitHub gave no usable answer ({type(error).__name__})")
    response = error.response
    forbidden = response.status_code in (403, 404) and _wait(response) is None
    hint = "Grant `pull-requests: write`, or set `comment: false`. A fork's token can only read." if forbidden else ""
    return Problem(f"GitHub answered {response.status_code} {response.reason_phrase}", hint)
