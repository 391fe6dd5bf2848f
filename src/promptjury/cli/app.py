"""The application, and the arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from promptjury.common import VERSION


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        ctx.meta["words"] = list(args)
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """The one place where a Problem becomes a message and an exit code."""
        try:
            return super().invoke(ctx)
        except (typer.Exit, typer.Abort):
            raise
        except typer.TyperException:  # the parser has rejected a flag, and says so itself
            from promptjury.cli.stale_reports import clear_stale_reports

            clear_stale_reports(ctx.meta.get("words", []))
            raise
        except Exception as error:
            from promptjury.cli.output import write_problem
            from promptjury.common.problems import Problem

            if not isinstance(error, Problem | OSError):
                raise
            raise typer.Exit(write_problem(error, ctx.meta.get("format", "console"))) from None


def group(description: str) -> typer.Typer:
    return typer.Typer(
        cls=_Commands,
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


app = group("Tell whether a change made a prompt worse, and name the cases.")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"promptjury {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


def _remember_format(ctx: typer.Context, name: str) -> str:
    ctx.meta["format"] = name
    return name


Targets = Annotated[
    list[str] | None, typer.Argument(metavar="PATH|REF", help="Suites, folders or version refs; by default, all.")
]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or `latest`.")]
Ref = Annotated[str, typer.Argument(metavar="REF", help="@workspace/name@version.")]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where to write the reports; by default, promptjury-report/.")
]
Format = Annotated[
    str,
    typer.Option(
        "--format",
        metavar="FORMAT",
        callback=_remember_format,
        help="What to print: console, json, junit, github or markdown.",
    ),
]
ListFormat = Annotated[
    Literal["console", "json"], typer.Option("--format", callback=_remember_format, help="What to print.")
]
Concurrency = Annotated[
    int | None, typer.Option(metavar="N", help="Calls in flight for each provider; by default, 16.")
]
MaxCost = Annotated[str | None, typer.Option(metavar="USD", help="Start no call once this much is spent.")]
