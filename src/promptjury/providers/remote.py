"""A provider that is reached over HTTP."""

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

from promptjury.providers.address import Address
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.provider import Provider

if TYPE_CHECKING:
    from promptjury.providers.transport import Transport

JSON = {"content-type": "application/json"}


class Remote(Provider):
    _transport: "Transport | None" = None

    async def aclose(self) -> None:
        transport = self._transport
        self._transport = None
        if transport:
            await transport.aclose()

    @abstractmethod
    def _find_address(self) -> Address: ...

    @cached_property
    def _address(self) -> Address:
        address = self._find_address()
        address.register_secrets()
        return address

    def _http(self) -> "Transport":
        if self._transport is None:
            from promptjury.providers.transport import Transport

            self._transport = Transport(self.config.timeout)
        return self._transport

    async def _prepare(self) -> None:
        self._http()

    def _remedy(self, fault: Fault) -> str:
        if fault.cause is not Cause.DENIED:
            return super()._remedy(fault)
        if self._address.key_variable:
            return f"check the key in {self._address.key_variable}"
        return "check its `api_key_env` or `headers`"
