"""Runs the functions and commands that a suite names: its tools, prompt builders and `command` assertions."""

import asyncio
from collections import defaultdict
from pathlib import Path
from typing import Any

from promptjury.common.problems import Problem
from promptjury.common.secrets import hide_secrets_in_error, register_environment
from promptjury.common.values import MISSING, clip, well_formed
from promptjury.model.code import UserCode
from promptjury.providers.applications.codebase import Codebase
from promptjury.providers.applications.commands import CommandPool, run_command
from promptjury.providers.applications.functions import Function
from promptjury.providers.applications.missing import missing_command, missing_function
from promptjury.providers.applications.workdir import Workdir
from promptjury.providers.errors import CallError
from promptjury.providers.faults import Fault
from promptjury.providers.replies import parse_json, storable_value

TIMEOUT_SECONDS = 180.0
PERSISTENT_PROCESSES = 4
"""How many processes one persistent command may have."""
ERROR_CHARACTERS = 1500


def missing_code(code: UserCode, root: Path) -> Problem | None:
    """What can be seen to be missing without running the code."""
    workdir = Workdir(Codebase.at(root))
    if code.function:
        return missing_function("this suite", code.function, workdir)
    return missing_command("this suite", code.command or [""], workdir)


class CodeRunner:
    """Runs code in one folder. It serves one event loop, and is closed with `aclose`."""

    def __init__(self, codebase: Codebase, timeout: float = TIMEOUT_SECONDS) -> None:
        self._workdir = Workdir(codebase)
        self._timeout = timeout
        register_environment()
        self._functions: dict[str, Function] = {}
        self._pools: dict[UserCode, CommandPool] = {}
        self._pool_slots: dict[UserCode, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(PERSISTENT_PROCESSES)
        )

    async def call(self, code: UserCode, value: Any) -> Any:
        """The JSON value that the code gives for `value`. A command's output that is not JSON is given as text.

        Raises CallError. Nothing is tried again, because the code may have had effects.
        """
        try:
            text = await self._run(code, value)
            answer = parse_json(text)
            return storable_value(text if answer is MISSING else answer)
        except TimeoutError:
            raise self._error(code, f"timed out after {self._timeout:g} s") from None
        except Fault as fault:
            raise self._error(code, str(fault)) from None

    async def aclose(self) -> None:
        for function in self._functions.values():
            await function.aclose()
        for pool in self._pools.values():
            await pool.aclose()

    async def _run(self, code: UserCode, value: Any) -> str:
        if code.function:
            if code.function not in self._functions:
                self._functions[code.function] = Function(code.function, self._workdir)
            function = self._functions[code.function]
            await function.prepare(self._timeout)
            async with asyncio.timeout(self._timeout):
                return await function.call(value, code.keywords)

        assert code.command
        if code.persistent:
            if code not in self._pools:
                self._pools[code] = CommandPool(code.command, self._workdir)
            async with self._pool_slots[code], asyncio.timeout(self._timeout):
                return await self._pools[code].call(value)

        async with asyncio.timeout(self._timeout):
            return await run_command(code.command, self._workdir, value)

    def _error(self, code: UserCode, reason: str) -> CallError:
        name = code.function or " ".join(code.command or ())
        message = hide_secrets_in_error(well_formed(f"`{name}`: {reason}"))
        return CallError(clip(message, ERROR_CHARACTERS))
