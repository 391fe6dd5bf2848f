"""A process of the application's, which ends together with everything that it started."""

import asyncio
import os
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, cast

from promptjury.providers.environment import Secrets, child_environment
from promptjury.providers.faults import Cause, Fault

STDERR_BYTES = 16_384
SHOWN_CHARACTERS = 1000
DRAIN_SECONDS = 1.0


class Child(asyncio.SubprocessProtocol):
    transport: asyncio.SubprocessTransport

    def __init__(self, on_output: Callable[[bytes], None]) -> None:
        self._on_output, self._stderr = on_output, b""
        self._exited, self._drained = asyncio.Event(), asyncio.Event()

    @classmethod
    async def start(cls, command: Sequence[str], root: Path, on_output: Callable[[bytes], None]) -> Self:
        environment = {"PYTHONIOENCODING": "utf-8"} | child_environment()
        try:
            _, child = await asyncio.get_running_loop().subprocess_exec(
                lambda: cls(on_output), *command, cwd=root, env=environment, start_new_session=True
            )
        except (FileNotFoundError, PermissionError, ValueError) as error:
            raise Fault(Cause.FATAL, f"`{command[0]}` cannot be started: {error}") from None
        except OSError as error:  # such as too many processes or open files
            raise Fault(Cause.TRANSIENT, f"`{command[0]}` cannot be started: {error.strerror}") from None
        return child

    @property
    def stdin(self) -> asyncio.WriteTransport:
        return cast(asyncio.WriteTransport, self.transport.get_pipe_transport(0))

    async def finished(self) -> int | None:
        """The exit status, once its output is read. Something that it left running may hold the pipes for ever."""
        await self._exited.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await self._drained.wait()
        return self.transport.get_returncode()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(self.transport.get_pid(), signal.SIGKILL)
            else:
                self.transport.kill()

    async def end(self) -> None:
        self.kill()
        try:
            await self._exited.wait()
        finally:
            self.transport.close()

    def ending(self, secrets: Secrets) -> str:
        """How it ended, with its last words."""
        status = self.transport.get_returncode() or 0
        how = f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"
        words = secrets.from_error(self._stderr.decode(errors="replace")).strip()
        tail = words if len(words) <= SHOWN_CHARACTERS else f"…{words[-SHOWN_CHARACTERS:]}"
        return f"{how}: {tail}" if tail else how

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self._on_output(data)
        else:
            self._stderr = (self._stderr + data)[-STDERR_BYTES:]

    def process_exited(self) -> None:
        self._exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()
