"""A program that reads a case as JSON on standard input and prints its answer."""

import os
import re
import shutil
import sys
from functools import cached_property

import msgspec

from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.common.values import digest
from promptjury.model.messages import Reply, Request
from promptjury.providers.applications.base import Application
from promptjury.providers.applications.child import Child
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.replies import parse_json, too_large

_INTERPRETER = re.compile(r"(.*/)?(python[\d.]*|node|ruby|bash|sh)")


class Command(Application):
    @cached_property
    def endpoint(self) -> str:
        return f"command {digest([self.config.command, *self._reading()], 16)}"

    def missing_setup(self) -> Problem | None:
        program, *arguments = self.config.command or [""]
        if not self._program:
            hint = "Install it, or give its path from the project root and make it executable."
            return Problem(f"the provider `{self.name}` runs `{program}`, which is not found", hint)
        script = arguments[0] if arguments and _INTERPRETER.fullmatch(program) else ""
        if script.endswith((".py", ".js", ".mjs", ".rb", ".sh")) and not os.path.lexists(self.root / script):
            hint = "Give its path from the project root."
            return Problem(f"the provider `{self.name}` runs {script}, which does not exist", hint)
        return None

    @cached_property
    def _program(self) -> str | None:
        name, *_ = self.config.command or [""]
        found = shutil.which(self.root.absolute() / name if "/" in name else name)
        return str(found) if found else sys.executable if name == "python" else None

    async def _attempt(self, request: Request) -> Reply:
        given, output = msgspec.json.encode(self._input(request)), bytearray()

        def collect(data: bytes) -> None:
            if len(output) <= limits.REPLY_BYTES:
                output.extend(data)
            else:
                child.kill()

        _, *arguments = self.config.command or [""]
        child = await Child.start([self._program or "", *arguments], self.root, collect)
        try:
            child.stdin.write(given + b"\n")
            child.stdin.close()
            status = await child.finished()
        finally:
            await child.end()
        if len(output) > limits.REPLY_BYTES:
            raise too_large()
        if status:
            raise Fault(Cause.REJECTED, f"the command {child.ending(self._secrets)}")
        # The newline that ends a program's last line is no part of its answer.
        text = output.decode("utf-8-sig", errors="replace").removesuffix("\n").removesuffix("\r")
        before, _, last = text.rpartition("\n")
        if before.strip() and isinstance(answer := parse_json(last), dict) and "output" in answer:
            raise Fault(Cause.REJECTED, "the command printed other lines before its JSON; log to standard error")
        return self._read(text)


PROVIDER = Command
