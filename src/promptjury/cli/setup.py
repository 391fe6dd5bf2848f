"""The commands that set a project up and check it."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, confirm

from promptjury.cli.app import ListFormat, Targets, app


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The project's root.")] = Path(),
    model: Annotated[str, Option(metavar="PROVIDER/MODEL", help="The starter suite's model.")] = "openai/gpt-5.4-mini",
) -> None:
    """Write a starter suite and its workflow, overwriting nothing."""
    from promptjury.authoring.scaffold import scaffold
    from promptjury.cli import output

    for path, written in scaffold(folder.resolve(), model):
        output.say(f"{'wrote' if written else 'kept '} {os.path.relpath(path)}")
    where = "" if folder == Path() else f" {shlex.quote(str(folder))}"
    output.say(
        f"\nNext: `promptjury validate{where}` says what is not set up yet, and `promptjury run{where}` runs it."
    )


@app.command()
def validate(
    targets: Targets = None,
    file: Annotated[
        Path | None, Option(metavar="FILE", help="Check this file as the eval of the one REF, saving nothing.")
    ] = None,
    format: Annotated[Literal["console", "json", "github"], Option("--format", help="What to print.")] = "console",
) -> None:
    """Check suites without calling a model. Exits with 2 on an error."""
    from promptjury import api
    from promptjury.cli import output
    from promptjury.common.values import count

    found = api.validate(*targets or [], file=file)
    counts = {severity: sum(each.severity == severity for each in found) for severity in ("error", "note", "warning")}
    output.write_diagnostics(found, format, sys.stdout, "invalid" if counts["error"] else "valid")
    if format == "console":
        blocked = "; `run` will not start until its notes are resolved" * any(each.stops_run for each in found)
        tally = ", ".join(count(n, severity) for severity, n in counts.items() if n)
        output.say(f"Invalid: {tally}." if counts["error"] else f"Valid{f', with {tally}' if tally else ''}{blocked}.")
    raise Exit(2 if counts["error"] else 0)


@app.command("import")
def import_rows(
    file: Annotated[
        Path, Argument(metavar="FILE", help="CSV or JSON rows with input, expected, assertion and optional notes.")
    ],
    into: Annotated[
        str, Option(metavar="SUITE|DATASET", help="A suite, a dataset file, or the ref of a dataset's draft.")
    ],
    yes: Annotated[bool, Option("--yes", "-y", help="Write without asking.")] = False,
) -> None:
    """Add rows to a suite or a dataset, after checking them all."""
    from promptjury.api.loading import open_project
    from promptjury.authoring.imports import prepare_import
    from promptjury.cli import output
    from promptjury.common.values import count

    job = prepare_import(open_project(into), file, into)
    output.write_diagnostics(job.rejected, "console", sys.stdout)
    output.say(f"{len(job.rows):,} accepted, {len(job.rejected):,} rejected, {job.present:,} already there.")
    if not job.rows:
        raise Exit(2 if job.rejected and not job.present else 0)
    rows, path = count(len(job.rows), "row"), os.path.relpath(job.path)
    if yes or confirm(f"Add {rows} to {path}?", abort=True):
        job.write()
        output.say(f"Added {rows} to {path}.")


@app.command()
def providers(
    models: Annotated[bool, Option("--models", help="Ask each provider that is set up for its models.")] = False,
    format: ListFormat = "console",
) -> None:
    """Show which providers are set up, and what the others lack."""
    from promptjury.api.providers import list_providers
    from promptjury.cli import output

    found = list_providers(with_models=models)
    if format == "json":
        return output.write_json(found)
    rows: list[Any] = [("PROVIDER", "TYPE", "STATE")]
    for each in found:
        rows += [
            (each.name, each.type, each.problem or "ready"),
            *(("", "", f"{each.name}/{model}") for model in each.models),
        ]
    return output.write_table(rows)


@app.command()
def schema(
    name: Annotated[
        Literal["suite", "config", "results"], Argument(help="A suite, promptjury.yaml or results.json.")
    ] = "suite",
) -> None:
    """Print a JSON Schema."""
    from promptjury.api.loading import open_project
    from promptjury.authoring.schemas import schema_text
    from promptjury.cli import output
    from promptjury.common.problems import Problem

    with suppress(Problem):  # a broken promptjury.yaml is a reason to ask for its schema
        open_project()  # for its plugins' assertion types
    output.write([schema_text(name)])
