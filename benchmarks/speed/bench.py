"""Timing whole processes: in turns, each from a fresh copy of its folder, and checked for the right result."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import mkdtemp

from msgspec import Struct, json

from speed.endpoint import INSTANT, Behaviour, Endpoint, Traffic, passing
from speed.environments import Environment


class WrongResult(Exception):
    """A process did not do the work, so its time means nothing."""


class Counts(Struct):
    passed: int
    errored: int


class _Run(Struct):
    summary: Counts


class _Results(Struct):
    runs: list[_Run]


def reported_counts(folder: Path) -> Counts:
    return json.decode((folder / "promptjury-report/results.json").read_bytes(), type=_Results).runs[0].summary


@dataclass(frozen=True)
class Job:
    command: Sequence[str | Path]
    folder: Path
    cases: int | None = None
    """How many cases it grades, if it grades any."""
    behaviour: Behaviour = INSTANT
    env: dict[str, str] = field(default_factory=dict)
    counts: Callable[[Path], Counts] = reported_counts


@dataclass(frozen=True)
class Sample:
    seconds: float
    megabytes: float
    traffic: Traffic
    lost: int


class Figures(list[Sample]):
    """One job's samples. Time is their median; every other figure is their worst."""

    seconds = property(lambda self: median(sample.seconds for sample in self))
    megabytes = property(lambda self: max(sample.megabytes for sample in self))
    calls = property(lambda self: max(sample.traffic.calls for sample in self))
    refusals = property(lambda self: max(sample.traffic.refusals for sample in self))
    lost = property(lambda self: max(sample.lost for sample in self))

    def __str__(self) -> str:
        times = sorted(sample.seconds for sample in self)
        spread = f"{times[0]:.2f}–{times[-1]:.2f}, {len(times)} runs" if times[1:] else "1 run"
        troubles = "".join(f", {n:,} {what}" for n, what in ((self.refusals, "refusals"), (self.lost, "lost")) if n)
        return f"{self.seconds:.2f} s ({spread}), {self.megabytes:.0f} MB{troubles}"


@dataclass(frozen=True)
class Bench:
    ours: Environment
    peers: dict[str, Environment]
    endpoint: Endpoint
    repeat: int
    patience: float
    scale: float
    slow_peers_everywhere: bool
    scratch: Path

    def scaled(self, size: int) -> int:
        return max(2, round(size * self.scale))

    def new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.scratch))

    def promptjury(self, *arguments: str | int) -> list[str | Path]:
        return [self.ours.program("promptjury"), *map(str, arguments)]

    def measure(self, *jobs: Job) -> list[Figures]:
        """The jobs take turns, so that a slow spell of the machine falls on them all."""
        measured = [Figures() for _ in jobs]
        for _ in range(self.repeat):
            for job, figures in zip(jobs, measured, strict=True):
                if sum(sample.seconds for sample in figures) < self.patience:
                    copy = shutil.copytree(job.folder, self.scratch / "copy")
                    figures.append(self._run(job, copy))
                    shutil.rmtree(copy)
        return measured

    def prepare(self, job: Job) -> None:
        """Runs a job in its own folder, for what it leaves there."""
        self._run(job, job.folder)

    def _run(self, job: Job, folder: Path) -> Sample:
        log, timing = self.scratch / "log.txt", self.scratch / "timing.txt"
        # Nothing else of the user's: no key to send, no proxy to send it through, no settings.
        env = {"PATH": os.environ["PATH"], "HOME": str(self.scratch), "LANG": "C.UTF-8"} | job.env
        command = [sys.executable, "-IS", Path(__file__).with_name("stopwatch.py"), timing, *job.command]
        self.endpoint.reset(job.behaviour)
        with log.open("wb") as output:
            subprocess.run(
                command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=True
            )
        traffic = self.endpoint.reset(INSTANT)
        code, seconds, peak_bytes = map(float, timing.read_text().split())

        def wrong(what: str) -> WrongResult:
            return WrongResult(f"{' '.join(map(str, job.command))} {what}\n{log.read_text(errors='replace')[-3000:]}")

        may_lose_cases = traffic.refusals > 0  # which is a figure to report, and makes promptjury exit with 3
        if code and not (code == 3 and may_lose_cases):
            raise wrong(f"exited with {code:.0f}")
        lost = 0
        if job.cases:
            counts = job.counts(folder)
            expected = passing(job.cases)
            lost = counts.errored
            if (lost and not may_lose_cases) or not expected - lost <= counts.passed <= expected:
                raise wrong(f"passed {counts.passed} cases and lost {lost}, where {expected} should pass")
        return Sample(seconds, peak_bytes / 1e6, traffic, lost)
