"""The step from start to end: decide what to run, run it, and tell GitHub."""

import os
import signal
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

from promptjury import api
from promptjury.api.running import runnable
from promptjury.common.problems import Aborted, Diagnostic, Problem
from promptjury.github import runner
from promptjury.github.base import find_baseline
from promptjury.github.comment import COMMENT_BYTES, post_comment
from promptjury.github.endings import Ending, NotRun, Reported
from promptjury.github.event import Event, read_event
from promptjury.github.inputs import Inputs, paths, read_inputs
from promptjury.model.run import EXIT_CODES
from promptjury.project.discovery import root_of
from promptjury.project.git import head_commit
from promptjury.reports import clear_folder
from promptjury.reports.annotations import Annotation
from promptjury.reports.markdown import SUMMARY_BYTES
from promptjury.reports.progress import show_progress
from promptjury.storage.store import FOLDER, Store


def main() -> int:
    for number in (signal.SIGINT, signal.SIGTERM):  # as the container's first process, we would ignore SIGTERM
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    event = read_event()
    with runner.files_handed_back(workspace):
        try:
            _refuse_unsafe_trigger(event)
            inputs = read_inputs()
        except Problem as problem:
            return _publish(NotRun("invalid", problem.diagnostics))
        with runner.commands_paused():
            ending = _evaluate(inputs, event, workspace)
        # A shard leaves the comment to the merge, and a cancelled run to the run that replaced it.
        cancelled = ending.exit_code not in EXIT_CODES.values()
        if event.pull_request and inputs.comment and not inputs.shard and not cancelled:
            _comment(ending, event.pull_request, inputs)
        return _publish(ending)


def _refuse_unsafe_trigger(event: Event) -> None:
    if event.name == "pull_request_target":
        raise Problem(
            "promptjury does not run under `pull_request_target`, where a fork's suite could send your keys anywhere",
            "Trigger it with `pull_request`. To test a fork's change with secrets, review it and push it to a branch.",
        )


def _evaluate(inputs: Inputs, event: Event, workspace: Path) -> Ending:
    if not (folder := workspace / inputs.working_directory).is_dir():
        hint = "Give a path from the top of the repository, and run actions/checkout first."
        message = f"the `working-directory` {inputs.working_directory} is not a folder"
        return NotRun("invalid", [Diagnostic("error", message, hint)])

    def attempt(targets: list[str]) -> Ending:
        try:
            return _run(targets, inputs, event, workspace)
        except Problem as problem:
            return NotRun("inconclusive" if isinstance(problem, Aborted) else "invalid", problem.causes)

    with chdir(folder):
        ending = attempt(targets := paths(inputs.suites))
        if not (event.lacks_secrets and isinstance(ending, NotRun) and ending.needs_keys):
            return ending
        # Not in a shard, where the merge would take these suites for all of them.
        if not inputs.shard and (keyless := runnable(*targets, **inputs.options)):
            if isinstance(partial := attempt(keyless), Reported) and partial.exit_code:
                return partial
            clear_folder(api.report_folder(*targets, out=inputs.out))  # its green is not the step's
        return _without_secrets(inputs, ending.diagnostics)


def _run(targets: list[str], inputs: Inputs, event: Event, workspace: Path) -> Ending:
    out = Path(inputs.out) if inputs.out else None
    folder = api.report_folder(*targets, out=out).resolve()
    shown = folder.relative_to(workspace) if folder.is_relative_to(workspace) else folder  # later steps are outside
    if inputs.merge:
        report = api.merge(*paths(inputs.merge), out=out)
        return Reported(report, shown, report.exit_code)

    try:
        options = _resuming(inputs, targets) if inputs.resume else _options(inputs, event)
    except Problem:
        clear_folder(folder)
        raise
    if inputs.dry_run:
        lines = ["This was a dry run", *str(api.estimate(*targets, **options)).splitlines()]
        return NotRun("ungated", [Diagnostic("note", line.rstrip(".")) for line in lines])
    try:
        with show_progress() as progress:
            report = api.run(*targets, progress=progress, **options)
    except api.Interrupted as interrupt:
        return Reported(interrupt.report, shown, interrupt.exit_code)
    return Reported(report, shown, report.exit_code)


def _resuming(inputs: Inputs, targets: list[str]) -> dict[str, Any]:
    """A restored history has the runs of other commits, whose verdict is not this one's."""
    root = root_of(targets)
    if (run := Store(root / FOLDER).find(inputs.resume or "")[0].header()).commit != head_commit(root):
        raise Problem(f"run {run.id} tested another commit", "Leave out `resume`, to start afresh.")
    return inputs.options


def _options(inputs: Inputs, event: Event) -> dict[str, Any]:
    options = inputs.options
    if inputs.regression != "off":
        options["baseline"] = find_baseline(inputs.baseline, event, inputs.github_token)
    if event.name == "schedule":
        options.setdefault("cache", "refresh")  # cached replies would hide a model's drift
    return options


def _without_secrets(inputs: Inputs, missing: list[Diagnostic]) -> NotRun:
    message = "suites that need a key did not run: pull requests from forks and Dependabot get no secrets"
    hint = "A maintainer can review the change and push it to a branch of this repository."
    notes = [Diagnostic("note", found.message, source=found.source) for found in missing]
    if inputs.fork_without_secrets == "validate":
        return NotRun("ungated", [Diagnostic("warning", message, hint), *notes])
    hint += " To pass on validation alone, set `fork-without-secrets: validate`."
    return NotRun("inconclusive", [Diagnostic("error", message, hint), *notes])


def _comment(ending: Ending, pull_request: int, inputs: Inputs) -> None:
    try:
        post_comment(ending.markdown(COMMENT_BYTES), pull_request, inputs.github_token, inputs.comment_key)
    except Problem as problem:
        message = f"The pull request's comment was not written: {problem}"
        sys.stdout.write(str(Annotation("warning", "promptjury", message)))


def _publish(ending: Ending) -> int:
    runner.set_outputs(ending.outputs())
    runner.append("GITHUB_STEP_SUMMARY", ending.markdown(SUMMARY_BYTES))
    sys.stdout.writelines(ending.log())
    return ending.exit_code
