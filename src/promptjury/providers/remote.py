"""A provider that is reached over HTTP."""

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

from promptjury.providers.address import Address
from promptjury.providers.environment import Secrets
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.provider import Provider

if TYPE_CHECKING:
    from promptjury.providers.transport import Transport

JSON = {"content-type": "application/json"}


class Remote(Provider):
    _transport: "Transport | None" = None

    async def aclose(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.aclose()

    @abstractmethod
    def _find_address(self) -> Address: ...

    @cached_property
    def _address(self) -> Address:
        return self._find_address()

    def _http(self) -> "Transport":
        if self._transport is None:
            from promptjury.providers.transport import Transport

            self._transport = Transport(self.config.timeout)
        return self._transport

    def _find_secrets(self) -> Secrets:
        return self._address.secrets()

    async def _prepare(self) -> None:
        self._http()

    def _remedy(self, fault: Fault) -> str:
        if 300 <= fault.status < 400:
            return "give the final URL"
        if fault.cause is Cause.DENIED:
            key = self._address.key_variable
            return f"check the key in {key}" if key else "check its `api_key_env` or `headers`"
        if fault.cause is Cause.UNREACHABLE and "certificate" in str(fault):
            return "to trust a private authority, name its certificate in SSL_CERT_FILE"
        if fault.cause is Cause.UNREACHABLE:
            return "check the URL, and that the server is running"
        return super()._remedy(fault)
