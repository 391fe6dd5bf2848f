"""A stored batch of runs, from its first call to its report."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec.structs import replace

from promptjury.calls.budget import Budget
from promptjury.calls.cache import Cache, CacheMode
from promptjury.calls.client import ModelClient
from promptjury.calls.journal import Journal
from promptjury.calls.pool import Pool
from promptjury.calls.recording import Recorder, Replay
from promptjury.common.disk import disk_errors_explained
from promptjury.common.problems import Aborted, Problem, suggest
from promptjury.comparison.variants import BaseProjects
from promptjury.gate.verdict import worst_status
from promptjury.model.run import Calls, Report
from promptjury.project.project import Project
from promptjury.runner.batch import Job, execute
from promptjury.runner.interrupts import Interrupted, cancel_on_signals
from promptjury.runner.options import Options
from promptjury.runner.progress import NoProgress, Progress
from promptjury.runner.report import assemble_report, join_reports
from promptjury.runner.runner import Services
from promptjury.storage.omission import omit_outputs
from promptjury.storage.store import Batch, Store


@dataclass(frozen=True)
class FrontEnd:
    """What the caller of a session decides."""

    publish: Callable[[Report], None]
    """Is called while the batch still counts as running, so that whoever watches it finds the reports written."""
    progress: Progress | None = None
    handles_signals: bool = True


@dataclass(frozen=True)
class Session:
    project: Project
    options: Options
    store: Store
    batch: Batch
    jobs: list[Job]
    replay: Replay | None
    recorder: Recorder | None

    async def run(self, front_end: FrontEnd, budget: Budget | None) -> Report:
        """Run what has not finished. A resumed run starts over, and the journal answers each call that it had made."""
        with disk_errors_explained(), self.batch.locked():
            due = [job for job in self.jobs if job.run.stopped or not job.run.finished_at]
            for job in due:
                _mark_unfinished(job)
            return await self._carry_out(due, self.options.cache, Journal(self.batch.journal), budget, front_end)

    async def retry(self, case_ids: Collection[str], front_end: FrontEnd) -> Report:
        """Run the named cases again, or the errored ones. Their new replies replace those in the cache."""
        due = self._jobs_to_retry(case_ids)
        cache: CacheMode = "off" if self.options.cache == "off" else "refresh"
        with disk_errors_explained(), self.batch.locked():
            return await self._carry_out(due, cache, None, _budget(self.options), front_end)

    def detach(self) -> None:
        """Run the batch in a process of its own."""
        command = [sys.executable, "-P", "-m", "promptjury", "run", f"--resume={self.batch.id}"]
        for name in ("out", "concurrency", "max_cost"):
            value = getattr(self.options, name)
            if value is not None:
                command.append(f"--{name.replace('_', '-')}={value}")
        log_path = self.batch.folder / "log.txt"
        with log_path.open("ab") as log:
            child = subprocess.Popen(
                command, cwd=self.project.root, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        while child.poll() is None and not self.batch.is_running():  # until then, a watcher would take it for dead
            time.sleep(0.02)
        if child.returncode is not None and not self.jobs[0].stored.header().finished_at:
            raise Aborted("the run did not start", f"See {log_path}.")

    async def _carry_out(
        self, due: list[Job], mode: CacheMode, journal: Journal | None, budget: Budget | None, front_end: FrontEnd
    ) -> Report:
        cache = Cache(self.store.folder)
        client = ModelClient(Pool(self.options.concurrency), cache, journal, self.replay, self.recorder, budget)
        services = Services(self.project, client, BaseProjects(self.project), front_end.progress or NoProgress())
        with cancel_on_signals(front_end.handles_signals) as signals:
            try:
                await execute(due, services, mode)
            except asyncio.CancelledError:
                if not signals:
                    raise
            self.batch.drop_journal_if_finished()
            report = self._report(cache.notices)
            front_end.publish(report)
        if signals:
            raise Interrupted(signals[0], report)
        return report

    def _report(self, further_notices: list[str]) -> Report:
        runs = [replace(job.run, results=job.stored.results) for job in self.jobs]
        if self.options.omit_outputs:
            runs = [omit_outputs(run) for run in runs]
        return assemble_report(runs, self.store, self.batch.notices() + further_notices)

    def _jobs_to_retry(self, case_ids: Collection[str]) -> list[Job]:
        known_ids = set()
        for job in self.jobs:
            _check_finished(job, names_cases=bool(case_ids))
            job.positions = []
            job.retried_at = datetime.now(UTC)
            for result in job.stored.results:
                known_ids.add(result.id)
                is_wanted = result.id in case_ids if case_ids else result.status == "errored"
                if is_wanted:
                    job.positions.append(result.position)
        unknown = sorted(set(case_ids) - known_ids)
        if unknown:
            raise Problem(f"the run has no case `{unknown[0]}`", suggest(unknown[0], known_ids))
        return [job for job in self.jobs if job.positions]


async def run_sessions(sessions: Sequence[Session], front_end: FrontEnd) -> Report:
    """Run several projects in turn, under one cost cap and with one report."""
    budget = _budget(sessions[0].options)
    reports: list[Report] = []

    def publish_when_complete(report: Report) -> None:
        reports.append(report)
        if len(reports) == len(sessions):
            front_end.publish(join_reports(reports))

    try:
        for session in sessions:
            await session.run(FrontEnd(publish_when_complete, front_end.progress, front_end.handles_signals), budget)
    except Interrupted as interrupt:
        interrupt.report = join_reports(reports)
        if len(reports) < len(sessions):
            interrupt.report.status = worst_status([interrupt.report.status, "inconclusive"])
            front_end.publish(interrupt.report)
        raise
    return join_reports(reports)


def _budget(options: Options) -> Budget | None:
    return None if options.max_cost is None else Budget(options.max_cost)


def _mark_unfinished(job: Job) -> None:
    if job.run.finished_at:
        reason = "the run has not finished"
        job.run = replace(job.run, finished_at=None, stopped=None, status="inconclusive", reason=reason, calls=Calls())
        job.stored.save(job.run)


def _check_finished(job: Job, *, names_cases: bool) -> None:
    run = job.run
    has_every_result = len(job.stored.results) >= len(job.positions)
    # The cases that a stopped run never asked are errored ones, and a retry of just some would leave them behind.
    if not run.finished_at or not has_every_result or (run.stopped and names_cases):
        raise Problem(f"run {run.id} has not finished", f"Finish it with `promptjury run --resume {run.id}`.")
