"""A Python function, called in a process of its own, where it can neither print into our reports nor hang us."""

import asyncio
import json
import sys
from functools import cached_property
from importlib.machinery import PathFinder
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.common.values import digest
from promptjury.model.messages import Reply, Request
from promptjury.providers.applications.base import Application
from promptjury.providers.applications.child import Child
from promptjury.providers.environment import Secrets
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.replies import too_large

IMPORT_SECONDS = 120.0
_IMPORT = 0


class Session:
    """Our end of one `worker` process."""

    def __init__(self, command: list[str], root: Path, secrets: Secrets) -> None:
        self._numbers, self._unread = count(_IMPORT + 1), bytearray()
        self.imported: asyncio.Future[Fault | str] = asyncio.get_running_loop().create_future()
        self._waiting = {_IMPORT: self.imported}
        self.life = asyncio.create_task(self._live(command, root, secrets))

    async def call(self, given: Any) -> str:
        number = next(self._numbers)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self._send(number, given)
        try:
            result = await self._waiting[number]
        finally:
            if self._waiting.pop(number, None):
                self._send(number)
        if isinstance(result, Fault):
            raise result
        return result

    async def _live(self, command: list[str], root: Path, secrets: Secrets) -> None:
        reason = "was stopped"
        try:
            self._child = await Child.start(command, root, self._receive)
            try:
                await self._child.finished()
                reason = self._child.ending(secrets)
            finally:
                await self._child.end()
        except Fault as fault:
            reason = f"did not start: {fault}"
        finally:
            for number in [*self._waiting]:
                # One call may have taken the others with it, so each gets another try.
                self._settle(number, Fault(Cause.BOTCHED, f"the function's process {reason}"))

    def _send(self, *message: Any) -> None:
        if not self._child.stdin.is_closing():
            self._child.stdin.write(msgspec.json.encode(message) + b"\n")

    def _receive(self, data: bytes) -> None:
        self._unread += data
        if b"\n" in data:
            *lines, self._unread = self._unread.split(b"\n")
            for number, succeeded, text in map(json.loads, lines):
                self._settle(number, text if succeeded else Fault(Cause.REJECTED, text))

    def _settle(self, number: int, result: Fault | str) -> None:
        if (answer := self._waiting.pop(number, None)) and not answer.done():
            answer.set_result(result)


class PythonFunction(Application):
    _session: Session | None = None

    @cached_property
    def endpoint(self) -> str:
        return f"python {self.config.function} {digest(self._reading(), 16)}"

    def missing_setup(self) -> Problem | None:
        module = (self.config.function or "").partition(":")[0]
        if _can_find(module, self._search_path()):
            return None
        hint = f"Name it from the project root: `{module}` would be {module.replace('.', '/')}.py."
        return Problem(f"the provider `{self.name}` needs the module `{module}`, which is not found", hint)

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session:
            session.life.cancel()
            await asyncio.wait([session.life])

    def _search_path(self) -> list[str]:
        return [str(self.root.absolute()), *(str(Path(folder).absolute()) for folder in sys.path)]

    async def _prepare(self) -> None:
        if self._session is None or self._session.life.done():
            script = str(Path(__file__).with_name("worker.py"))
            command = [sys.executable, "-P", script, self.config.function or "", *self._search_path()]
            self._session = Session(command, self.root, self._secrets)
        if not (imported := self._session.imported).done():
            await asyncio.wait([imported], timeout=max(self.config.timeout, IMPORT_SECONDS))
        if failure := imported.result() if imported.done() else "it takes too long":
            raise Fault(Cause.FATAL, f"{self.config.function} cannot be imported: {failure}")

    async def _attempt(self, request: Request) -> Reply:
        if self._session is None or self._session.life.done():
            raise Fault(Cause.BOTCHED, "the function's process ended")
        text = await self._session.call(self._input(request))
        if len(text) > limits.REPLY_BYTES:
            raise too_large()
        return self._read_json(text)


def _can_find(module: str, folders: list[str]) -> bool:
    """Without running any of its code."""
    top, *rest = module.split(".")
    try:
        spec = PathFinder.find_spec(top, folders) or find_spec(top)
    except ValueError:
        return False
    for name in rest:
        spec = spec and PathFinder.find_spec(name, [*(spec.submodule_search_locations or ())])
    return spec is not None


PROVIDER = PythonFunction
