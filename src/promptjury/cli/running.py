"""The commands that end in a verdict."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

from typer import Argument, Option

from promptjury.cli.app import Concurrency, Format, MaxCost, Out, RunName, Targets, app

if TYPE_CHECKING:
    from promptjury.model.run import Report
    from promptjury.runner.progress import Progress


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
    from promptjury import api
    from promptjury.cli import output

    options = api.RunOptions(
        out=out,
        model=model,
        samples=samples,
        case=case,
        where=where,
        project=project,
        failed=failed,
        limit=limit,
        concurrency=concurrency,
        cache=cache,
        record=record,
        replay=replay,
        baseline=baseline,
        regression=regression,
        max_cost=max_cost,
        shard=shard,
        resume=resume,
        omit_outputs=omit_outputs,
    )
    suites = targets or []
    if dry_run and format == "json":
        output.write_json(api.estimate(*suites, **options))
    elif dry_run:
        output.say(str(api.estimate(*suites, **options)))
    elif not watch:
        output.say(api.start(*suites, **options))
    else:
        _check_format(format, suites)
        folder = api.report_folder(*suites, out=out)
        _exit_with_verdict(lambda progress: api.run(*suites, progress=progress, **options), format, folder)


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

    def work(progress: "Progress") -> "Report":
        return api.retry(run, *(cases or []), progress=progress, out=out, concurrency=concurrency, max_cost=max_cost)

    _check_format(format)
    _exit_with_verdict(work, format, api.report_folder(out=out))


@app.command()
def watch(
    run: RunName,
    timeout: Annotated[float | None, Option(metavar="SECONDS", min=0, help="Give up waiting, and exit with 3.")] = None,
    format: Format = "console",
) -> None:
    """Follow a detached run, and exit with its verdict."""
    from promptjury import api

    _check_format(format)
    _exit_with_verdict(lambda progress: api.watch(run, timeout=timeout, progress=progress), format, None)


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

    _check_format(format)
    _exit_with_verdict(lambda _: api.merge(*files, out=out), format, api.report_folder(out=out))


@app.command()
def compare(
    before: Annotated[str, Argument(metavar="A", help="The baseline: a run's id or a results.json.")],
    after: Annotated[str, Argument(metavar="B", help="The run to judge.")],
    prefer: Annotated[
        str | None, Option(metavar="TEXT", help="Have a judge compare the outputs in pairs, by this question.")
    ] = None,
    judge: Annotated[
        str | None, Option(metavar="PROVIDER/MODEL", help="The judge for --prefer; by default, `defaults.judge`.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write the reports here too.")] = None,
    format: Format = "console",
) -> None:
    """Say whether one stored run is worse than another."""
    from promptjury import api

    def work(_: "Progress") -> "Report":
        report = api.compare(before, after, prefer=prefer, judge=judge)
        if out:
            api.write_reports(report, out)
        return report

    _check_format(format)
    _exit_with_verdict(work, format, out)


def _check_format(format: str, suites: Sequence[str] = ()) -> None:
    """An unknown format is refused before any call."""
    from promptjury.api.loading import open_project
    from promptjury.reports import get_reporter
    from promptjury.reports.registry import REPORTERS

    if format not in REPORTERS:
        open_project(*suites)  # one of its plugins may add the format
        get_reporter(format)


def _exit_with_verdict(work: Callable[["Progress"], "Report"], format: str, folder: Path | None) -> NoReturn:
    """`folder` is where the work writes its reports, if it writes any."""
    from promptjury import api
    from promptjury.cli.output import finish
    from promptjury.reports.progress import show_progress

    try:
        with show_progress() as progress:
            report = work(progress)
    except api.Interrupted as interrupt:
        finish(interrupt.report, format, folder, interrupt.exit_code)
    finish(report, format, folder)
