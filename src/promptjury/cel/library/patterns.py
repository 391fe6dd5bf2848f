"""`matches`. It uses RE2, as cel-python does, and adds the time limit."""

import marshal
import sys
from functools import lru_cache
from typing import Any

import re2

from promptjury.cel.budget import seconds_left
from promptjury.cel.library.conversions import encoded
from promptjury.cel.library.overloads import define
from promptjury.common.values import clip

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True

_PATTERN_CHARACTERS = 64 * 1024
_STEPS_IN_PROCESS = 20_000_000
"""At worst RE2 takes a step for each instruction at each byte. This many take about as long as the budget."""

_SEARCH_SCRIPT = """
import marshal, os, sys, threading, time
sys.path, pattern, text, seconds = marshal.loads(sys.stdin.buffer.read())
import re2
options = re2.Options()
options.log_errors = False
options.never_capture = True
found = []
search = threading.Thread(target=lambda: found.append(bool(re2.search(pattern, text, options))))
search.start()
while search.is_alive() and time.process_time() < seconds:
    search.join(0.005)
os.write(1, marshal.dumps((found[:], time.process_time())))
os._exit(0)
"""


@lru_cache(maxsize=128)
def compile_pattern(pattern: str) -> Any:
    if len(pattern) > _PATTERN_CHARACTERS:
        raise ValueError(f"invalid pattern: longer than {_PATTERN_CHARACTERS:,} characters")
    try:
        return re2.compile(encoded(pattern), _OPTIONS)
    except re2.error as error:
        raise ValueError(f"invalid pattern: {clip(error.args[0].decode(errors='replace'), 120)}") from None


def _matches(text: str, pattern: str) -> bool:
    compiled = compile_pattern(pattern)
    data = encoded(text)
    if len(data) * compiled.programsize <= _STEPS_IN_PROCESS:
        return compiled.search(data) is not None
    return _search_in_subprocess(compiled.pattern, data)


def _search_in_subprocess(pattern: bytes, data: bytes) -> bool:
    """RE2 cannot be interrupted, so a search that might run long gets a process that ends with the budget."""
    import subprocess

    job = marshal.dumps((list(map(str, sys.path)), pattern, data, seconds_left()))
    reply = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _SEARCH_SCRIPT], input=job, capture_output=True, check=True
    )
    found, seconds = marshal.loads(reply.stdout)
    seconds_left(spent_elsewhere=seconds)
    return bool(found[0])


define("matches .matches", "string string -> bool", _matches)
