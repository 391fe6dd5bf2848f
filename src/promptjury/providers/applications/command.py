"""A target that is a program. It reads a case as JSON on standard input, and prints its answer."""

from functools import cached_property
from typing import Any

from promptjury.common.problems import Problem
from promptjury.common.values import MISSING, dig
from promptjury.model.messages import Reply, Request
from promptjury.providers.applications.base import Application
from promptjury.providers.applications.commands import CommandPool, run_command
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.replies import parse_json


class CommandApplication(Application):
    async def aclose(self) -> None:
        await self._pool.aclose()
        await super().aclose()

    @property
    def _command(self) -> list[str]:
        assert self.config.command
        return self.config.command

    @cached_property
    def _pool(self) -> CommandPool:
        return CommandPool(self._command, self._workdir)

    def _missing_code(self) -> Problem | None:
        return self._missing_command(self._command)

    async def _attempt(self, request: Request) -> Reply:
        if self.config.persistent:
            line = await self._pool.call(self._input(request), self._is_an_answer)
            return self._answers.read_json(line, request)
        text = await run_command(self._command, self._workdir, self._input(request))
        if _mixes_log_and_answer(text):
            raise Fault(Cause.REJECTED, "the command printed other lines beside its JSON; log to standard error")
        return self._answers.read_text(text, request)

    def _is_an_answer(self, value: Any) -> bool:
        """A JSON log line must not be taken for the answer, or every later case would get another's."""
        if isinstance(value, str):
            return True
        if self.config.output_path and dig(value, self.config.output_path) is not MISSING:
            return True
        return isinstance(value, dict) and not value.keys().isdisjoint({"output", "messages", "tool_calls", "error"})


def _mixes_log_and_answer(text: str) -> bool:
    lines = text.strip().split("\n")
    if len(lines) < 2:
        return False
    for line in lines:
        value = parse_json(line) if line.startswith("{") else None
        if isinstance(value, dict) and "output" in value:
            return True
    return False


PROVIDER = CommandApplication
