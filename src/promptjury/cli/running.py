"""The commands that end in a verdict."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from promptjury.cli.app import Concurrency, Format, MaxCost, Out, RunName, Targets, app

if TYPE_CHECKING:
    from promptjury.model.run import Report


@app.command()
def run(
    targets: Targets = None,
    out: Out = None,
    format: Format = "console",
    model: Annotated[
        list[str] | None, Option(metavar="PROVIDER/MODEL", help="Use this model instead; repeat it for several.")
    ] = None,
    samples: Annotated[int | None, Option(metavar="N", help="Attempts at each case, from 1 to 20.")] = None,
    case: Annotated[list[str] | None, Option(metavar="ID", help="Run only this case; repeat it for several.")] = None,
    where: Annotated[str | None, Option(metavar="CEL", help="Run only the cases for which this is true.")] = None,
    project: Annotated[str | None, Option(metavar="NAME", help="Run only the suites with this `project`.")] = None,
    failed: Annotated[bool, Option("--failed", help="Run only the cases that did not pass last time.")] = False,
    limit: Annotated[int | None, Option(metavar="N", help="Run only the first N cases of each suite.")] = None,
    concurrency: Concurrency = None,
    cache: Annotated[
        Literal["use", "refresh", "off"] | None,
        Option(help="Use the reply cache (the default), replace its entries, or leave it alone."),
    ] = None,
    record: Annotated[Path | None, Option(metavar="FILE", help="Write the replies to a recording.")] = None,
    replay: Annotated[Path | None, Option(metavar="FILE", help="Answer every call from a recording.")] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="REV", help="Compare with a git revision, a version's ref, a run's id or a results.json."),
    ] = None,
    regression: Annotated[
        Literal["fail", "report", "off"] | None, Option(help="What a regression does, whatever the suite says.")
    ] = None,
    max_cost: MaxCost = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the calls to make and their cost, and make none.")
    ] = False,
    shard: Annotated[str | None, Option(metavar="I/N", help="Run one part of the cases, for `merge` to join.")] = None,
    resume: Annotated[str | None, Option(metavar="RUN", help="Finish a run that was stopped or killed.")] = None,
    watch: Annotated[
        bool, Option("--watch/--detach", help="Wait for the verdict, or print the run's id and return.")
    ] = True,
    omit_outputs: Annotated[
        bool, Option("--omit-outputs", help="Keep inputs and outputs out of the reports, the cache and the history.")
    ] = False,
) -> None:
    """Run suites, write the reports and exit with the verdict."""
    options = {name: value for name, value in locals().items() if name not in ("targets", "format", "dry_run", "watch")}
    from promptjury import api
    from promptjury.cli import output

    names = targets or []
    if dry_run:
        estimate = api.estimate(*names, **options)
        output.write_json(estimate) if format == "json" else output.say(str(estimate))
    elif not watch:
        output.say(api.start(*names, **options))
    else:
        _conclude(lambda progress: api.run(*names, progress=progress, **options), format, names, out)


@app.command()
def retry(
    run: RunName,
    cases: Annotated[list[str] | None, Argument(metavar="CASE", help="By default, the errored ones.")] = None,
    out: Out = None,
    format: Format = "console",
    concurrency: Concurrency = None,
    max_cost: MaxCost = None,
) -> None:
    """Redo some cases of a stored run, uncached, and decide it again."""
    from promptjury import api

    _conclude(
        lambda progress: api.retry(
            run, *cases or [], progress=progress, out=out, concurrency=concurrency, max_cost=max_cost
        ),
        format,
        [],
        out,
    )


@app.command()
def watch(
    run: RunName,
    timeout: Annotated[float | None, Option(metavar="SECONDS", min=0, help="Give up waiting, and exit with 3.")] = None,
    format: Format = "console",
) -> None:
    """Follow a detached run, and exit with its verdict."""
    from promptjury import api

    _conclude(lambda progress: api.watch(run, timeout=timeout, progress=progress), format, [], None, writes=False)


@app.command()
def merge(
    files: Annotated[
        list[Path], Argument(metavar="FILE", help="Each shard's results.json, or folders that hold them.")
    ],
    out: Out = None,
    format: Format = "console",
) -> None:
    """Join the shards of a run, and decide its gate."""
    from promptjury import api

    _conclude(lambda _: api.merge(*files, out=out), format, [], out)


@app.command()
def compare(
    before: Annotated[str, Argument(metavar="A", help="The baseline: a run's id or a results.json.")],
    after: Annotated[str, Argument(metavar="B", help="The run to judge.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="Write the reports here too.")] = None,
    format: Format = "console",
) -> None:
    """Say whether one stored run is worse than another."""
    from promptjury import api

    def work(_: Any) -> "Report":
        report = api.compare(before, after)
        if out:
            api.write_reports(report, out)
        return report

    _conclude(work, format, [], out, writes=out is not None)


def _conclude(
    work: Callable[[Any], "Report"], format: str, targets: list[str], out: Path | None, *, writes: bool = True
) -> None:
    from promptjury import api
    from promptjury.api.loading import open_project
    from promptjury.cli.output import finish
    from promptjury.reports import get_reporter
    from promptjury.reports.progress import show_progress
    from promptjury.reports.registry import REPORTERS

    if format not in REPORTERS:  # a plugin may add it; if none does, say so before any call
        open_project(*targets)
        get_reporter(format)
    folder = api.report_folder(*targets, out=out) if writes else None
    try:
        with show_progress() as progress:
            report = work(progress)
    except api.Interrupted as interrupt:
        finish(interrupt.report, format, folder, interrupt.exit_code)
    finish(report, format, folder)
