"""HTTP, with httpx on pyreqwest's transport. httpx's own pool slows to a crawl when many calls are in flight."""

import os
from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import httpx
from pyreqwest.client import ClientBuilder
from pyreqwest.compatibility.httpx import HttpxTransport
from pyreqwest.exceptions import PyreqwestError

from promptjury.common import VERSION, limits
from promptjury.common.values import MISSING
from promptjury.providers.address import shown
from promptjury.providers.faults import Cause, Fault, http_fault
from promptjury.providers.replies import parse_json, too_large

CONNECT_SECONDS = 10
_CALLS_FOR_ONE_THREAD = 64
_SOCKET_GRACE_SECONDS = 0.5

Signer = Callable[[httpx.Request], object]
"""Adds the headers that sign a request."""

_parse_url = lru_cache(maxsize=64)(httpx.URL)


class HttpReply(NamedTuple):
    headers: Mapping[str, str]
    data: bytes

    @property
    def content(self) -> Any:
        """Parsed JSON, or else text."""
        value = parse_json(self.data)
        return self.data.decode(errors="replace") if value is MISSING else value


class Transport:
    """It obeys the proxy variables, follows no redirect and keeps no cookie."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._pools = {(timeout, False): _open_pool(timeout, multithreaded=False)}
        self._in_flight = 0

    async def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        timeout: float | None = None,
        sign: Signer | None = None,
    ) -> HttpReply:
        """The whole of a successful reply, streamed or not. Raises Fault for any other."""
        pool = self._pool(timeout or self._timeout)
        self._in_flight += 1
        try:
            request = httpx.Request(method, _parse_url(url), headers=headers, content=body)
            if sign:
                sign(request)
            response = await pool.handle_async_request(request)
            reply = HttpReply(response.headers, await _read_body(response))
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise _unreachable(url, error) from None
        except (httpx.InvalidURL, ValueError) as error:
            raise Fault(Cause.REJECTED, f"the request cannot be sent: {_root_cause(error)}") from None
        except (httpx.HTTPError, PyreqwestError) as error:
            raise Fault(Cause.TRANSIENT, f"the connection broke: {_root_cause(error)}") from None
        finally:
            self._in_flight -= 1
        if not response.is_success:
            raise http_fault(response.status_code, reply.headers, reply.content)
        return reply

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    def _pool(self, timeout: float) -> HttpxTransport:
        """One network thread is the cheapest. With many calls in flight, requests would queue on it behind replies."""
        multithreaded = self._in_flight >= _CALLS_FOR_ONE_THREAD
        if (timeout, multithreaded) not in self._pools:
            self._pools[timeout, multithreaded] = _open_pool(timeout, multithreaded=multithreaded)
        return self._pools[timeout, multithreaded]


def _open_pool(timeout: float, *, multithreaded: bool) -> HttpxTransport:
    builder = ClientBuilder().follow_redirects(False).user_agent(f"promptjury/{VERSION}")
    builder = builder.runtime_multithreaded(multithreaded)
    builder = builder.connect_timeout(timedelta(seconds=CONNECT_SECONDS))
    # Cancelling a call leaves its socket open and the server at work. Only this timeout closes the socket.
    builder = builder.timeout(timedelta(seconds=timeout + _SOCKET_GRACE_SECONDS))
    if os.environ.get("SSL_CERT_FILE"):
        # That file replaces the system's authorities, but a run may call a private gateway and a public service too.
        import certifi

        builder = builder.add_root_certificate_pem(Path(certifi.where()).read_bytes())
    try:
        return HttpxTransport(builder.build())
    except PyreqwestError as error:
        message = f"HTTP cannot be set up: {_root_cause(error)}"
        raise Fault(Cause.FATAL, message, remedy="check the file that SSL_CERT_FILE names") from None


async def _read_body(response: httpx.Response) -> bytes:
    """The body, which the transport has already decompressed."""
    body = bytearray()
    try:
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > limits.REPLY_BYTES:
                raise too_large()
    finally:
        await response.aclose()
    return bytes(body)


def _unreachable(url: str, error: Exception) -> Fault:
    remedy = "check the URL, and that the server is running"
    if url.startswith("https:"):
        remedy += ". If a private authority signed its certificate, name that authority's file in SSL_CERT_FILE"
    return Fault(Cause.UNREACHABLE, f"cannot connect to {shown(url)}: {_root_cause(error)}", remedy=remedy)


def _root_cause(error: BaseException) -> str:
    """The innermost reason, such as `Connection refused`. The outer ones only repeat the URL."""
    error = error.__cause__ or error
    details = getattr(error, "details", None) or {}
    causes = details.get("causes")
    return str(causes[-1]["message"] if causes else getattr(error, "message", error))
