"""The commands that look at the history."""

from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from promptjury.cli.app import Format, ListFormat, RunName, app


@app.command()
def runs(
    ref: Annotated[str | None, Argument(metavar="REF", help="A version's ref, or a suite's name or path.")] = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="How many to list.")] = 20,
    format: ListFormat = "console",
) -> None:
    """List stored runs, newest first."""
    from promptjury.api.stored import list_runs
    from promptjury.cli import output
    from promptjury.reports.listings import run_listing, run_table

    found = list(islice(list_runs(ref), limit))
    if format == "json":
        output.write_json(list(map(run_listing, found)))
    elif found:
        output.write_table(run_table(found))
    elif ref:
        output.say(f"There is no stored run of {ref}.")
    else:
        output.say("There is no stored run.")


@app.command()
def show(
    run: RunName,
    case: Annotated[str | None, Argument(metavar="CASE", help="Show this case in full.")] = None,
    format: ListFormat = "console",
) -> None:
    """Show a run's verdict, score and timing, or one of its cases."""
    from promptjury import api
    from promptjury.cli import output
    from promptjury.common.problems import Problem, suggest
    from promptjury.reports.listings import case_in_full, timing

    report = api.load_report(run)
    if case is None:
        if format == "console":
            output.say("\n".join(map(timing, report.runs)) + "\n")
        output.write_report(report, format)
        return
    found = [(each, result) for each in report.runs for result in each.results if result.id == case]
    if not found:
        known_ids = [result.id for each in report.runs for result in each.results]
        raise Problem(f"the run has no case `{case}`", suggest(case, known_ids))
    if format == "json":
        results = [result for _, result in found]
        output.write_json(results[0] if len(results) == 1 else results)
    else:
        output.say("\n\n".join("\n".join(case_in_full(*pair)) for pair in found))


@app.command()
def report(
    run: Annotated[str, Argument(metavar="RUN|FILE", help="A run's id, `latest` or a results.json.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write the reports; by default, promptjury-report/.")
    ] = None,
    format: Format = "console",
    omit_outputs: Annotated[bool, Option("--omit-outputs", help="Keep inputs and outputs out of the reports.")] = False,
) -> None:
    """Write a stored run's reports again."""
    from promptjury import api
    from promptjury.api.loading import open_project
    from promptjury.cli import output
    from promptjury.storage import omission

    open_project()  # its plugins may add formats
    loaded = api.load_report(run)
    if omit_outputs:
        loaded.runs = list(map(omission.omit_outputs, loaded.runs))
    folder = api.report_folder(out=out)
    api.write_reports(loaded, folder)
    output.tell(f"Report: {folder / 'index.html'}")
    output.write_report(loaded, format)


@app.command()
def prune(
    keep: Annotated[
        int, Option(metavar="N", min=0, help="How many of the newest to keep; runs started together count as one.")
    ],
) -> None:
    """Delete old runs from the history. Nothing else ever does."""
    from promptjury.api.stored import open_store
    from promptjury.cli import output
    from promptjury.common.values import count

    output.say(f"Deleted {count(open_store().prune(keep), 'run')}.")
