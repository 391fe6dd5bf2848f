"""The step from start to end: decide what to run, run it, and tell GitHub."""

import sys
import traceback
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from promptjury import api
from promptjury.api.running import runnable
from promptjury.common.problems import Aborted, Diagnostic, Problem
from promptjury.common.secrets import hide_secrets_in_error
from promptjury.github import runner
from promptjury.github.base import find_baseline
from promptjury.github.comment import COMMENT_BYTES, post_comment
from promptjury.github.endings import Ending, NotRun, Reported
from promptjury.github.event import Event, read_event
from promptjury.project.discovery import root_of
from promptjury.project.git import head_commit
from promptjury.reports import clear_folder
from promptjury.reports.annotations import Annotation
from promptjury.reports.markdown import SUMMARY_BYTES
from promptjury.reports.progress import show_progress
from promptjury.storage.store import FOLDER, Store

ForkPolicy = Literal["inconclusive", "validate"]


@dataclass(frozen=True, kw_only=True)
class Step:
    """What a step is asked to do, by the action's inputs or by the flags of `promptjury github`."""

    folder: Path
    """The working directory, from which the other paths start."""
    suites: list[str]
    options: dict[str, Any]
    """The options of `api.run` that were given."""
    dry_run: bool
    merge: list[str]
    """The shards' results. A step that merges makes no call."""
    token: str = field(repr=False)
    comment: bool
    comment_key: str
    fork_without_secrets: ForkPolicy

    @property
    def report_folder(self) -> Path:
        return api.report_folder(*self.suites, out=self.options.get("out")).resolve()


def run_step(step: Step) -> int:
    """Returns the exit code. The comment comes last, so that nothing else depends on GitHub's API."""
    event = read_event()
    if event.name == "pull_request_target":
        return publish(_unsafe_trigger())
    with runner.commands_paused(), chdir(step.folder):
        ending = _evaluate(step, event)
    exit_code = publish(ending)
    # A shard leaves the comment to the step that merges, and a cancelled run to the run that replaced it.
    if event.pull_request and step.comment and "shard" not in step.options and not ending.cancelled:
        _comment(ending, event.pull_request, step)
    return exit_code


def publish(ending: Ending) -> int:
    """Writes the outputs, the job summary and the log, and returns the exit code."""
    runner.set_outputs(ending.outputs())
    runner.add_summary(ending.markdown(SUMMARY_BYTES))
    sys.stdout.writelines(ending.log())
    sys.stdout.flush()
    return ending.exit_code


def _comment(ending: Ending, pull_request: int, step: Step) -> None:
    try:
        post_comment(ending.markdown(COMMENT_BYTES), pull_request, step.token, step.comment_key)
    except Problem as problem:
        message = f"The comment on the pull request was not written: {problem}"
        sys.stdout.write(str(Annotation("warning", "promptjury", message)))


def _unsafe_trigger() -> NotRun:
    message = "promptjury does not run under `pull_request_target`, where a fork's suite could send your keys anywhere"
    hint = "Trigger it with `pull_request`. To test a fork's change with secrets, review it and push it to a branch."
    return NotRun("invalid", [Diagnostic("error", message, hint)])


def _evaluate(step: Step, event: Event) -> Ending:
    ending = _try_suites(step.suites, step, event)
    if not (event.lacks_secrets and isinstance(ending, NotRun) and ending.lacks_only_keys):
        return ending
    # A shard cannot run only some suites, because the merge would take them for all there are.
    keyless = [] if "shard" in step.options else runnable(*step.suites, **step.options)
    if keyless:
        partial = _try_suites(keyless, step, event)
        if isinstance(partial, Reported) and partial.exit_code:
            return partial
        clear_folder(step.report_folder)  # those suites passed, but the step as a whole has not
    return _without_secrets(step.fork_without_secrets, ending.diagnostics)


def _try_suites(suites: list[str], step: Step, event: Event) -> Ending:
    try:
        return _run_suites(suites, step, event)
    except Problem as problem:
        return NotRun.because_of(problem)
    except Exception as error:  # otherwise an earlier green comment would stay on the pull request
        print(hide_secrets_in_error(traceback.format_exc()))
        hint = "The job's log has the details."
        return NotRun.because_of(Aborted(f"promptjury stopped on an unexpected {type(error).__name__}", hint))


def _run_suites(suites: list[str], step: Step, event: Event) -> Ending:
    folder = step.report_folder
    if step.merge:
        _check_merge_options(step)
        report = api.merge(*step.merge, out=step.options.get("out"))
        return Reported(report, folder, report.exit_code)
    try:
        options = _options(step, event)
    except Problem:
        clear_folder(folder)
        raise
    if step.dry_run:
        lines = ["This was a dry run", *str(api.estimate(*suites, **options)).splitlines()]
        return NotRun("ungated", [Diagnostic("note", line.rstrip(".")) for line in lines])
    try:
        with show_progress() as progress:
            report = api.run(*suites, progress=progress, **options)
    except api.Interrupted as interrupt:
        return Reported(interrupt.report, folder, interrupt.exit_code)
    return Reported(report, folder, report.exit_code)


def _options(step: Step, event: Event) -> dict[str, Any]:
    """The options that were given, and those that follow from the event."""
    options = dict(step.options)
    if "resume" in options:
        _check_same_commit(options["resume"], step.suites)
        return options
    if options.get("regression") != "off":
        options["baseline"] = find_baseline(options.get("baseline"), event, step.token)
    if event.name == "schedule":
        options.setdefault("cache", "refresh")  # cached replies would hide a model's drift
    return options


def _check_same_commit(run_name: str, suites: list[str]) -> None:
    """A history restored from the workflow's cache has runs of other commits, whose verdict is not this one's."""
    root = root_of(suites)
    run = Store(root / FOLDER).find(run_name)[0].header()
    if run.commit != head_commit(root):
        raise Problem(f"run {run.id} tested another commit", "Leave out `resume` to start a new run.")


def _without_secrets(policy: ForkPolicy, missing_keys: list[Diagnostic]) -> NotRun:
    message = "suites that need a key did not run, because pull requests from forks and Dependabot get no secrets"
    hint = "A maintainer can review the change and push it to a branch of this repository."
    notes = [Diagnostic("note", found.message, source=found.source) for found in missing_keys]
    if policy == "validate":
        return NotRun("ungated", [Diagnostic("warning", message, hint), *notes])
    hint += " To pass on validation alone, set `fork-without-secrets` to `validate`."
    return NotRun("inconclusive", [Diagnostic("error", message, hint), *notes])


def _check_merge_options(step: Step) -> None:
    """A step that merges runs nothing, so an option for running would be silently ignored."""
    unused = [name.replace("_", "-") for name in step.options if name != "out"]
    if step.suites:
        unused.append("suites")
    if step.dry_run:
        unused.append("dry-run")
    if unused:
        raise Problem(f"`{unused[0]}` has no effect with `merge`", "Give it to the steps that run the shards.")
