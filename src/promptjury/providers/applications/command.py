"""A program that reads a case as JSON on standard input and prints its answer."""

import os
import re
from functools import cached_property

from promptjury.common.problems import Problem
from promptjury.common.values import digest
from promptjury.model.messages import Reply, Request
from promptjury.providers.applications.base import Application
from promptjury.providers.applications.commands import CommandPool, run_command
from promptjury.providers.applications.workdir import Workdir
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.replies import parse_json

_INTERPRETER = re.compile(r"(.*/)?(python[\d.]*|node|ruby|bash|sh)")


class Command(Application):
    @cached_property
    def endpoint(self) -> str:
        return f"command {digest([self.config.command, *self._reading()], 16)}"

    def missing_setup(self) -> Problem | None:
        program, *arguments = self.config.command or [""]
        if not Workdir(self.root).find_program(program):
            hint = "Install it, or give its path from the project root and make it executable."
            return Problem(f"the provider `{self.name}` runs `{program}`, which is not found", hint)
        script = arguments[0] if arguments and _INTERPRETER.fullmatch(program) else ""
        if script.endswith((".py", ".js", ".mjs", ".rb", ".sh")) and not os.path.lexists(self.root / script):
            hint = "Give its path from the project root."
            return Problem(f"the provider `{self.name}` runs {script}, which does not exist", hint)
        return None

    async def aclose(self) -> None:
        await self._pool.aclose()

    @cached_property
    def _pool(self) -> CommandPool:
        return CommandPool(self.config.command or [], Workdir(self.root))

    async def _attempt(self, request: Request) -> Reply:
        if self.config.persistent:
            return self._read_json(await self._pool.call(self._input(request)))
        text = await run_command(self.config.command or [], Workdir(self.root), self._input(request))
        before, _, last = text.rpartition("\n")
        if before.strip() and isinstance(answer := parse_json(last), dict) and "output" in answer:
            raise Fault(Cause.REJECTED, "the command printed other lines before its JSON; log to standard error")
        return self._read(text)


PROVIDER = Command
