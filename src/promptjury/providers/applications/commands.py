"""Calling a command with one JSON value: in a new process each time, or in processes that stay alive."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from promptjury.common import limits
from promptjury.common.values import MISSING
from promptjury.providers.applications.child import Child
from promptjury.providers.applications.workdir import Workdir
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.replies import parse_json, too_large

_ONE_LINE_RULE = "a persistent command must answer each line with one line of JSON, and log to standard error"


async def run_command(command: Sequence[str], workdir: Workdir, value: Any) -> str:
    """What the command prints when it is given the value on standard input. Raises Fault."""
    output = bytearray()

    def collect(data: bytes) -> None:
        if len(output) <= limits.REPLY_BYTES:
            output.extend(data)
        else:
            child.kill()

    child = await Child.start(command, workdir, collect)
    try:
        child.write(msgspec.json.encode(value) + b"\n")
        child.close_input()
        status = await child.wait()
    finally:
        await child.stop()
    if len(output) > limits.REPLY_BYTES:
        raise too_large()
    if status != 0:
        raise Fault(Cause.REJECTED, f"the command {child.describe_exit()}")
    return _decode(output)


class CommandPool:
    """The processes of a persistent command. Each serves one call at a time, and a new one starts when all are busy."""

    def __init__(self, command: Sequence[str], workdir: Workdir) -> None:
        self._command = command
        self._workdir = workdir
        self._idle: list[_PersistentProcess] = []

    async def call(self, value: Any, is_answer: Callable[[Any], bool] | None = None) -> str:
        """The line of JSON that answers the value. Raises Fault."""
        process = await self._take()
        try:
            answer = await process.ask(value)
            if is_answer and not is_answer(parse_json(answer)):
                raise Fault(Cause.REJECTED, f"{_ONE_LINE_RULE}, but this line of it has no `output`: {answer}")
        except BaseException:
            # A late answer would be taken for the answer to the next call.
            await process.stop()
            raise
        self._idle.append(process)
        return answer

    async def aclose(self) -> None:
        while self._idle:
            await self._idle.pop().stop()

    async def _take(self) -> "_PersistentProcess":
        while self._idle:
            process = self._idle.pop()
            if process.is_running:
                return process
            await process.stop()
        process = _PersistentProcess()
        await process.start(self._command, self._workdir)
        return process


class _PersistentProcess:
    def __init__(self) -> None:
        self._output = bytearray()
        self._answered = asyncio.Event()

    async def start(self, command: Sequence[str], workdir: Workdir) -> None:
        self._child = await Child.start(command, workdir, self._receive)
        self._exit = asyncio.create_task(self._child.wait())
        self._exit.add_done_callback(lambda _: self._answered.set())

    @property
    def is_running(self) -> bool:
        return not self._child.has_exited

    async def ask(self, value: Any) -> str:
        if self._output:
            raise self._stray_output()
        self._child.write(msgspec.json.encode(value) + b"\n")
        await self._answered.wait()
        self._answered.clear()

        if len(self._output) > limits.REPLY_BYTES:
            raise too_large()
        if b"\n" not in self._output:
            raise Fault(Cause.BOTCHED, f"the command gave no answer and {self._child.describe_exit()}")
        answer = _decode(self._output)
        if "\n" in answer.strip() or parse_json(answer) is MISSING:
            raise self._stray_output()
        self._output.clear()
        return answer

    async def stop(self) -> None:
        self._exit.cancel()
        await self._child.stop()

    def _receive(self, data: bytes) -> None:
        if len(self._output) <= limits.REPLY_BYTES:
            self._output += data
        if b"\n" in data or len(self._output) > limits.REPLY_BYTES:
            self._answered.set()

    def _stray_output(self) -> Fault:
        return Fault(Cause.REJECTED, f"{_ONE_LINE_RULE}, but this one printed: {_decode(self._output)}")


def _decode(output: bytearray) -> str:
    """The output as text. The line break that ends it is not part of the answer."""
    return output.decode("utf-8-sig", errors="replace").removesuffix("\n").removesuffix("\r")
