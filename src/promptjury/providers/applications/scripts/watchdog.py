"""Cleans up after promptjury when it is killed and cannot do so itself.

Each line of standard input is `[watched, kind, name]`, where the kind is "group" (of processes) or "folder". The pipe
closes when promptjury ends, however it ends. Whatever is still watched then is killed or removed.
"""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from typing import Any


def main() -> None:
    leftovers: dict[str, set[Any]] = {"group": set(), "folder": set()}
    for line in sys.stdin:
        watched, kind, name = json.loads(line)
        if watched:
            leftovers[kind].add(name)
        else:
            leftovers[kind].discard(name)

    for group in leftovers["group"]:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    for folder in leftovers["folder"]:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
