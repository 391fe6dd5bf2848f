"""From what the user asks to a stored batch, and from there to its report."""

import asyncio
import atexit
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from promptjury import reports
from promptjury.api.loading import SuitePath, names_of, open_project
from promptjury.api.publishing import assemble, clear_disk_errors, report_folder, write_reports
from promptjury.calls.client import Journal, ModelClient
from promptjury.common.mistakes import read_settings
from promptjury.common.problems import Invalid
from promptjury.comparison.baselines import find_baselines
from promptjury.model.run import Calls, Report
from promptjury.model.suite import Suite
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.runner.batch import Job, execute
from promptjury.runner.interrupts import Interrupted, cancel_on_signals
from promptjury.runner.options import CacheMode, Options
from promptjury.runner.plan import Planned, check_providers, plan
from promptjury.runner.runner import Progress
from promptjury.storage.omission import omit_details, omit_outputs
from promptjury.storage.store import FOLDER, Batch, Store, StoredRun
from promptjury.validation.selection import Selection, load_targets


@dataclass
class Session:
    """A batch that is stored and checked, and has yet to make its calls."""

    project: Project
    store: Store
    batch: Batch
    jobs: list[Job]
    switchboard: ModelClient
    retrying: bool = False

    @property
    def options(self) -> Options:
        return self.switchboard.options

    async def carry_out(self, progress: Progress | None, *, own_signals: bool) -> Report:
        with clear_disk_errors(), self.batch.locked(), cancel_on_signals(own_signals) as signals:
            reports.clear_folder(folder := report_folder(self.project.root, out=self.options.out))
            journal = self.batch.folder / "calls.jsonl"
            cache: CacheMode = "off" if self.retrying else self.options.cache
            due = self._mark_retries() if self.retrying else self._mark_started(journal)
            try:
                await execute(due, self.switchboard, cache, progress)
            except asyncio.CancelledError:
                if not signals:
                    raise
            runs = [replace(job.run, results=job.stored.results) for job in self.jobs]
            if not any(each.stopped or not each.finished_at for each in map(StoredRun.header, self.batch.runs())):
                journal.unlink(missing_ok=True)
            notices = [*self.batch.notices(), *filter(None, [self.switchboard.cache.trouble])]
            report = assemble(list(map(omit_outputs, runs)) if self.options.omit_outputs else runs, self.store, notices)
            write_reports(report, folder)
        if signals:
            raise Interrupted(signals[0], report)
        return report

    def _mark_started(self, journal: Path) -> list[Job]:
        """A resumed run starts over, with the journal answering each call that it had finished."""
        self.switchboard.journal = Journal(journal)
        due = [job for job in self.jobs if job.run.stopped or not job.run.finished_at]
        for job in due:
            if job.run.finished_at:
                job.run = replace(
                    job.run,
                    finished_at=None,
                    stopped=None,
                    status="inconclusive",
                    reason="the run has not finished",
                    calls=Calls(),
                )
                job.stored.save(job.run)
        return due

    def _mark_retries(self) -> list[Job]:
        due = [job for job in self.jobs if job.positions]
        for job in due:
            job.retried_at = datetime.now(UTC)
        return due


def read_options(options: dict[str, Any]) -> Options:
    return read_settings(
        Options,
        {name: value for name, value in options.items() if value is not None and value is not False and value != []},
    )


def load_checked(project: Project, targets: Sequence[SuitePath], selection: Selection) -> tuple[list[Suite], list[str]]:
    """With the doubts that stop nothing, for the reports. Those say by themselves that a suite has no gate."""
    findings = Findings(project.files)
    suites = load_targets(project, names_of(targets), findings, selection)
    findings.raise_if_stopped()
    return suites, [str(found) for found in findings.diagnostics() if not found.code]


def plan_runs(
    project: Project, targets: Sequence[SuitePath], options: Options, *, live: bool
) -> tuple[Options, list[Planned], list[str]]:
    # Naming a model or a file to record to asks for live calls, whatever the project does by default.
    if project.config.replay and not (options.replay or options.record or options.model):
        findings = Findings(project.files)
        with findings.at(None):
            options = options.model_copy(update={"replay": project.recording()})
        findings.raise_if_stopped()
    live = live and not options.replay
    selection = Selection(options.model, options.samples, options.case, options.where, options.project, live)
    try:
        suites, doubts = load_checked(project, targets, selection)
    except Invalid as invalid:
        raise Invalid(map(omit_details, invalid.diagnostics)) if options.omit_outputs else invalid from None
    baselines = (
        find_baselines(project, Store(project.root / FOLDER), options.baseline, suites) if options.baseline else None
    )
    planned = list(plan(project, suites, options, baselines))
    notices = [*(baselines.notices() if baselines else ()), *(() if options.omit_outputs else doubts)]
    return options, planned, notices


def prepare(targets: Sequence[SuitePath], given: dict[str, Any]) -> Session:
    with clear_disk_errors():
        folder = report_folder(*targets, out=given.get("out"))
        try:
            project, options = open_project(*targets), read_options(given)
            if options.resume:
                return reopen(project, options)
            options, planned, notices = plan_runs(project, targets, options, live=True)
        finally:  # not sooner, as the last results.json may be the baseline; and even if the suite is invalid
            reports.clear_folder(folder)
        check_providers(project, planned, options)
        store = Store(_scratch_folder() if options.omit_outputs else project.root / FOLDER)
        switchboard = ModelClient(project, options, store.folder)
        batch = store.add(
            list(planned), notices, options.model_dump_json(include={"cache", "record", "replay"}).encode()
        )
        jobs = [Job.of(stored, snapshot) for stored, (_, snapshot) in zip(batch.runs(), planned, strict=True)]
        return Session(project, store, batch, jobs, switchboard)


def reopen(project: Project, options: Options) -> Session:
    store = Store(project.root / FOLDER)
    found = store.find(options.resume or "")
    batch = found[0].batch
    kept = Options.model_validate_json((batch.folder / "options.json").read_bytes())
    options = options.model_copy(update={name: getattr(kept, name) for name in kept.model_fields_set})
    jobs = [Job.of(stored, stored.snapshot()) for stored in found]
    check_providers(project, [Planned(job.run, job.snapshot) for job in jobs], options)
    return Session(project, store, batch, jobs, ModelClient(project, options, store.folder))


def _scratch_folder() -> Path:
    """For a cache and history that must not outlive this process."""
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="promptjury-"), ignore_errors=True)
    return Path(folder)
