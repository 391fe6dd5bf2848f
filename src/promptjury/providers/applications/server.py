"""A server that promptjury starts for an `http` target, on a free port."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence

from promptjury.providers.applications.child import Child
from promptjury.providers.applications.config import PORT
from promptjury.providers.applications.workdir import Workdir
from promptjury.providers.faults import Cause, Fault

SHUTDOWN_SECONDS = 3.0
_POLL_SECONDS = 0.05

ReadinessCheck = Callable[[], Awaitable[None]]
"""Raises Fault until the server is ready."""


class Server:
    def __init__(self, command: Sequence[str], workdir: Workdir, check: ReadinessCheck, timeout: float) -> None:
        self.port = 0
        self._command = command
        self._workdir = workdir
        self._check = check
        self._timeout = timeout
        self._child: Child | None = None
        self._starting: asyncio.Task[None] | None = None

    async def ensure_running(self) -> None:
        """Start the server, or start it again if it has crashed. Raises Fault, every time, if it failed to start."""
        if self._starting is None or self._has_crashed():
            self._starting = asyncio.create_task(self._start())
        await asyncio.shield(self._starting)

    async def stop(self) -> None:
        starting = self._starting
        self._starting = None
        if starting:
            starting.cancel()
            await asyncio.gather(starting, return_exceptions=True)
        await self._stop_child()

    def _has_crashed(self) -> bool:
        started = self._starting and self._starting.done() and not self._starting.exception()
        return bool(started and self._child and self._child.has_exited)

    async def _stop_child(self) -> None:
        child = self._child
        self._child = None
        if child:
            await child.stop(SHUTDOWN_SECONDS)

    async def _start(self) -> None:
        await self._stop_child()
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            self.port = placeholder.getsockname()[1]
        command = [PORT.sub(str(self.port), word) for word in self._command]
        self._child = await Child.start(command, self._workdir, variables={"PORT": str(self.port)})
        await self._wait_until_ready(self._child)

    async def _wait_until_ready(self, child: Child) -> None:
        last_answer = "it did not answer"
        try:
            async with asyncio.timeout(self._timeout):
                while not child.has_exited:
                    try:
                        return await self._check()
                    except Fault as fault:
                        last_answer = str(fault)
                    await asyncio.sleep(_POLL_SECONDS)
        except TimeoutError:
            message = (
                f"the server was not ready after {self._timeout:g} s ({last_answer}). "
                "Check that it listens on {{port}}, and that `ready` is right"
            )
            raise Fault(Cause.FATAL, child.with_log(message)) from None
        await child.wait()
        raise Fault(Cause.FATAL, f"the server did not start: it {child.describe_exit()}")


async def check_port(host: str, port: int) -> None:
    """Raises Fault unless something accepts connections there."""
    try:
        _, writer = await asyncio.open_connection(host, port)
    except OSError:
        raise Fault(Cause.UNREACHABLE, f"nothing listens on port {port}") from None
    writer.close()
