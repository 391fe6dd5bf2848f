"""Running suites: from the start, in the background, from where they stopped, or again for some cases."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Unpack

from promptjury import reports
from promptjury.api.loading import SuitePath, names_of, open_project, open_projects
from promptjury.api.publishing import report_folder, write_reports
from promptjury.common.disk import disk_errors_explained
from promptjury.common.problems import Problem
from promptjury.model.run import Report
from promptjury.model.suite import Suite
from promptjury.project.discovery import discover, projects_of
from promptjury.runner.estimate import Estimate, estimate_plans
from promptjury.runner.interrupts import run_sync
from promptjury.runner.options import FilePath, RunOptions, read_options
from promptjury.runner.preparing import load_checked, make_plan, make_plans, reopen_session, start_sessions
from promptjury.runner.preview import RenderedRequest, first_requests
from promptjury.runner.progress import Progress
from promptjury.runner.session import FrontEnd, Session, run_sessions
from promptjury.validation.selection import Selection


def run(*targets: SuitePath, progress: Progress | None = None, **options: Unpack[RunOptions]) -> Report:
    """Run suites (by default, all), store the runs and write the reports. The options are those of `promptjury run`.

    Raises Problem, before any call, where the command would exit with 2.
    """
    sessions, folder = _open_sessions(targets, options)
    return run_sync(run_sessions(sessions, _front_end(folder, progress, handles_signals=True)))


async def run_async(*targets: SuitePath, progress: Progress | None = None, **options: Unpack[RunOptions]) -> Report:
    """As `run`. Cancelling it stores what was finished."""
    sessions, folder = await asyncio.to_thread(_open_sessions, targets, options)
    return await run_sessions(sessions, _front_end(folder, progress, handles_signals=False))


def start(*targets: SuitePath, **options: Unpack[RunOptions]) -> str:
    """Check the suites, run them in a process of their own, and return the id to `watch`."""
    if options.get("omit_outputs"):
        message = "a run that omits outputs keeps no history, so it cannot be detached"
        raise Problem(message, "Leave out one of the two.")
    if len(projects_of(names_of(targets))) > 1:
        raise Problem("a run of several projects cannot be detached", "Detach each project by itself.")
    (session,), _ = _open_sessions(targets, options)
    session.detach()
    return session.batch.id


def estimate(*targets: SuitePath, **options: Unpack[RunOptions]) -> Estimate:
    """What `run` would call and cost. It calls no model, needs no key and stores no run."""
    if options.get("resume"):
        raise Problem("a resumed run cannot be a dry run", "Leave out one of the two.")
    plans = make_plans(open_projects(targets), read_options(options), needs_keys=False)
    return run_sync(estimate_plans(plans))


def render_requests(
    target: SuitePath, *, case: str | Sequence[str] | None = None, model: str | None = None
) -> list[RenderedRequest]:
    """The first request of each case, as it would be sent. It calls no model and needs no key."""
    project = open_project(target)
    plan = make_plan(project, names_of([target]), read_options({"case": case, "model": model}), needs_keys=False)
    return run_sync(first_requests(project, plan.runs))


def runnable(*targets: SuitePath, **options: Unpack[RunOptions]) -> list[str]:
    """The paths of those suites that could run with the keys that are set."""
    checked = read_options({**options, "baseline": None})
    paths = []
    for project, names in open_projects(targets):
        for suite_file in discover(project, names):
            path = str(project.files.top / suite_file.path)
            with suppress(Problem):
                make_plan(project, [path], checked, needs_keys=True)
                paths.append(path)
    return paths


def retry(
    run: str,
    *cases: str,
    root: FilePath = ".",
    progress: Progress | None = None,
    out: FilePath | None = None,
    concurrency: int | None = None,
    max_cost: Decimal | float | str | None = None,
) -> Report:
    """Run some cases of a stored run again (by default, the errored ones), and decide it again under its own gate."""
    options = read_options({"resume": run, "out": out, "concurrency": concurrency, "max_cost": max_cost})
    session = reopen_session(open_project(root), options)
    folder = report_folder(root, out=out)
    with disk_errors_explained():
        reports.clear_folder(folder)
    return run_sync(session.retry(set(cases), _front_end(folder, progress, handles_signals=True)))


@dataclass(frozen=True)
class LoadedSuite:
    """A suite that has passed validation. It can be given to `run` in place of its path."""

    path: Path
    definition: Suite

    def __fspath__(self) -> str:
        return str(self.path)

    def run(self, *, progress: Progress | None = None, **options: Unpack[RunOptions]) -> Report:
        return run(self, progress=progress, **options)

    async def run_async(self, *, progress: Progress | None = None, **options: Unpack[RunOptions]) -> Report:
        return await run_async(self, progress=progress, **options)


def load_suite(target: SuitePath) -> LoadedSuite:
    """Raises Problem, with every diagnostic, if the suite could not run."""
    project = open_project(target)
    suites, _ = load_checked(project, names_of([target]), Selection(live=False))
    if len({suite.source.file for suite in suites}) > 1:
        raise Problem(f"`{target}` names several suites", "Name one.")
    return LoadedSuite(project.files.top / suites[0].source.file, suites[0])


def _open_sessions(targets: Sequence[SuitePath], given: RunOptions) -> tuple[list[Session], Path]:
    """A session for each project, and the folder for their reports."""
    with disk_errors_explained():
        folder = report_folder(*targets, out=given.get("out"))
        try:
            projects = open_projects(targets)
            options = read_options(given)
            if options.resume:
                return [reopen_session(open_project(*targets), options)], folder
            plans = make_plans(projects, options, needs_keys=True)
        finally:
            # No stale verdict may survive, even if the suite is invalid. But the last results.json may be the baseline.
            reports.clear_folder(folder)
        return start_sessions(plans), folder


def _front_end(folder: Path, progress: Progress | None, *, handles_signals: bool) -> FrontEnd:
    return FrontEnd(partial(write_reports, folder=folder.absolute()), progress, handles_signals)
