"""`promptjury accept`."""

from datetime import datetime
from typing import Annotated

from typer import Argument, Option

from promptjury.cli.app import app


@app.command()
def accept(
    case: Annotated[str, Argument(metavar="CASE", help="The id of the case.")],
    reason: Annotated[str, Option(metavar="TEXT", help="Why the case may fail.")],
    suite: Annotated[
        str | None, Option(metavar="PATH|REF", help="The suite, where several have a case with this id.")
    ] = None,
    until: Annotated[
        datetime | None, Option(metavar="YYYY-MM-DD", formats=["%Y-%m-%d"], help="The last day on which it may fail.")
    ] = None,
) -> None:
    """List one case as a known failure, so that it counts toward no check."""
    from promptjury.api.loading import open_project
    from promptjury.authoring import accept as accepting
    from promptjury.cli import output

    targets = [suite] if suite else []
    path = accepting.accept(open_project(*targets), targets, case, reason, until.date() if until else None)
    output.say(f"Added {case} to `known_failures` in {path}. Commit that file with your change.")
