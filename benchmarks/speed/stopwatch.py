"""stopwatch.py FILE COMMAND...: runs the command, and writes its exit code, seconds and peak memory to the file.

A process's peak starts at its parent's, so the parent has to be as small as this one.
"""

import os
import sys
import time

file, *command = sys.argv[1:]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(file, "w") as figures:  # noqa: PTH123 - pathlib would make this process larger
    print(os.waitstatus_to_exitcode(status), seconds, peak_bytes, file=figures)
