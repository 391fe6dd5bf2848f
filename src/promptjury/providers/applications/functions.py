"""Calling a Python function in a process of its own, where it can neither print into our reports nor hang us."""

import asyncio
import json
import sys
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from promptjury.common import limits
from promptjury.providers.applications.child import Child
from promptjury.providers.applications.watchdog import SCRIPTS
from promptjury.providers.applications.workdir import Workdir
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.replies import too_large

IMPORT_SECONDS = 120.0
_IMPORT_CALL = 0
"""The worker reports on importing the function as if it were the call with this number."""


class Function:
    """One function, imported once. If its process dies, `prepare` starts another."""

    def __init__(self, name: str, workdir: Workdir) -> None:
        self._name = name
        self._workdir = workdir
        self._worker: _Worker | None = None

    def import_path(self) -> list[str]:
        """The folders that are searched before the interpreter's own. With no `python`, they include promptjury's."""
        folders = [self._workdir.folder]
        if self._workdir.python is None:
            folders += map(Path, sys.path)
        return [str(folder.absolute()) for folder in folders]

    async def prepare(self, timeout: float) -> None:
        """Wait until the function is imported. Raises Fault."""
        if self._worker is None or not self._worker.is_running:
            python = self._workdir.find_python() or str(self._workdir.python)
            command = [python, str(SCRIPTS / "worker.py"), self._name, *self.import_path()]
            self._worker = _Worker(command, self._workdir)
        imported = self._worker.imported
        if not imported.done():
            await asyncio.wait([imported], timeout=max(timeout, IMPORT_SECONDS))
        if not imported.done():
            raise Fault(Cause.FATAL, f"{self._name} cannot be imported: it takes too long")
        if isinstance(imported.result(), Fault):
            raise Fault(Cause.FATAL, f"{self._name} cannot be imported: {imported.result()}")

    async def call(self, value: Any, keywords: Sequence[str] | None = None) -> str:
        """What the function returns, as JSON text. See `UserCode.keywords`. Raises Fault."""
        if self._worker is None or not self._worker.is_running:
            raise Fault(Cause.BOTCHED, "the function's process ended")
        answer = await self._worker.call(value, keywords)
        if len(answer) > limits.REPLY_BYTES:
            raise too_large()
        return answer

    async def aclose(self) -> None:
        worker = self._worker
        self._worker = None
        if worker:
            await worker.stop()


class _Worker:
    """Our end of one process that runs `scripts/worker.py`."""

    def __init__(self, command: list[str], workdir: Workdir) -> None:
        self.imported: asyncio.Future[Fault | str] = asyncio.get_running_loop().create_future()
        self._pending = {_IMPORT_CALL: self.imported}
        self._call_numbers = count(_IMPORT_CALL + 1)
        self._unread = bytearray()
        self._task = asyncio.create_task(self._run(command, workdir))

    @property
    def is_running(self) -> bool:
        return not self._task.done()

    async def call(self, value: Any, keywords: Sequence[str] | None) -> str:
        number = next(self._call_numbers)
        self._pending[number] = asyncio.get_running_loop().create_future()
        self._send([number, value, keywords])
        try:
            result = await self._pending[number]
        finally:
            if number in self._pending:
                del self._pending[number]
                self._send([number])  # Cancels the call.
        if isinstance(result, Fault):
            raise result
        return result

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self, command: list[str], workdir: Workdir) -> None:
        ending = "was stopped"
        try:
            self._child = await Child.start(command, workdir, self._receive)
            try:
                await self._child.wait()
                ending = self._child.describe_exit()
            finally:
                await self._child.stop()
        except Fault as fault:
            ending = f"did not start: {fault}"
        finally:
            # One call may have killed the process under the others, so each of them gets another try.
            for number in list(self._pending):
                self._resolve(number, Fault(Cause.BOTCHED, f"the function's process {ending}"))

    def _send(self, message: list[Any]) -> None:
        self._child.write(msgspec.json.encode(message) + b"\n")

    def _receive(self, data: bytes) -> None:
        self._unread += data
        if b"\n" not in data:
            return
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            # Whatever the interpreter prints before the worker starts, such as a banner, is not a message.
            if line.startswith(b'["answer"'):
                _, number, succeeded, text = json.loads(line)
                self._resolve(number, text if succeeded else Fault(Cause.REJECTED, text))

    def _resolve(self, number: int, result: Fault | str) -> None:
        future = self._pending.pop(number, None)
        if future and not future.done():
            future.set_result(result)
