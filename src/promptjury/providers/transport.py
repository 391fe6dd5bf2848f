"""HTTP: httpx on pyreqwest's transport, as httpx's own pool slows to a crawl with many calls in flight."""

import sys
from collections.abc import Mapping
from datetime import timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from promptjury.common import VERSION, limits
from promptjury.common.values import MISSING
from promptjury.providers.address import shown
from promptjury.providers.faults import Cause, Fault, http_fault
from promptjury.providers.replies import parse_json, too_large

try:
    # Half of httpx's import time goes to its optional command line, which it does without if that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    import httpx
    from pyreqwest.client import ClientBuilder
    from pyreqwest.compatibility.httpx import HttpxTransport
    from pyreqwest.exceptions import PyreqwestError
finally:
    if sys.modules["httpx._main"] is None:
        del sys.modules["httpx._main"]

CONNECT_SECONDS = 10
_parsed = lru_cache(maxsize=64)(httpx.URL)


class Answer(NamedTuple):
    headers: Mapping[str, str]
    data: bytes

    @property
    def content(self) -> Any:
        """Parsed JSON, or else text."""
        return self.data.decode(errors="replace") if (value := parse_json(self.data)) is MISSING else value


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """We send none, and looking for them is a sixth of the cost of a call."""


class _Client(httpx.AsyncClient):
    cookies: Any = _NoCookies()


class Transport:
    def __init__(self, deadline: float) -> None:
        builder = ClientBuilder().follow_redirects(False).user_agent(f"promptjury/{VERSION}")
        # Cancelling a call frees us but leaves its socket open, and the server at work. Only this closes it.
        builder = builder.timeout(timedelta(seconds=deadline + 0.5))
        try:
            native = builder.connect_timeout(timedelta(seconds=CONNECT_SECONDS)).build()
        except PyreqwestError as error:
            raise Fault(Cause.FATAL, f"HTTP cannot be set up: {_root_cause(error)}; check SSL_CERT_FILE") from None
        # The transport reads the proxy variables itself, and each attempt has its own deadline.
        self._client = _Client(transport=HttpxTransport(native), trust_env=False, timeout=None)

    async def send(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None = None) -> Answer:
        """The successful answer. Raises Fault for any other."""
        try:
            request = httpx.Request(method, _parsed(url), headers=headers, content=body)
            response = await self._client.send(request, stream=True)
            try:
                answer = Answer(response.headers, await _read(response))
            finally:
                await response.aclose()
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            reason = _root_cause(error)
            cause = Cause.TRANSIENT if "reset" in reason else Cause.UNREACHABLE
            raise Fault(cause, f"cannot connect to {shown(url)}: {reason}") from None
        except (httpx.InvalidURL, ValueError) as error:
            raise Fault(Cause.REJECTED, f"the request cannot be sent: {_root_cause(error)}") from None
        except (httpx.HTTPError, PyreqwestError) as error:
            raise Fault(Cause.TRANSIENT, f"the connection broke: {_root_cause(error)}") from None
        if not response.is_success:
            raise http_fault(response.status_code, answer.headers, answer.content)
        return answer

    async def aclose(self) -> None:
        await self._client.aclose()


async def _read(response: httpx.Response) -> bytes:
    """The body, which the transport has already decompressed."""
    chunks, size = [], 0
    async for chunk in response.aiter_raw():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limits.REPLY_BYTES:
            raise too_large()
    return b"".join(chunks)


def _root_cause(error: BaseException) -> str:
    """The innermost reason, such as `Connection refused`. The outer ones only repeat the URL."""
    error = error.__cause__ or error
    causes = (getattr(error, "details", None) or {}).get("causes")
    return str(causes[-1]["message"] if causes else getattr(error, "message", error))
