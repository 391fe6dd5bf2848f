"""`promptjury github`: all that the container action does, in a plain step of a workflow."""

import os
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Exit, Option

from promptjury.cli.app import app
from promptjury.cli.running import run

_NOT_FOR_A_STEP = ("format", "watch")
"""A step always waits for the verdict, and always prints annotations and console text."""


def github(
    *,
    merge: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Join the shards' results.json files, or folders of them, and make no call."),
    ] = None,
    comment: Annotated[
        bool, Option("--comment/--no-comment", help="Whether to comment on the pull request, with GITHUB_TOKEN.")
    ] = True,
    comment_key: Annotated[
        str | None,
        Option(metavar="TEXT", help="Gives jobs of a matrix a comment each, if they run the same suites and models."),
    ] = None,
    fork_without_secrets: Annotated[
        Literal["inconclusive", "validate"],
        Option(help="What a fork's pull request gets when a key is missing. `validate` passes valid suites."),
    ] = "inconclusive",
    **run_flags: Any,
) -> None:
    """Run suites in a GitHub workflow: compare with the base, comment, annotate, and set the outputs."""
    from promptjury.common.values import as_text
    from promptjury.github.step import Step, run_step

    suites = run_flags.pop("targets") or []
    dry_run = run_flags.pop("dry_run")
    options = {name: value for name, value in run_flags.items() if value is not None and value is not False}
    if comment_key is None:  # a plain step cannot see its matrix, but this is what a matrix usually varies
        folder = os.path.relpath(Path.cwd(), os.environ.get("GITHUB_WORKSPACE", "."))
        comment_key = as_text([folder, suites, options.get("model"), options.get("project")])
    step = Step(
        folder=Path.cwd(),
        suites=suites,
        options=options,
        dry_run=dry_run,
        merge=merge or [],
        token=os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN", ""),
        comment=comment,
        comment_key=comment_key,
        fork_without_secrets=fork_without_secrets,
    )
    raise Exit(run_step(step))


def _with_flags_of_run() -> Signature:
    """Typer reads a command's flags from its signature. This one has `run`'s in place of `**run_flags`."""
    shared = [each for each in signature(run).parameters.values() if each.name not in _NOT_FOR_A_STEP]
    own = [each for each in signature(github).parameters.values() if each.kind != Parameter.VAR_KEYWORD]
    return Signature([*shared, *own])


github.__signature__ = _with_flags_of_run()  # type: ignore[attr-defined]
app.command()(github)
