"""The process that holds one of the user's Python functions: `worker.py MODULE:NAME FOLDER...`.

It runs under the application's own interpreter, which may be as old as Python 3.8. It reads a line of
`[id, input, keywords]` to make a call, or `[id]` to cancel one. It writes lines of `["answer", id, succeeded, text]`,
where id 0 is the import.
"""

from __future__ import annotations

import asyncio
import dataclasses
import inspect
import json
import os
import sys
import threading
import traceback
from collections.abc import AsyncIterator, Callable, Generator
from concurrent.futures import Future
from importlib import import_module
from typing import Any

IMPORT_CALL = 0


def to_json(value: Any) -> Any:
    """A JSON value for an object that the `json` module cannot write."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    for method in ("model_dump", "tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, (set, frozenset)):
        return list(value)
    return str(value)


def encode_result(result: Any) -> str:
    if isinstance(result, bytes):
        result = result.decode()
    is_json = result is None or isinstance(result, (str, dict, list, tuple, int, float))
    if not is_json and isinstance(to_json(result), str):
        raise TypeError(f"the function returned an object of type {type(result).__name__}, not text or JSON")
    return json.dumps(result, default=to_json, ensure_ascii=False)


def describe(error: BaseException) -> str:
    """The exception, with the last line of the application's own code that it passed through."""
    folder = os.getcwd() + os.sep  # noqa: PTH109
    place = ""
    for frame in traceback.extract_tb(error.__traceback__):
        is_library = frame.filename == __file__ or "site-packages" in frame.filename
        if frame.filename.startswith(folder) and not is_library:
            place = f" ({frame.filename[len(folder) :]}:{frame.lineno})"
    heading = type(error).__name__ + place
    return f"{heading}: {error}" if str(error) else heading


def import_function(target: str) -> Callable[..., Any]:
    module, _, name = target.partition(":")
    found: Any = import_module(module)
    for attribute in name.split("."):
        found = getattr(found, attribute)
    if not callable(found):
        raise TypeError(f"{name} is not a function")
    function: Callable[..., Any] = found
    return function


def invoke(function: Callable[..., Any], value: Any, keywords: list[str] | None) -> Any:
    """Call `def refund(order_id)` with a tool's arguments by name, and `def refund(arguments)` with all in one."""
    if keywords is None or not isinstance(value, dict):
        return function(value)
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return function(**value)
    if parameters and parameters.keys().isdisjoint(keywords):
        return function(value)
    return function(**{name: argument for name, argument in value.items() if name in parameters})


async def join_pieces(pieces: AsyncIterator[str]) -> str:
    return "".join([piece async for piece in pieces])


class Worker:
    def __init__(self) -> None:
        self.requests = os.fdopen(os.dup(0), "rb")
        self.answers = os.fdopen(os.dup(1), "wb")
        # The application reads nothing, and whatever it prints, even from C or a subprocess, goes to standard error.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.write_lock = threading.Lock()
        self.loop = asyncio.new_event_loop()
        self.async_calls: dict[int, Future[None]] = {}
        self.function: Future[Callable[..., Any]] = Future()

    def serve(self, target: str) -> None:
        threading.Thread(target=self.listen, daemon=True).start()
        asyncio.set_event_loop(self.loop)
        try:
            self.function.set_result(import_function(target))
        except BaseException as error:
            self.send(IMPORT_CALL, False, describe(error))
        else:
            self.send(IMPORT_CALL, True, "")
        self.loop.run_forever()

    def listen(self) -> None:
        for line in self.requests:
            call, *arguments = json.loads(line)
            if arguments:
                threading.Thread(target=self.run, args=(call, *arguments), daemon=True).start()
                continue
            running = self.async_calls.get(call)
            if running:
                running.cancel()
        # promptjury is gone. A call that hangs must not keep this process alive.
        os._exit(0)

    def run(self, call: int, value: Any, keywords: list[str] | None) -> None:
        try:
            result = invoke(self.function.result(), value, keywords)
            if isinstance(result, Generator):
                result = "".join(result)
            elif isinstance(result, AsyncIterator):
                result = join_pieces(result)
            if inspect.isawaitable(result):
                self.async_calls[call] = asyncio.run_coroutine_threadsafe(self.finish(call, result), self.loop)
                self.async_calls[call].add_done_callback(lambda _: self.async_calls.pop(call))
            else:
                self.send(call, True, encode_result(result))
        except BaseException as error:
            self.send(call, False, describe(error))

    async def finish(self, call: int, awaitable: Any) -> None:
        try:
            self.send(call, True, encode_result(await awaitable))
        except BaseException as error:
            self.send(call, False, describe(error))

    def send(self, call: int, succeeded: bool, text: str) -> None:
        with self.write_lock:
            self.answers.write(b"\n" + json.dumps(["answer", call, succeeded, text]).encode() + b"\n")
            self.answers.flush()


def main() -> None:
    target, *folders = sys.argv[1:]
    del sys.argv[1:]
    own_folder = os.path.dirname(os.path.realpath(__file__))  # noqa: PTH120
    sys.path[:] = folders + [folder for folder in sys.path if folder != own_folder and folder not in folders]
    Worker().serve(target)


if __name__ == "__main__":
    main()
