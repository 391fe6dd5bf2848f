"""The process that holds a `python` target. It runs as a script, and loads nothing of ours beside the application.

It reads lines of `[id, input]`, or `[id]` to cancel, and writes lines of `[id, succeeded, text]`; id 0 is the import.
"""

import asyncio
import dataclasses
import inspect
import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from functools import reduce
from importlib import import_module
from typing import Any


def plain(value: Any) -> Any:
    """What JSON cannot spell by itself."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    for method in ("model_dump", "tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    return list(value) if isinstance(value, set | frozenset) else str(value)


def as_answer(result: Any) -> str:
    if result is None:
        raise TypeError("the function returned None")
    if isinstance(result, bytes):
        result = result.decode()
    if not isinstance(result, str | dict | list | tuple | int | float) and isinstance(plain(result), str):
        raise TypeError(f"the function returned an object of type {type(result).__name__}, not text or JSON")
    return json.dumps(result, default=plain, ensure_ascii=False)


def described(error: BaseException) -> str:
    """The exception, and the application's own line that it came from."""
    here = os.getcwd() + os.sep  # noqa: PTH109
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(here)]
    own = [f for f in frames if f.filename != __file__ and "site-packages" not in f.filename]
    where = f" ({own[-1].filename.removeprefix(here)}:{own[-1].lineno})" if own else ""
    return f"{type(error).__name__}{where}: {error}".removesuffix(": ")


class Worker:
    def __init__(self) -> None:
        self.requests, self.answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # whatever the application prints, even from C or a process of its own
        self.writing = threading.Lock()
        self.loop = asyncio.new_event_loop()
        self.awaited: dict[int, Future[None]] = {}
        self.function: Future[Callable[[Any], Any]] = Future()

    def send(self, call: int, succeeded: bool, text: str) -> None:
        with self.writing:
            self.answers.write(json.dumps([call, succeeded, text]).encode() + b"\n")
            self.answers.flush()

    def serve(self, target: str) -> None:
        threading.Thread(target=self.listen, daemon=True).start()
        asyncio.set_event_loop(self.loop)
        module, _, name = target.partition(":")
        try:
            function: Any = reduce(getattr, name.split("."), import_module(module))
            if not callable(function):
                raise TypeError(f"{name} is not a function")
        except BaseException as error:
            self.send(0, False, described(error))
        else:
            self.function.set_result(function)
            self.send(0, True, "")
        self.loop.run_forever()

    def listen(self) -> None:
        for line in self.requests:
            call, *given = json.loads(line)
            if given:
                threading.Thread(target=self.run, args=(call, *given), daemon=True).start()
            elif future := self.awaited.get(call):
                future.cancel()
        # promptjury is gone, perhaps killed: nothing may outlive it, hung or not.
        if hasattr(os, "killpg"):
            os.killpg(0, signal.SIGKILL)
        os._exit(0)

    def run(self, call: int, given: Any) -> None:
        try:
            result = self.function.result()(given)
            if inspect.isawaitable(result):
                self.awaited[call] = asyncio.run_coroutine_threadsafe(self.finish(call, result), self.loop)
                self.awaited[call].add_done_callback(lambda _: self.awaited.pop(call))
            else:
                self.send(call, True, as_answer(result))
        except BaseException as error:
            self.send(call, False, described(error))

    async def finish(self, call: int, awaitable: Any) -> None:
        try:
            self.send(call, True, as_answer(await awaitable))
        except BaseException as error:
            self.send(call, False, described(error))


if __name__ == "__main__":
    sys.path[:] = sys.argv[2:]
    del sys.argv[2:]
    Worker().serve(sys.argv.pop())
