"""From what the user asks for to a stored batch. All that can be refused is refused here, before any call."""

import atexit
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from promptjury.calls.cache import CacheMode
from promptjury.calls.recording import Recorder, Replay, read_recording
from promptjury.common.problems import Invalid, Problem
from promptjury.comparison.recordings import base_recording
from promptjury.comparison.sampling import share_false_alarms
from promptjury.model.snapshot import Snapshot
from promptjury.model.suite import Suite
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.runner.batch import Job
from promptjury.runner.models import check_models
from promptjury.runner.options import Options
from promptjury.runner.plan import PlannedRun, plan
from promptjury.runner.session import Session
from promptjury.storage.omission import omit_details
from promptjury.storage.store import FOLDER, Store
from promptjury.validation.selection import Selection, load_targets


class _KeptOptions(Struct, forbid_unknown_fields=True):
    """Those that a resumed run needs, and that its snapshot does not hold."""

    cache: CacheMode = "use"
    record: str | None = None
    replay: str | None = None


class Plan(NamedTuple):
    project: Project
    options: Options
    runs: list[PlannedRun]
    notices: list[str]


def load_checked(project: Project, targets: Sequence[str], selection: Selection) -> tuple[list[Suite], list[str]]:
    """The suites, and the warnings to show in the reports. Raises Invalid."""
    findings = Findings(project.files)
    suites = load_targets(project, targets, findings, selection)
    findings.raise_if_stopped()
    warnings = [str(diagnostic) for diagnostic in findings.diagnostics() if not diagnostic.code]
    return suites, warnings


def make_plan(project: Project, targets: Sequence[str], options: Options, *, needs_keys: bool) -> Plan:
    options = _with_default_recording(project, options)
    live = needs_keys and not options.replay
    selection = Selection(options.model, options.samples, options.case, options.where, options.project, live=live)
    try:
        suites, warnings = load_checked(project, targets, selection)
    except Invalid as invalid:
        if options.omit_outputs:
            raise Invalid(map(omit_details, invalid.diagnostics)) from None
        raise
    baselines = None
    if options.baseline:
        from promptjury.comparison.baselines import find_baselines

        baselines = find_baselines(project, Store(project.root / FOLDER), options.baseline, suites)
    runs = list(plan(project, suites, options, baselines))
    notices = baselines.notices() if baselines else []
    for planned in runs:
        planned.run.project_loosened = bool(notices)
    if not options.omit_outputs:
        notices += warnings
    return Plan(project, options, runs, notices)


def make_plans(projects: Sequence[tuple[Project, list[str]]], options: Options, *, needs_keys: bool) -> list[Plan]:
    """A plan for each project that has something to run."""
    if len(projects) > 1 and (options.record or options.replay):
        raise Problem("one recording cannot serve several projects", "Run each project by itself.")
    plans = [make_plan(project, targets, options, needs_keys=needs_keys) for project, targets in projects]
    runs = [planned.run for plan in plans for planned in plan.runs]
    if not runs:
        raise Problem("no case failed in the last run of these suites", "Leave out `--failed` to run them all.")
    share_false_alarms(runs)
    return [plan for plan in plans if plan.runs]


def start_sessions(plans: Sequence[Plan]) -> list[Session]:
    for each in plans:
        check_models(each.project, each.runs, each.options)
    return [_start_session(each) for each in plans]


def _start_session(plan: Plan) -> Session:
    project = plan.project
    options = plan.options
    notices = list(plan.notices)
    store = Store(project.root / FOLDER)
    if options.omit_outputs:
        store = Store(_scratch_folder())
    elif not store.is_writable():
        notices.append(f"This run is not kept in the history, because {FOLDER} cannot be written to.")
        store = Store(_scratch_folder())
    snapshots = [planned.snapshot for planned in plan.runs]
    replay, recorder = open_recordings(project, options, snapshots)
    kept = options.model_dump(mode="json", include=set(_KeptOptions.__struct_fields__))
    batch = store.add(plan.runs, notices, kept)
    jobs = [Job.of(stored, snapshot) for stored, snapshot in zip(batch.runs(), snapshots, strict=True)]
    return Session(project, options, store, batch, jobs, replay, recorder)


def reopen_session(project: Project, options: Options) -> Session:
    """The stored batch that `options.resume` names."""
    store = Store(project.root / FOLDER)
    stored_runs = store.find(options.resume or "")
    batch = stored_runs[0].batch
    kept = batch.options(_KeptOptions)
    options = options.model_copy(
        update={"cache": kept.cache, "record": _as_path(kept.record), "replay": _as_path(kept.replay)}
    )
    jobs = [Job.of(stored, stored.snapshot()) for stored in stored_runs]
    check_models(project, [PlannedRun(job.run, job.snapshot) for job in jobs], options)
    replay, recorder = open_recordings(project, options, [job.snapshot for job in jobs])
    return Session(project, options, store, batch, jobs, replay, recorder)


def open_recordings(
    project: Project, options: Options, snapshots: Sequence[Snapshot]
) -> tuple[Replay | None, Recorder | None]:
    if options.record:
        return None, Recorder(options.record)
    if options.replay:
        base_calls = base_recording(project, [snapshot.baseline for snapshot in snapshots], options.replay)
        return Replay(read_recording(options.replay), base_calls), None
    return None, None


def _with_default_recording(project: Project, options: Options) -> Options:
    """Naming a model or a file to record to asks for live calls, whatever the project does by default."""
    asks_for_live_calls = options.record or options.model
    if not project.config.replay or options.replay or asks_for_live_calls:
        return options
    findings = Findings(project.files)
    with findings.at(None):
        options = options.model_copy(update={"replay": project.recording()})
    findings.raise_if_stopped()
    return options


def _as_path(text: str | None) -> Path | None:
    return Path(text) if text else None


def _scratch_folder() -> Path:
    """For a cache and a history that must not outlive this process."""
    folder = tempfile.mkdtemp(prefix="promptjury-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
