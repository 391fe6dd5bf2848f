"""What every way to sign in provides, and the exchange of one token for another."""

import asyncio
from abc import abstractmethod
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlencode

from promptjury.common.problems import Problem
from promptjury.common.secrets import register_secret
from promptjury.common.values import dig
from promptjury.providers.address import fits_a_header, shown
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.replies import token_count

if TYPE_CHECKING:
    from promptjury.providers.transport import Signer, Transport

GITHUB_TOKEN_URL = "ACTIONS_ID_TOKEN_REQUEST_URL"
"""The variable that says where a GitHub job gets a token that proves its identity."""
NEEDS_PERMISSION = "Give the job `permissions: {id-token: write}`. A pull request from a fork cannot have it."

USUAL_LIFETIME = 3_600
_RENEW_AFTER = 0.8
"""The share of a token's lifetime after which it is renewed."""


class SignIn:
    remedy = "check that the identity that signed in is allowed to call this model"

    def problem(self, provider: str) -> Problem | None:
        """What keeps this from working, as far as can be seen with no call."""
        return None

    async def headers(self, http: "Transport") -> dict[str, str]:
        return {}

    @property
    def signer(self) -> "Signer | None":
        return None


class Token(NamedTuple):
    value: str
    lifetime: float


class TokenSignIn(SignIn):
    """Fetches a short-lived token once for all calls, and again before it expires."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._token = ""
        self._renew_at = 0.0
        self._refusal: Fault | None = None

    @abstractmethod
    async def _fetch(self, http: "Transport") -> Token:
        """Raises Fault."""

    async def headers(self, http: "Transport") -> dict[str, str]:
        async with self._lock:
            if self._refusal:
                raise self._refusal
            if monotonic() >= self._renew_at:
                await self._renew(http)
        return {"authorization": f"Bearer {self._token}"}

    async def _renew(self, http: "Transport") -> None:
        try:
            token = await self._fetch(http)
        except Fault as fault:
            if fault.cause is Cause.FATAL:
                self._refusal = fault
            raise
        self._token = token.value
        self._renew_at = monotonic() + token.lifetime * _RENEW_AFTER


async def request_token(
    http: "Transport", url: str, field: str, headers: dict[str, str], body: bytes | None = None
) -> Token:
    """The token under `field` in what the URL answers. The request is a POST if it has a body."""
    try:
        reply = await http.send("POST" if body else "GET", url, headers, body)
    except Fault as fault:
        may_pass = fault.cause in (Cause.TRANSIENT, Cause.THROTTLED, Cause.UNREACHABLE)
        cause = fault.cause if may_pass else Cause.FATAL
        remedy = fault.remedy or "check that the cloud trusts this repository, and this branch or pull request"
        raise Fault(cause, f"signing in at {shown(url)} failed: {fault}", fault.retry_after, remedy=remedy) from None
    content = reply.content
    value = dig(content, field)
    if not isinstance(value, str) or not value or not fits_a_header(value):
        raise Fault(Cause.FATAL, f"signing in at {shown(url)} failed: its reply has no `{field}`")
    register_secret(value)
    return Token(value, token_count(content, "expires_in") or USUAL_LIFETIME)


async def exchange(http: "Transport", url: str, form: dict[str, Any]) -> Token:
    """Ask an OAuth 2.0 token endpoint for an access token."""
    headers = {"content-type": "application/x-www-form-urlencoded"}
    return await request_token(http, url, "access_token", headers, urlencode(form).encode())


def read_token_file(path: str) -> str:
    """It is read for each exchange, because whoever wrote it keeps renewing it."""
    try:
        token = Path(path).read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise Fault(Cause.FATAL, f"the token file {path} cannot be read: {error.strerror}") from None
    register_secret(token)
    return token
