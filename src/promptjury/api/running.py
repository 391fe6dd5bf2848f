"""Running suites: from the start, in the background, from where they stopped, or again for some cases."""

import asyncio
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from promptjury.api.loading import SuitePath, names_of, open_project
from promptjury.common.problems import Aborted, Problem, suggest
from promptjury.model.run import Report
from promptjury.model.suite import Suite
from promptjury.project.discovery import discover
from promptjury.runner import estimate as dry
from promptjury.runner.interrupts import run_sync
from promptjury.runner.runner import Progress
from promptjury.runner.session import load_checked, plan_runs, prepare, read_options, reopen
from promptjury.storage.store import FOLDER
from promptjury.validation.selection import Selection


def run(*targets: SuitePath, progress: Progress | None = None, **options: Any) -> Report:
    """Run suites (default: all), store the runs and write the reports. The options are those of `promptjury run`.

    Raises Problem, before any call, where the command would exit with 2.
    """
    return run_sync(prepare(targets, options).carry_out(progress, own_signals=True))


async def run_async(*targets: SuitePath, progress: Progress | None = None, **options: Any) -> Report:
    """As `run`. Cancelling it stores what was finished."""
    return await (await asyncio.to_thread(prepare, targets, options)).carry_out(progress, own_signals=False)


def start(*targets: SuitePath, **options: Any) -> str:
    """Check the suites, run them in a process of their own, and return the id to `watch`."""
    if options.get("omit_outputs"):
        raise Problem(
            "a run that omits outputs keeps no history, so it cannot be detached", "Leave out one of the two."
        )
    session = prepare(targets, options)
    flags = [
        f"--{name.replace('_', '-')}={value}"
        for name in ("out", "concurrency", "max_cost")
        if (value := getattr(session.options, name)) is not None
    ]
    command = [sys.executable, "-P", "-m", "promptjury", "run", f"--resume={session.batch.id}", *flags]
    with (log := session.batch.folder / "log.txt").open("ab") as output:
        child = subprocess.Popen(
            command,
            cwd=session.project.root,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    while child.poll() is None and not session.batch.is_running():  # until then, a watcher would take it for dead
        time.sleep(0.02)
    if child.returncode is not None and not session.jobs[0].stored.header().finished_at:
        raise Aborted("the run did not start", f"See {log}.")
    return session.batch.id


def estimate(*targets: SuitePath, **options: Any) -> dry.Estimate:
    """What `run` would call and cost. It makes no call, needs no key and stores no run."""
    project, settings = open_project(*targets), read_options(options)
    if settings.resume:
        raise Problem("a resumed run cannot be a dry run", "Leave out one of the two.")
    settings, planned, _ = plan_runs(project, targets, settings, live=False)
    return run_sync(dry.estimate(planned, dry.DrySwitchboard(project, settings, project.root / FOLDER)))


def runnable(*targets: SuitePath, **options: Any) -> list[str]:
    """The paths of those suites that could run as things are set up."""
    project, settings, paths = open_project(*targets), read_options(options | {"baseline": None}), []
    for entry in discover(project, names_of(targets)):
        with suppress(Problem):
            plan_runs(project, [path := str(project.files.top / entry.path)], settings, live=True)
            paths.append(path)
    return paths


def retry(run: str, *cases: str, root: SuitePath = ".", progress: Progress | None = None, **options: Any) -> Report:
    """Redo some cases of a stored run (default: the errored ones), uncached, and decide it again under its own gate."""
    session = reopen(open_project(root), read_options(options | {"resume": run}))
    known, wanted = set[str](), set(cases)
    for job in session.jobs:
        # A stopped run's unasked cases are errored ones, which a retry of just some would leave behind.
        if not job.run.finished_at or len(job.stored.results) < len(job.positions) or (job.run.stopped and cases):
            raise Problem(
                f"run {job.run.id} has not finished", f"Finish it with `promptjury run --resume {job.run.id}`."
            )
        statuses = [(result.position, result.id, result.status) for result in job.stored.results]
        known.update(name for _, name, _ in statuses)
        job.positions = [
            position for position, name, status in statuses if (name in wanted if cases else status == "errored")
        ]
    if unknown := wanted - known:
        raise Problem(f"the run has no case `{min(unknown)}`", suggest(min(unknown), known))
    session.retrying = True
    return run_sync(session.carry_out(progress, own_signals=True))


@dataclass(frozen=True)
class LoadedSuite:
    """A suite that has passed validation. It can be given to `run` in place of its path."""

    path: Path
    definition: Suite

    def __fspath__(self) -> str:
        return str(self.path)

    def run(self, **options: Any) -> Report:
        return run(self, **options)

    async def run_async(self, **options: Any) -> Report:
        return await run_async(self, **options)


def load_suite(target: SuitePath) -> LoadedSuite:
    """Raises Problem, with every diagnostic, if the suite could not run."""
    project = open_project(target)
    (suite, *others), _ = load_checked(project, [target], Selection(live=False))
    if others:
        raise Problem(f"`{target}` names several suites", "Name one.")
    return LoadedSuite(project.files.top / suite.source.file, suite)
