"""A process that runs the user's code. It ends together with every process that it started."""

import asyncio
import os
import re
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self, cast

from promptjury.common.secrets import hide_secrets_in_error
from promptjury.providers.applications import watchdog
from promptjury.providers.applications.workdir import Workdir
from promptjury.providers.faults import Cause, Fault

LOG_BYTES = 16_384
SHOWN_CHARACTERS = 1000
DRAIN_SECONDS = 1.0
_STDIN = 0
_STDOUT = 1
_STACK_FRAME = re.compile(r"^\s+at .*\n", re.MULTILINE)
"""Node and Java print the error first, and its stack would push it out of the end of the log."""

OutputHandler = Callable[[bytes], None]


class Child(asyncio.SubprocessProtocol):
    _transport: asyncio.SubprocessTransport

    def __init__(self, on_output: OutputHandler | None) -> None:
        self._on_output = on_output
        self._log = b""
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()

    @classmethod
    async def start(
        cls,
        command: Sequence[str],
        workdir: Workdir,
        on_output: OutputHandler | None = None,
        variables: dict[str, str] | None = None,
    ) -> Self:
        """Without `on_output`, standard output goes to the log, as standard error always does."""
        name, *arguments = command
        if not workdir.folder.is_dir():
            raise Fault(Cause.FATAL, f"`{name}` cannot be started, because the folder {workdir.cwd} does not exist")
        program = workdir.find_program(name)
        if program is None:
            raise Fault(Cause.FATAL, f"`{name}` cannot be started: it does not exist, or it is not executable")
        try:
            transport, child = await asyncio.get_running_loop().subprocess_exec(
                lambda: cls(on_output),
                program,
                *map(workdir.translate, arguments),
                cwd=workdir.folder,
                env=workdir.environment() | (variables or {}),
                start_new_session=True,
            )
        except (FileNotFoundError, PermissionError, ValueError) as error:
            raise Fault(Cause.FATAL, f"`{name}` cannot be started: {error}") from None
        except OSError as error:  # Too many processes or open files, for example.
            raise Fault(Cause.TRANSIENT, f"`{name}` cannot be started: {error.strerror}") from None
        watchdog.watch("group", transport.get_pid())
        return child

    @property
    def has_exited(self) -> bool:
        return self._exited.is_set()

    def write(self, data: bytes) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(data)

    def close_input(self) -> None:
        self._stdin.close()

    async def wait(self) -> int | None:
        """The exit status, once the process has exited and its output has been read."""
        await self._exited.wait()
        # A process that it left running could keep the pipes open for ever.
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await self._drained.wait()
        return self._transport.get_returncode()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if hasattr(os, "killpg"):
                os.killpg(self._transport.get_pid(), signal.SIGKILL)
            else:
                self._transport.kill()

    async def stop(self, grace_seconds: float = 0) -> None:
        """Kill the process and all that it started. With a grace period, first ask it to shut down by itself."""
        try:
            if grace_seconds and not self.has_exited:
                with suppress(TimeoutError, ProcessLookupError):
                    self._transport.terminate()
                    await asyncio.wait_for(self._exited.wait(), grace_seconds)
        finally:
            self.kill()
            watchdog.release("group", self._transport.get_pid())
            try:
                await self._exited.wait()
            finally:
                self._transport.close()

    def describe_exit(self) -> str:
        """How the process ended, followed by the end of its log."""
        status = self._transport.get_returncode() or 0
        if status < 0:
            return self.with_log(f"was killed by signal {-status}")
        return self.with_log(f"exited with status {status}")

    def with_log(self, message: str) -> str:
        # Secrets are hidden before the log is cut, because cutting could leave half of one.
        log = hide_secrets_in_error(self._log.decode(errors="replace"))
        log = _STACK_FRAME.sub("", log).strip()
        if len(log) > SHOWN_CHARACTERS:
            log = "…" + log[-SHOWN_CHARACTERS:]
        return f"{message}: {log}" if log else message

    @property
    def _stdin(self) -> asyncio.WriteTransport:
        return cast(asyncio.WriteTransport, self._transport.get_pipe_transport(_STDIN))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDOUT and self._on_output:
            self._on_output(data)
        else:
            self._log = (self._log + data)[-LOG_BYTES:]

    def process_exited(self) -> None:
        self._exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._drained.set()
