"""The command that turns another tool's evals into suites."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from promptjury.cli.app import app


@app.command()
def convert(
    file: Annotated[Path, Argument(metavar="FILE", help="A promptfoo config, or a GitHub .prompt.yml.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Where the suites go. By default, evals/.")] = None,
) -> None:
    """Turn a promptfoo config or a GitHub prompt file into suites. Exits with 2 if something is left for you to do."""
    from promptjury.authoring.convert import convert as convert_file
    from promptjury.cli import output
    from promptjury.common.values import count

    conversion = convert_file(file, out)
    output.write_diagnostics([*conversion.notes, *conversion.todo], "console", sys.stdout)
    for path in conversion.written:
        output.say(f"wrote {os.path.relpath(path)}")
    if conversion.todo:
        things = count(len(conversion.todo), "thing")
        output.say(f"\n{things} could not be carried over. A suite does not validate until its `todo` list is empty.")
        output.say("Edit the suites, or correct the config, delete the suites and convert again.")
        raise Exit(2)
    folder = "" if out is None else f" {shlex.quote(str(out))}"
    output.say(f"\nEverything was carried over. Next: `promptjury validate{folder}`, then `promptjury run{folder}`.")
