"""The entry point of the container action."""

import signal
import sys

from promptjury.common.problems import Problem
from promptjury.github import runner
from promptjury.github.endings import NotRun
from promptjury.github.inputs import read_inputs
from promptjury.github.step import publish, run_step


def main() -> int:
    # The first process of a container ignores every signal that it has no handler for.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with runner.files_handed_back(runner.workspace()):
        try:
            step = read_inputs()
        except Problem as problem:
            return publish(NotRun.because_of(problem))
        return run_step(step)
