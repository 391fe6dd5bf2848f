"""The commands that set a project up and check it."""

import os
import shlex
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option, confirm

from promptjury.cli.app import ListFormat, Targets, app

if TYPE_CHECKING:
    from promptjury.common.problems import Diagnostic

_REJECTED_ROWS_SHOWN = 100


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The project's root.")] = Path(),
    model: Annotated[str, Option(metavar="PROVIDER/MODEL", help="The starter suite's model.")] = "openai/gpt-5.4-mini",
    action: Annotated[
        str | None,
        Option(
            metavar="OWNER/REPO@REF",
            help="The action for the workflow; by default, the GitHub commit that promptjury was installed from.",
        ),
    ] = None,
) -> None:
    """Write a starter suite and its workflow, overwriting nothing."""
    from promptjury.authoring.scaffold import scaffold
    from promptjury.cli import output

    result = scaffold(folder.resolve(), model, action)
    for path, written in result.written.items():
        output.say(f"{'wrote' if written else 'kept '} {os.path.relpath(path)}")
    where = "" if folder == Path() else f" {shlex.quote(str(folder))}"
    output.say(
        f"\nNext, `promptjury validate{where}` says what is not set up yet, and `promptjury run{where}` runs it."
    )
    if result.next_steps:
        output.say("\nFor the workflow:")
    for step in result.next_steps:
        output.say(f"- {step}")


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

    diagnostics = api.validate(*targets or [], file=file)
    is_valid = not any(found.severity == "error" for found in diagnostics)
    output.write_diagnostics(diagnostics, format, sys.stdout, "valid" if is_valid else "invalid")
    if format == "console":
        output.say(_conclusion(diagnostics))
    raise Exit(0 if is_valid else 2)


def _conclusion(diagnostics: "list[Diagnostic]") -> str:
    from promptjury.common.values import count

    counts = Counter(found.severity for found in diagnostics)
    tally = ", ".join(count(counts[name], name) for name in ("error", "note", "warning") if counts[name])
    if counts["error"]:
        return f"Invalid: {tally}."
    if any(found.stops_run for found in diagnostics):
        return f"Valid, with {tally}; `run` will not start until its notes are resolved."
    return f"Valid, with {tally}." if tally else "Valid."


@app.command("import")
def import_rows(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="Rows in any dataset format. Without --map or --where, each needs input, expected and assertion.",
        ),
    ],
    into: Annotated[
        str, Option(metavar="SUITE|DATASET", help="A suite, a dataset file, or the ref of a dataset's draft.")
    ],
    mappings: Annotated[
        list[str] | None,
        Option("--map", metavar="FIELD=CEL", help="Fill a field from each row; repeat it. Other fields are dropped."),
    ] = None,
    where: Annotated[str | None, Option(metavar="CEL", help="Import only the rows for which this is true.")] = None,
    select: Annotated[
        str | None, Option(metavar="PATH", help="The dotted path of the rows inside a JSON or YAML file.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Write without asking.")] = False,
) -> None:
    """Add rows to a suite or a dataset, after checking them all."""
    from promptjury.api.loading import open_project
    from promptjury.authoring.imports import prepare_import
    from promptjury.authoring.reshaping import Reshaping
    from promptjury.cli import output
    from promptjury.common.values import count

    job = prepare_import(open_project(into), file, into, Reshaping(mappings or [], where, select))
    output.write_diagnostics(job.rejected[:_REJECTED_ROWS_SHOWN], "console", sys.stdout)
    if len(job.rejected) > _REJECTED_ROWS_SHOWN:
        output.say(f"... and {count(len(job.rejected) - _REJECTED_ROWS_SHOWN, 'more rejected row')}.")
    counts = f"{len(job.rows):,} accepted, {len(job.rejected):,} rejected, {job.already_there:,} already there"
    output.say(f"{counts}, {job.left_out:,} left out by --where." if where else f"{counts}.")
    if not job.rows:
        raise Exit(0 if job.already_there else 2)
    rows = count(len(job.rows), "row")
    path = os.path.relpath(job.path)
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
        output.write_json(found)
        return
    rows = [("PROVIDER", "TYPE", "STATE")]
    for provider in found:
        rows.append((provider.name, provider.type, provider.problem or "ready"))
        rows += [("", "", f"{provider.name}/{model}") for model in provider.models]
    output.write_table(rows)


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
